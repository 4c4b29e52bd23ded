#include "mpi/collective.h"

#include <inttypes.h>
#include <limits.h>

#include <sparvox/detail/search.h>

#include "mpi/comm.h"

/* All agreements are this one reduction, so that any two can meet. Each also compares a `value`. */
static svx_status meet(svx_context *ctx, svx_status status, int64_t value, bool *is_same)
{
    enum { STATUSES = 256 };
    int64_t first = status == SVX_OK ? ctx->ranks : ctx->rank;
    int64_t least[] = {first * STATUSES + status, value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, least, 3, MPI_INT64_T, MPI_MIN, ctx->comm->all);
    *is_same = least[1] == ~least[2];
    if (least[0] % STATUSES == SVX_OK) return SVX_OK;
    MPI_Bcast(ctx->message, SVX_MESSAGE_BYTES, MPI_CHAR, (int)(least[0] / STATUSES),
              ctx->comm->all);
    ctx->failure_is_agreed = true;
    return (svx_status)(least[0] % STATUSES);
}

/* A rank that has no `complaint` is in another call than those that do, and learns theirs. */
static svx_status agree_on(svx_context *ctx, svx_status status, int64_t value,
                           const char *complaint)
{
    if (ctx->ranks == 1 || (status != SVX_OK && ctx->failure_is_agreed)) return status;
    bool is_same = true;
    SVX_TRY(meet(ctx, status, value, &is_same));
    if (is_same) return SVX_OK;
    return meet(ctx, complaint ? svx_fail(ctx, SVX_ERR_ARGUMENT, "%s", complaint) : SVX_OK, 0,
                &is_same);
}

svx_status svx_first_failure(svx_context *ctx, svx_status status)
{
    return agree_on(ctx, status, 0, NULL);
}

svx_status svx_all_reduce(svx_context *ctx, svx_operator op, svx_type type, size_t count,
                          void *values)
{
    MPI_Op ops[] = {
        [SVX_SUM] = MPI_SUM, [SVX_MIN] = MPI_MIN, [SVX_MAX] = MPI_MAX, [SVX_OR] = MPI_BOR};
    MPI_Datatype types[] = {
        [SVX_U8] = MPI_UINT8_T,  [SVX_I32] = MPI_INT32_T,  [SVX_U32] = MPI_UINT32_T,
        [SVX_I64] = MPI_INT64_T, [SVX_U64] = MPI_UINT64_T, [SVX_F32] = MPI_FLOAT,
        [SVX_F64] = MPI_DOUBLE};
    SVX_TRY(svx_agree(ctx, SVX_OK));
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, types[type], ops[op], ctx->comm->all);
    return SVX_OK;
}

svx_status svx_require_same(svx_context *ctx, int64_t value, const char *complaint)
{
    return agree_on(ctx, SVX_OK, value, complaint);
}

void svx_sum_unchecked(svx_context *ctx, size_t count, double *values)
{
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, ctx->comm->all);
}

svx_status svx_all_gather(svx_context *ctx, size_t bytes, const void *mine, void *all)
{
    SVX_TRY(svx_agree(ctx, SVX_OK));
    MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, ctx->comm->all);
    return SVX_OK;
}

void svx_context_broadcast(svx_context *ctx, int from, void *memory, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += INT_MAX)
        MPI_Bcast((char *)memory + done, (int)svx_min_size(bytes - done, INT_MAX), MPI_BYTE, from,
                  ctx->comm->all);
}

static void accumulate(int ranks, int64_t *firsts)
{
    for (int rank = 0; rank < ranks; rank++) firsts[rank + 1] += firsts[rank];
}

svx_status svx_number_globally(svx_arena *arena, size_t count, int64_t **firsts)
{
    svx_context *ctx = arena->ctx;
    *firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ctx->ranks + 1);
    SVX_TRY(arena->status);
    int64_t mine = (int64_t)count;
    SVX_TRY(svx_all_gather(ctx, sizeof mine, &mine, *firsts + 1));
    accumulate(ctx->ranks, *firsts);
    return SVX_OK;
}

int svx_owner_of(const svx_context *ctx, const int64_t *firsts, int64_t id)
{
    return (int)svx_lower_bound((const uint64_t *)firsts + 1, (size_t)ctx->ranks - 1,
                                (uint64_t)id + 1);
}

/* MPI counts in int. Whole items rather than bytes keep that far from any real job. */
static MPI_Datatype item_type(size_t bytes)
{
    MPI_Datatype type;
    MPI_Type_contiguous((int)bytes, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    return type;
}

static svx_status check_countable(svx_context *ctx, const int64_t *firsts)
{
    if (firsts[ctx->ranks] <= INT_MAX) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_LIMIT,
                    "rank %d would exchange %" PRId64 " items at once, more than MPI can count",
                    ctx->rank, firsts[ctx->ranks]);
}

/* Writes each rank's count, then each rank's displacement. */
static void describe(int ranks, const int64_t *firsts, int *layout)
{
    for (int rank = 0; rank < ranks; rank++) {
        layout[rank] = (int)(firsts[rank + 1] - firsts[rank]);
        layout[ranks + rank] = (int)firsts[rank];
    }
}

void svx_share_unchecked(svx_context *ctx, const int64_t *firsts, size_t item_bytes, void *items)
{
    int *layout = ctx->comm->counts;
    describe(ctx->ranks, firsts, layout);
    MPI_Datatype type = item_type(item_bytes);
    MPI_Allgatherv(MPI_IN_PLACE, 0, type, items, layout, layout + ctx->ranks, type, ctx->comm->all);
    MPI_Type_free(&type);
}

svx_status svx_share(svx_context *ctx, const int64_t *firsts, size_t item_bytes, void *items)
{
    SVX_TRY(svx_agree(ctx, check_countable(ctx, firsts)));
    svx_share_unchecked(ctx, firsts, item_bytes, items);
    return SVX_OK;
}

svx_status svx_deliver(svx_arena *arena, svx_parcels outgoing, svx_parcels *incoming)
{
    svx_context *ctx = arena->ctx;
    int ranks = ctx->ranks, *sent = ctx->comm->counts, *received = sent + 2 * (size_t)ranks;
    int64_t *firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ranks + 1);
    SVX_TRY(arena->status);
    SVX_TRY(svx_agree(ctx, check_countable(ctx, outgoing.firsts)));

    describe(ranks, outgoing.firsts, sent);
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, ctx->comm->all);
    for (int rank = 0; rank < ranks; rank++) firsts[rank + 1] = received[rank];
    accumulate(ranks, firsts);
    SVX_TRY(check_countable(ctx, firsts));
    void *items =
        svx_arena_take(arena, SVX_MEMORY_HOST, (size_t)firsts[ranks], outgoing.item_bytes);
    SVX_TRY(svx_agree(ctx, arena->status));

    describe(ranks, firsts, received);
    MPI_Datatype type = item_type(outgoing.item_bytes);
    MPI_Alltoallv(outgoing.items, sent, sent + ranks, type, items, received, received + ranks, type,
                  ctx->comm->all);
    MPI_Type_free(&type);
    *incoming = (svx_parcels){items, outgoing.item_bytes, firsts};
    return SVX_OK;
}
