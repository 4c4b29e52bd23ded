/* All-gathers, and the global numberings that they make. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include <sparvox/detail/search.h>

#include "core/timers.h"
#include "mpi/collective.h"
#include "mpi/comm.h"

svx_status svx_all_gather(svx_context *ctx, size_t bytes, const void *mine, void *all)
{
    uint64_t words[SVX_CARRIED] = {0};
    size_t total = bytes * (size_t)ctx->ranks;
    if (total <=
        sizeof words) { /* each rank fills in its own part, and the agreement merges them */
        memcpy((char *)words + bytes * (size_t)ctx->rank, mine, bytes);
        SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U64, svx_divide_up(total, sizeof *words), words));
        memcpy(all, words, total);
        return SVX_OK;
    }
    SVX_TRY(svx_agree(ctx, SVX_OK));
    svx_count_collective(ctx, total);
    SVX_IN_MPI(
        ctx, MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, ctx->comm->all));
    return SVX_OK;
}

svx_status svx_number_globally(svx_arena *arena, size_t count, int64_t **firsts)
{
    svx_context *ctx = arena->ctx;
    *firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ctx->ranks + 1);
    SVX_TRY(arena->status);
    int64_t mine = (int64_t)count;
    SVX_TRY(svx_all_gather(ctx, sizeof mine, &mine, *firsts + 1));
    for (int rank = 0; rank < ctx->ranks; rank++) (*firsts)[rank + 1] += (*firsts)[rank];
    return SVX_OK;
}

int svx_owner_of(const svx_context *ctx, const int64_t *firsts, int64_t id)
{
    return (int)svx_lower_bound((const uint64_t *)firsts + 1, (size_t)ctx->ranks - 1,
                                (uint64_t)id + 1);
}

svx_status svx_check_countable(svx_context *ctx, int64_t items)
{
    if (items <= INT_MAX) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_LIMIT,
                    "rank %d would exchange %" PRId64 " items at once, more than MPI can count",
                    ctx->rank, items);
}

svx_status svx_share(svx_context *ctx, const int64_t *firsts, size_t item_bytes, void *items)
{
    SVX_TRY(svx_agree(ctx, svx_check_countable(ctx, firsts[ctx->ranks])));
    int *counts = ctx->comm->counts, *places = counts + ctx->ranks;
    for (int rank = 0; rank < ctx->ranks; rank++) {
        counts[rank] = (int)(firsts[rank + 1] - firsts[rank]);
        places[rank] = (int)firsts[rank];
    }
    MPI_Datatype type = svx_item_type(item_bytes);
    svx_count_collective(ctx, (size_t)firsts[ctx->ranks] * item_bytes);
    SVX_IN_MPI(ctx,
               MPI_Allgatherv(MPI_IN_PLACE, 0, type, items, counts, places, type, ctx->comm->all));
    MPI_Type_free(&type);
    return SVX_OK;
}
