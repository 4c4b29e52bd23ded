/* A sparse all-to-all: receivers do not know their senders in advance, and only ranks that have
 * data for each other exchange messages. */
#include <stdlib.h>
#include <string.h>

#include <sparvox/detail/portable.h>

#include "core/timers.h"
#include "mpi/collective.h"
#include "mpi/comm.h"

/* A message that has been matched but not yet received. */
typedef struct packet {
    MPI_Message message;
    int rank, bytes;
} packet;

static size_t bytes_before(svx_parcels parcels, int rank)
{
    return (size_t)parcels.firsts[rank] * parcels.item_bytes;
}

/* Each peer's last packet may be short. */
static size_t most_packets(const svx_context *ctx, size_t bytes)
{
    return (size_t)ctx->ranks + bytes / SVX_PACKET_BYTES;
}

/* Returns the number of requests. */
static int send_packets(svx_context *ctx, svx_parcels outgoing, MPI_Request *requests)
{
    int sent = 0;
    for (int rank = 0; rank < ctx->ranks; rank++) {
        size_t end = bytes_before(outgoing, rank + 1);
        for (size_t at = bytes_before(outgoing, rank); at < end; at += SVX_PACKET_BYTES)
            MPI_Isend((char *)outgoing.items + at, (int)svx_min_size(end - at, SVX_PACKET_BYTES),
                      MPI_BYTE, rank, SVX_PARCEL_TAG, ctx->comm->all, &requests[sent++]);
    }
    svx_count_exchange(ctx, sent, bytes_before(outgoing, ctx->ranks) - bytes_before(outgoing, 0));
    return sent;
}

static packet match_packet(svx_context *ctx)
{
    packet next;
    MPI_Status envelope;
    MPI_Mprobe(MPI_ANY_SOURCE, SVX_PARCEL_TAG, ctx->comm->all, &next.message, &envelope);
    MPI_Get_count(&envelope, MPI_BYTE, &next.bytes);
    next.rank = envelope.MPI_SOURCE;
    return next;
}

/* Lets the senders finish, so that they reach the agreement in which this rank fails. */
static void discard_packets(svx_context *ctx, size_t bytes)
{
    while (bytes > 0) {
        packet next = match_packet(ctx);
        MPI_Mrecv(ctx->comm->discarded, next.bytes, MPI_BYTE, &next.message, MPI_STATUS_IGNORE);
        bytes -= (size_t)next.bytes;
    }
}

/* A group's place depends on the sizes of those before it, so all packets are matched first. Those
 * of one sender are matched in the order that it sent them. `incoming.firsts` comes as zeros. */
static void receive_packets(svx_context *ctx, size_t bytes, packet *packets, MPI_Request *requests,
                            svx_parcels incoming)
{
    int count = 0;
    int64_t *places = incoming.firsts + 1, before = 0;
    for (size_t matched = 0; matched < bytes; matched += (size_t)packets[count++].bytes) {
        packets[count] = match_packet(ctx);
        places[packets[count].rank] += packets[count].bytes;
    }
    for (int rank = 0; rank < ctx->ranks; rank++) {
        before += places[rank];
        places[rank] = before - places[rank];
    }
    for (int k = 0; k < count; k++) {
        MPI_Imrecv((char *)incoming.items + places[packets[k].rank], packets[k].bytes, MPI_BYTE,
                   &packets[k].message, &requests[k]);
        places[packets[k].rank] += packets[k].bytes;
    }
    for (int rank = 0; rank < ctx->ranks; rank++) places[rank] /= (int64_t)incoming.item_bytes;
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

static svx_status receive(svx_arena *arena, size_t count, svx_parcels *incoming)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t bytes = count * incoming->item_bytes;
    packet *packets = SVX_NEW_HOST(&scratch, packet, most_packets(ctx, bytes));
    MPI_Request *requests = SVX_NEW_HOST(&scratch, MPI_Request, most_packets(ctx, bytes));
    SVX_TRY(scratch.status);
    SVX_TRY(svx_check_countable(ctx, (int64_t)count));
    incoming->firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ctx->ranks + 1);
    incoming->items = svx_arena_take(arena, SVX_MEMORY_HOST, count, incoming->item_bytes);
    SVX_TRY(arena->status);
    SVX_IN_MPI(ctx, receive_packets(ctx, bytes, packets, requests, *incoming));
    return SVX_OK;
}

/* A sum over the ranks tells each how much to wait for. It also keeps one delivery's packets apart
 * from the next one's, since no rank leaves it before all have entered. */
svx_status svx_deliver(svx_arena *arena, svx_parcels outgoing, svx_parcels *incoming)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    SVX_TRY(svx_check_countable(ctx, outgoing.firsts[ctx->ranks]));
    int64_t *counts = SVX_NEW_HOST(&scratch, int64_t, (size_t)ctx->ranks);
    MPI_Request *requests =
        SVX_NEW_HOST(&scratch, MPI_Request, most_packets(ctx, bytes_before(outgoing, ctx->ranks)));
    SVX_TRY(scratch.status);
    for (int rank = 0; rank < ctx->ranks; rank++)
        counts[rank] = outgoing.firsts[rank + 1] - outgoing.firsts[rank];
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, (size_t)ctx->ranks, counts));

    int sent = send_packets(ctx, outgoing, requests);
    size_t count = (size_t)counts[ctx->rank];
    *incoming = (svx_parcels){.item_bytes = outgoing.item_bytes};
    svx_status status = receive(arena, count, incoming);
    if (status != SVX_OK) discard_packets(ctx, count * outgoing.item_bytes);
    SVX_IN_MPI(ctx, MPI_Waitall(sent, requests, MPI_STATUSES_IGNORE));
    return status;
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
