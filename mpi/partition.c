#include "mpi/partition.h"

#include <string.h>

#include "kernels/backend/partition_kernels.h"

/* The candidates that one round weighs, for all splitters together. Each gets at least one. */
enum { MOST_CANDIDATES = 4096 };

svx_status svx_partition(svx_context *ctx, size_t count, const uint64_t *keys,
                         const int64_t *before, int64_t *splitters)
{
    size_t ranks = (size_t)ctx->ranks;
    int digit_bits = 1;
    while (ranks << (digit_bits + 1) <= MOST_CANDIDATES) digit_bits++;
    SVX_SCRATCH(scratch, ctx);
    int64_t *weights = SVX_NEW_PINNED(&scratch, int64_t, ranks * ((1U << digit_bits) - 1));
    SVX_TRY(scratch.status);
    int64_t ends[] = {INT64_MAX, 0}, total = 0;
    if (count > 0) {
        SVX_TRY(svx_copy(ctx, &ends[0], keys, sizeof *keys));
        SVX_TRY(svx_copy(ctx, &ends[1], keys + count - 1, sizeof *keys));
        SVX_TRY(svx_copy(ctx, &total, before + count, sizeof total));
    }
    ends[0] = -ends[0]; /* so that one maximum finds both */
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, 1, &total));
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_I64, 2, ends));
    int64_t lowest = -ends[0], highest = ends[1];

    /* Each splitter is the last key with no more than its share of the weight below it, found digit
     * by digit. The bits that all keys have in common are known already. */
    int bits = total == 0 || lowest == highest ? 0 : 64 - __builtin_clzll(lowest ^ highest);
    for (size_t rank = 0; rank < ranks; rank++) splitters[rank] = highest >> bits << bits;
    while (bits > 0) {
        if (digit_bits > bits) digit_bits = bits;
        bits -= digit_bits;
        size_t digits = (1U << digit_bits) - 1; /* from 1 up, since 0 is always light enough */
        for (size_t i = 0; i < ranks * digits; i++)
            weights[i] = splitters[i / digits] | (int64_t)(i % digits + 1) << bits;
        SVX_LAUNCH(ctx, weigh_below, ranks * digits, count, keys, before, weights);
        (void)svx_synchronize(ctx); /* a failure is reported later */
        svx_reduce_unchecked(ctx, SVX_SUM, SVX_I64, ranks * digits, weights);
        for (size_t i = 0; i < ranks * digits; i++) {
            size_t rank = i / digits;
            if ((double)weights[i] * (double)ranks <= (double)total * (double)rank)
                splitters[rank] += INT64_C(1) << bits;
        }
    }
    splitters[0] = 0;
    splitters[ranks] = INT64_MAX;
    return SVX_OK;
}

svx_status svx_partition_bounds(svx_arena *arena, const int64_t *splitters, size_t count,
                                const uint64_t *keys, int64_t **bounds)
{
    size_t ranks = (size_t)arena->ctx->ranks;
    *bounds = SVX_NEW_PINNED(arena, int64_t, ranks + 1);
    SVX_TRY(arena->status);
    memcpy(*bounds, splitters, ranks * sizeof *splitters);
    (*bounds)[ranks] = (int64_t)count;
    SVX_LAUNCH(arena->ctx, weigh_below, ranks, count, keys, NULL, *bounds);
    return svx_synchronize(arena->ctx);
}
