/* Cutting the curve of block keys into one range per rank. Keys have 63 bits, so they serve as ids,
 * and the splitters as their `firsts`. */
#include "mpi/ids.h"

svx_status svx_partition(svx_context *ctx, size_t count, const int64_t *keys, const int64_t *before,
                         int64_t *splitters)
{
    size_t ranks = (size_t)ctx->ranks;
    SVX_SCRATCH(scratch, ctx);
    int64_t *weights = SVX_NEW_HOST(&scratch, int64_t, ranks);
    SVX_TRY(scratch.status);
    int64_t total = before[count];
    int64_t lowest = count ? keys[0] : INT64_MAX, highest = count ? keys[count - 1] : 0;
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, 1, &total));
    SVX_TRY(svx_all_reduce(ctx, SVX_MIN, SVX_I64, 1, &lowest));
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_I64, 1, &highest));

    /* Each splitter is the last key with no more than its share of the weight below it, found bit
     * by bit. The bits that all keys have in common are known already. */
    int bits = total == 0 || lowest == highest ? 0 : 64 - __builtin_clzll(lowest ^ highest);
    for (size_t rank = 0; rank < ranks; rank++) splitters[rank] = highest >> bits << bits;
    while (bits-- > 0) {
        int64_t bit = INT64_C(1) << bits;
        for (size_t rank = 0; rank < ranks; rank++)
            weights[rank] = before[svx_ids_below(count, keys, splitters[rank] | bit)];
        SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, ranks, weights));
        for (size_t rank = 0; rank < ranks; rank++)
            if ((double)weights[rank] * (double)ranks <= (double)total * (double)rank)
                splitters[rank] |= bit;
    }
    splitters[0] = 0;
    splitters[ranks] = INT64_MAX;
    return SVX_OK;
}
