/* A sparse all-to-all: receivers do not know their senders in advance, and only ranks that have
 * data for each other exchange messages. */
#include <stdlib.h>
#include <string.h>

#include "core/timers.h"
#include "mpi/collective.h"
#include "mpi/comm.h"

static int items_of(svx_parcels parcels, int rank)
{
    return (int)(parcels.firsts[rank + 1] - parcels.firsts[rank]);
}

static void *group_of(svx_parcels parcels, int rank)
{
    return (char *)parcels.items + (size_t)parcels.firsts[rank] * parcels.item_bytes;
}

/* Writes how many items each rank has for this one. A synchronous send ends only once it has been
 * received, so no notice is left when all ranks have joined the barrier: the non-blocking consensus
 * of Hoefler, Siebert and Lumsdaine (2010). */
static void trade_notices(svx_context *ctx, svx_parcels outgoing, MPI_Request *requests,
                          int64_t *arriving)
{
    MPI_Comm comm = ctx->comm->all;
    int *counts = ctx->comm->counts, notices = 0;
    for (int rank = 0; rank < ctx->ranks; rank++) {
        counts[rank] = items_of(outgoing, rank);
        if (counts[rank] > 0)
            MPI_Issend(&counts[rank], 1, MPI_INT, rank, SVX_NOTICE_TAG, comm, &requests[notices++]);
    }
    svx_count_exchange(ctx, notices, (size_t)notices * sizeof *counts);
    svx_count_collective(ctx, 0);

    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int ours_have_come = false, all_have_come = false; !all_have_come;) {
        int is_waiting = false, count = 0;
        MPI_Status notice;
        MPI_Iprobe(MPI_ANY_SOURCE, SVX_NOTICE_TAG, comm, &is_waiting, &notice);
        if (is_waiting) {
            MPI_Recv(&count, 1, MPI_INT, notice.MPI_SOURCE, SVX_NOTICE_TAG, comm,
                     MPI_STATUS_IGNORE);
            arriving[notice.MPI_SOURCE] = count;
        } else if (ours_have_come) {
            MPI_Test(&barrier, &all_have_come, MPI_STATUS_IGNORE);
        } else {
            MPI_Testall(notices, requests, &ours_have_come, MPI_STATUSES_IGNORE);
            if (ours_have_come) MPI_Ibarrier(comm, &barrier);
        }
    }
}

static void trade_parcels(svx_context *ctx, svx_parcels outgoing, svx_parcels incoming,
                          MPI_Request *requests)
{
    MPI_Datatype type = svx_item_type(outgoing.item_bytes);
    int posted = 0;
    for (int rank = 0; rank < ctx->ranks; rank++)
        if (items_of(incoming, rank) > 0)
            MPI_Irecv(group_of(incoming, rank), items_of(incoming, rank), type, rank,
                      SVX_PARCEL_TAG, ctx->comm->all, &requests[posted++]);
    int receives = posted;
    for (int rank = 0; rank < ctx->ranks; rank++)
        if (items_of(outgoing, rank) > 0)
            MPI_Isend(group_of(outgoing, rank), items_of(outgoing, rank), type, rank,
                      SVX_PARCEL_TAG, ctx->comm->all, &requests[posted++]);
    svx_count_exchange(ctx, posted - receives,
                       (size_t)(outgoing.firsts[ctx->ranks] - outgoing.firsts[0]) *
                           outgoing.item_bytes);
    MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&type);
}

/* The agreements also keep one delivery's notices apart from the next one's. */
svx_status svx_deliver(svx_arena *arena, svx_parcels outgoing, svx_parcels *incoming)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t ranks = (size_t)ctx->ranks;
    MPI_Request *requests = SVX_NEW_HOST(&scratch, MPI_Request, 2 * ranks);
    SVX_TRY(scratch.status);
    int64_t *firsts = SVX_NEW_HOST(arena, int64_t, ranks + 1);
    SVX_TRY(arena->status);
    SVX_TRY(svx_agree(ctx, svx_check_countable(ctx, outgoing.firsts)));

    SVX_IN_MPI(ctx, trade_notices(ctx, outgoing, requests, firsts + 1));
    for (size_t rank = 0; rank < ranks; rank++) firsts[rank + 1] += firsts[rank];
    SVX_TRY(svx_check_countable(ctx, firsts));
    void *items =
        svx_arena_take(arena, SVX_MEMORY_HOST, (size_t)firsts[ranks], outgoing.item_bytes);
    SVX_TRY(svx_agree(ctx, arena->status));

    svx_parcels arrived = {items, outgoing.item_bytes, firsts};
    SVX_IN_MPI(ctx, trade_parcels(ctx, outgoing, arrived, requests));
    *incoming = arrived;
    return SVX_OK;
}

svx_status svx_deliver_to(svx_arena *arena, int rank, size_t count, size_t item_bytes,
                          const void *items, svx_parcels *incoming)
{
    int ranks = arena->ctx->ranks;
    int64_t *firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ranks + 1);
    SVX_TRY(arena->status);
    for (int later = rank + 1; later <= ranks; later++) firsts[later] = (int64_t)count;
    return svx_deliver(arena, (svx_parcels){(void *)items, item_bytes, firsts}, incoming);
}

static svx_status gather(svx_context *ctx, const void *memory, size_t bytes, void **all,
                         size_t *all_bytes)
{
    SVX_SCRATCH(scratch, ctx);
    svx_parcels arrived;
    SVX_TRY(svx_deliver_to(&scratch, 0, bytes, 1, memory, &arrived));
    if (ctx->rank > 0) return SVX_OK;
    size_t total = (size_t)arrived.firsts[ctx->ranks];
    *all = malloc(total + 1);
    if (!*all) return svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory");
    memcpy(*all, arrived.items, total);
    *all_bytes = total;
    return SVX_OK;
}

svx_status svx_context_gather(svx_context *ctx, const void *memory, size_t bytes, void **all,
                              size_t *all_bytes)
{
    *all = NULL;
    *all_bytes = 0;
    return svx_agree(ctx, gather(ctx, memory, bytes, all, all_bytes));
}
