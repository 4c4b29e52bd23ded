#include "mpi/migration.h"

#include <sparvox/detail/portable.h>

#include "core/timers.h"
#include "mpi/comm.h"

enum { PIECE_BYTES = 4 << 20 };

/* Room for one piece of the longest message. */
static char *take_buffer(svx_arena *arena, const int64_t *bounds, size_t widest)
{
    const svx_context *ctx = arena->ctx;
    int64_t longest = 0;
    for (int rank = 0; rank < ctx->ranks; rank++)
        if (rank != ctx->rank && bounds[rank + 1] - bounds[rank] > longest)
            longest = bounds[rank + 1] - bounds[rank];
    size_t bytes = svx_min_size((size_t)longest * widest, PIECE_BYTES);
    return svx_arena_take(arena, svx_memory_for(ctx, bytes), bytes, 1);
}

svx_status svx_migration_plan(svx_arena *arena, const int64_t *bounds, size_t widest,
                              svx_migration *out)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t ranks = (size_t)ctx->ranks;
    int64_t *counts = SVX_NEW_HOST(&scratch, int64_t, ranks);
    svx_parcels told = {counts, sizeof *counts, SVX_NEW_HOST(&scratch, int64_t, ranks + 1)}, heard;
    SVX_TRY(scratch.status);
    for (size_t rank = 0; rank < ranks; rank++) {
        counts[told.firsts[rank]] = bounds[rank + 1] - bounds[rank];
        told.firsts[rank + 1] = told.firsts[rank] + (bounds[rank + 1] > bounds[rank]);
    }
    SVX_TRY(svx_deliver(&scratch, told, &heard));

    int64_t *come = SVX_NEW_HOST(arena, int64_t, ranks + 1), *count = heard.items;
    SVX_TRY(arena->status);
    for (size_t rank = 0; rank < ranks; rank++)
        come[rank + 1] = come[rank] + (heard.firsts[rank + 1] > heard.firsts[rank] ? *count++ : 0);
    *out = (svx_migration){ctx, (size_t)come[ranks], bounds, .come = come};
    out->out = take_buffer(arena, bounds, widest);
    out->in = take_buffer(arena, come, widest);
    return arena->status;
}

/* The bytes of one rank's items that have yet to move. */
typedef struct stretch {
    int rank;
    size_t at, end;
} stretch;

static stretch stretch_of(const int64_t *bounds, int rank, size_t item_bytes)
{
    return (stretch){rank, (size_t)bounds[rank] * item_bytes,
                     (size_t)bounds[rank + 1] * item_bytes};
}

/* Returns the number of messages that it sent. */
static int send_and_receive(const svx_migration *m, stretch out, const char *items, stretch in,
                            char *to)
{
    svx_context *ctx = m->ctx;
    int messages = 0;
    while (out.at < out.end || in.at < in.end) {
        size_t going = svx_min_size(out.end - out.at, PIECE_BYTES);
        size_t coming = svx_min_size(in.end - in.at, PIECE_BYTES);
        if (going > 0) svx_copy_async(ctx, m->out, items + out.at, going);
        (void)svx_synchronize(ctx); /* also frees `in`; a failure is reported later */
        void *before = ctx->device->enter(ctx);
        SVX_IN_MPI(ctx, MPI_Sendrecv(m->out, (int)going, MPI_BYTE, going ? out.rank : MPI_PROC_NULL,
                                     SVX_MIGRATION_TAG, m->in, (int)coming, MPI_BYTE,
                                     coming ? in.rank : MPI_PROC_NULL, SVX_MIGRATION_TAG,
                                     ctx->comm->all, MPI_STATUS_IGNORE));
        ctx->device->leave(ctx, before);
        svx_copy_async(ctx, to + in.at, m->in, coming);
        out.at += going, in.at += coming, messages += going > 0;
    }
    return messages;
}

/* Every rank sends to the next, then to the one after that, and so on. So each send meets its
 * receive in the same round, and no two ranks send to one at once. */
void svx_migration_run(const svx_migration *migration, size_t item_bytes, const void *items,
                       void *to)
{
    svx_context *ctx = migration->ctx;
    int rank = ctx->rank, ranks = ctx->ranks, messages = 0;
    stretch kept = stretch_of(migration->going, rank, item_bytes);
    if (kept.at < kept.end)
        svx_copy_async(ctx, (char *)to + stretch_of(migration->come, rank, item_bytes).at,
                       (const char *)items + kept.at, kept.end - kept.at);
    for (int step = 1; step < ranks; step++)
        messages += send_and_receive(
            migration, stretch_of(migration->going, (rank + step) % ranks, item_bytes), items,
            stretch_of(migration->come, (rank + ranks - step) % ranks, item_bytes), to);
    svx_count_exchange(ctx, messages,
                       (size_t)migration->going[ranks] * item_bytes - (kept.end - kept.at));
}
