/* The top k of an array of counts. No queue is needed: the threshold is found first, and stable
 * compaction then lists the objects above it and at it. */
#include "src/containers/match_counter.h"

#include <sparvox/scan.h>

#include "kernels/containers/match/match_kernels.h"
#include "kernels/containers/sort/sort.h"

/* The highest count that `k` objects reach, or 0. It rises two bits at a time, from the top. */
static svx_status find_threshold(svx_context *ctx, size_t n, const uint64_t *counts, size_t k,
                                 uint64_t *threshold)
{
    SVX_SCRATCH(scratch, ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1), got;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, sum_counts, n, sums, counts);
    SVX_TRY(svx_copy(ctx, &got, sums, sizeof got));
    uint64_t step = (uint64_t)1 << 62;
    while ((double)step * (double)k > 1.001 * got.of[0]) step /= 4; /* the sum is rounded */

    for (*threshold = 0; step > 0; step /= 4) {
        SVX_LAUNCH(ctx, try_thresholds, n, sums, counts, *threshold, step);
        SVX_TRY(svx_copy(ctx, &got, sums, sizeof got));
        for (int i = 0; i < 3; i++) *threshold += got.of[i] >= (double)k ? step : 0;
    }
    return SVX_OK;
}

/* Lists the objects that lead, then those that tie. `chosen` has room for all `n`. */
static svx_status choose(svx_context *ctx, size_t n, const uint64_t *counts, size_t k,
                         uint32_t *chosen, size_t *found)
{
    SVX_SCRATCH(scratch, ctx);
    uint8_t *leads = SVX_NEW(&scratch, uint8_t, n), *ties = SVX_NEW(&scratch, uint8_t, n);
    SVX_TRY(scratch.status);
    uint64_t threshold = 0;
    size_t leading = 0, tying = 0;
    SVX_TRY(find_threshold(ctx, n, counts, k, &threshold));
    SVX_LAUNCH(ctx, gate_counts, n, counts, threshold, leads, ties);
    SVX_TRY(svx_compact_indices(ctx, n, leads, chosen, &leading));
    SVX_TRY(svx_compact_indices(ctx, n, ties, chosen + leading, &tying));
    *found = svx_min_size(k, leading + tying);
    return SVX_OK;
}

svx_status svx_top_counts(svx_context *ctx, size_t n, const uint64_t *counts, size_t k,
                          svx_match *best)
{
    SVX_REQUIRE(ctx, (counts || n == 0) && (best || k == 0), "the counts or the answer are NULL");
    if (n > UINT32_MAX)
        return svx_fail(ctx, SVX_ERR_LIMIT, "32 bits cannot number %zu counts; use more ranks", n);
    if (k == 0) return SVX_OK;
    SVX_SCRATCH(scratch, ctx);
    size_t found = 0, most = svx_min_size(n, k);
    svx_pairs chosen = {SVX_NEW(&scratch, uint64_t, most), SVX_NEW(&scratch, uint32_t, n)};
    uint64_t *keys = SVX_NEW_HOST(&scratch, uint64_t, most);
    uint32_t *objects = SVX_NEW_HOST(&scratch, uint32_t, most);
    SVX_TRY(scratch.status);

    SVX_TRY(choose(ctx, n, counts, k, chosen.items, &found));
    SVX_LAUNCH(ctx, key_counts, found, counts, chosen.items, chosen.keys);
    SVX_TRY(svx_sort_pairs(&scratch, found, &chosen));
    svx_copy_async(ctx, keys, chosen.keys, found * sizeof *keys);
    SVX_TRY(svx_copy(ctx, objects, chosen.items, found * sizeof *objects));
    for (size_t i = 0; i < k; i++)
        best[i] = i < found ? (svx_match){objects[i], ~keys[i]} : SVX_NO_MATCH;
    return SVX_OK;
}
