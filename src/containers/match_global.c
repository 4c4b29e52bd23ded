/* Each object is counted on one rank, so the top k of all lie among the ranks' own top k. */
#include "src/containers/match_counter.h"

#include "mpi/collective.h"

enum { MAX_PLACES = 1 << 26 };

static svx_status check_places(svx_context *ctx, size_t places)
{
    if (places > MAX_PLACES)
        return svx_fail(ctx, SVX_ERR_LIMIT, "%zu matches are more than the %d that ranks can merge",
                        places, MAX_PLACES);
    return svx_require_same(ctx, (int64_t)places, "the ranks ask for different numbers of matches");
}

/* Rank r's list starts at lists[r * stride]. Among equal counts the lower rank has the lower id. */
static void merge_lists(int ranks, const svx_match *lists, size_t stride, size_t k, size_t *heads,
                        svx_match *best)
{
    for (int rank = 0; rank < ranks; rank++) heads[rank] = (size_t)rank * stride;
    for (size_t i = 0; i < k; i++) {
        int winner = 0;
        for (int rank = 1; rank < ranks; rank++)
            if (lists[heads[rank]].count > lists[heads[winner]].count) winner = rank;
        best[i] = lists[heads[winner]++];
    }
}

/* Replaces this rank's answers, which have `places` places in all, with those over all ranks. */
static svx_status merge_ranks(svx_context *ctx, size_t objects, size_t n,
                              const svx_match_query *queries, size_t places, svx_match *best)
{
    SVX_SCRATCH(scratch, ctx);
    int64_t *firsts = NULL;
    SVX_TRY(svx_number_globally(&scratch, objects, &firsts));
    svx_match *lists = SVX_NEW_HOST(&scratch, svx_match, (size_t)ctx->ranks * places);
    size_t *heads = SVX_NEW_HOST(&scratch, size_t, (size_t)ctx->ranks);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < places; i++)
        if (best[i].count > 0) best[i].object += firsts[ctx->rank];
    SVX_TRY(svx_all_gather(ctx, places * sizeof *best, best, lists));
    for (size_t q = 0, first = 0; q < n; first += queries[q++].k)
        merge_lists(ctx->ranks, lists + first, places, queries[q].k, heads, best + first);
    return SVX_OK;
}

svx_status svx_match_counter_top_global(const svx_match_counter *counter, size_t n,
                                        const svx_match_query *queries, svx_match *best)
{
    svx_context *ctx = counter->memory.ctx;
    size_t places = 0;
    for (size_t q = 0; queries && q < n; q++) places += queries[q].k;
    svx_status status = check_places(ctx, places);
    if (status == SVX_OK) status = svx_match_counter_top(counter, n, queries, best);
    if (status == SVX_OK) status = merge_ranks(ctx, counter->objects, n, queries, places, best);
    return svx_agree(ctx, status);
}

svx_status svx_top_counts_global(svx_context *ctx, size_t n, const uint64_t *counts, size_t k,
                                 svx_match *best)
{
    svx_status status = check_places(ctx, k);
    if (status == SVX_OK) status = svx_top_counts(ctx, n, counts, k, best);
    if (status == SVX_OK) status = merge_ranks(ctx, n, 1, &(svx_match_query){.k = k}, k, best);
    return svx_agree(ctx, status);
}
