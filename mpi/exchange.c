#include "mpi/exchange.h"

#include <assert.h>
#include <string.h>

#include "core/timers.h"
#include "kernels/backend/exchange_kernels.h"
#include "mpi/comm.h"
#include "mpi/ids.h"

typedef struct message {
    int rank;
    size_t first, count;
} message;

typedef struct direction {
    int peers;
    message *messages;
    char *buffer;
} direction;

typedef struct svx_traffic {
    direction out, in;
    size_t sent, widest;
    uint32_t *sent_index;
    MPI_Request *requests;
} svx_traffic;

svx_exchange svx_exchange_whole(svx_context *ctx, size_t items)
{
    return (svx_exchange){.ctx = ctx, .owned = items, .total = (int64_t)items};
}

static svx_status plan_direction(svx_arena *arena, const int64_t *firsts, size_t widest,
                                 direction *out)
{
    svx_context *ctx = arena->ctx;
    size_t peers = 0;
    for (int rank = 0; rank < ctx->ranks; rank++) peers += firsts[rank + 1] > firsts[rank];
    out->messages = SVX_NEW_HOST(arena, message, peers);

    SVX_TRY(arena->status);
    for (int rank = 0; rank < ctx->ranks; rank++) {
        size_t count = (size_t)(firsts[rank + 1] - firsts[rank]);
        if (count > INT32_MAX / widest)
            return svx_fail(ctx, SVX_ERR_LIMIT,
                            "the border of ranks %d and %d is too large for one message; use more "
                            "ranks",
                            ctx->rank, rank);
        if (count > 0) out->messages[out->peers++] = (message){rank, (size_t)firsts[rank], count};
    }
    return SVX_OK;
}

/* What one exchange in flight needs for itself. */
static svx_status take_buffers(svx_arena *arena, size_t ghosts, svx_traffic *traffic)
{
    svx_memory where =
        arena->ctx->comm->takes_device_memory ? SVX_MEMORY_BACKEND : SVX_MEMORY_PINNED;
    traffic->in.buffer = svx_arena_take(arena, where, ghosts, traffic->widest);
    traffic->out.buffer = svx_arena_take(arena, where, traffic->sent, traffic->widest);
    traffic->requests =
        SVX_NEW_HOST(arena, MPI_Request, (size_t)traffic->in.peers + (size_t)traffic->out.peers);
    return arena->status;
}

static svx_status plan_traffic(svx_arena *arena, svx_parcels owed, size_t widest,
                               svx_exchange *plan)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    int64_t *wanted = NULL;
    SVX_TRY(svx_ids_split(&scratch, plan->firsts, plan->ghosts, plan->ghost_ids, &wanted));

    svx_traffic *traffic = plan->traffic;
    traffic->widest = widest;
    traffic->sent = (size_t)owed.firsts[ctx->ranks];
    SVX_TRY(plan_direction(arena, wanted, widest, &traffic->in));
    SVX_TRY(plan_direction(arena, owed.firsts, widest, &traffic->out));
    traffic->sent_index = SVX_NEW(arena, uint32_t, traffic->sent);
    SVX_TRY(take_buffers(arena, plan->ghosts, traffic));

    uint32_t *index = SVX_NEW_HOST(&scratch, uint32_t, traffic->sent);
    SVX_TRY(scratch.status);
    const int64_t *ids = owed.items;
    for (size_t i = 0; i < traffic->sent; i++) index[i] = (uint32_t)(ids[i] - plan->first);
    return svx_copy(ctx, traffic->sent_index, index, traffic->sent * sizeof *index);
}

svx_status svx_exchange_assemble(svx_arena *arena, const int64_t *firsts, size_t ghosts,
                                 const int64_t *ghost_ids, svx_parcels owed, size_t widest,
                                 svx_exchange *out)
{
    svx_context *ctx = arena->ctx;
    *out = svx_exchange_whole(ctx, (size_t)(firsts[ctx->rank + 1] - firsts[ctx->rank]));
    out->ghosts = ghosts;
    out->first = firsts[ctx->rank];
    out->total = firsts[ctx->ranks];
    out->firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ctx->ranks + 1);
    out->ghost_ids = SVX_NEW_HOST(arena, int64_t, ghosts);
    out->traffic = SVX_NEW_HOST(arena, svx_traffic, 1);
    SVX_TRY(arena->status);
    memcpy(out->firsts, firsts, ((size_t)ctx->ranks + 1) * sizeof *firsts);
    memcpy(out->ghost_ids, ghost_ids, ghosts * sizeof *ghost_ids);
    return plan_traffic(arena, owed, widest, out);
}

svx_status svx_exchange_create(svx_arena *arena, const int64_t *firsts, size_t ghosts,
                               const int64_t *ghost_ids, size_t widest, svx_exchange *out)
{
    if (arena->ctx->ranks == 1) {
        *out = svx_exchange_whole(arena->ctx, (size_t)(firsts[1] - firsts[0]));
        return SVX_OK;
    }
    SVX_SCRATCH(scratch, arena->ctx);
    svx_parcels wanted, owed;
    SVX_TRY(svx_ids_announce(&scratch, firsts, ghosts, (int64_t *)ghost_ids, &wanted, &owed));
    return svx_exchange_assemble(arena, firsts, ghosts, ghost_ids, owed, widest, out);
}

svx_status svx_exchange_fork(svx_arena *arena, const svx_exchange *plan, svx_exchange *out)
{
    *out = *plan;
    if (!plan->traffic) return SVX_OK;
    out->traffic = SVX_NEW_HOST(arena, svx_traffic, 1);
    SVX_TRY(arena->status);
    *out->traffic = *plan->traffic;
    return take_buffers(arena, plan->ghosts, out->traffic);
}

static bool is_silent(const svx_exchange *plan)
{
    return !plan->traffic || plan->traffic->in.peers + plan->traffic->out.peers == 0;
}

/* Concurrent exchanges share a tag. That is safe because all ranks begin them in the same order,
 * and MPI's messages do not overtake each other. */
static size_t post_messages(const svx_exchange *plan, size_t item_bytes, direction out,
                            direction in)
{
    svx_context *ctx = plan->ctx;
    assert(item_bytes <= plan->traffic->widest);
    void *before = ctx->device->enter(ctx); /* a CUDA-aware MPI works on the current GPU */
    MPI_Request *request = plan->traffic->requests;
    for (const message *from = in.messages; from < in.messages + in.peers; from++)
        MPI_Irecv(in.buffer + from->first * item_bytes, (int)(from->count * item_bytes), MPI_BYTE,
                  from->rank, SVX_GHOSTS_TAG, ctx->comm->all, request++);
    size_t items = 0;
    for (const message *to = out.messages; to < out.messages + out.peers; to++) {
        MPI_Isend(out.buffer + to->first * item_bytes, (int)(to->count * item_bytes), MPI_BYTE,
                  to->rank, SVX_GHOSTS_TAG, ctx->comm->all, request++);
        items += to->count;
    }
    ctx->device->leave(ctx, before);
    return items * item_bytes;
}

static void post(const svx_exchange *plan, size_t item_bytes, direction out, direction in)
{
    /* Waits for the packing, and for the previous exchange to be copied out of its buffer. A device
     * fault stays on record for the next caller that can report it. */
    (void)svx_synchronize(plan->ctx);
    svx_count_exchange(plan->ctx, out.peers, post_messages(plan, item_bytes, out, in));
}

static void pack(const svx_exchange *plan, size_t item_bytes, const void *items)
{
    const svx_traffic *traffic = plan->traffic;
    SVX_LAUNCH(plan->ctx, pack, traffic->sent, item_bytes, traffic->sent_index, items,
               traffic->out.buffer);
}

void svx_exchange_wait(const svx_exchange *plan)
{
    const svx_traffic *traffic = plan->traffic;
    svx_context *ctx = plan->ctx;
    if (!traffic) return;
    void *before = ctx->device->enter(ctx);
    SVX_IN_MPI(ctx, MPI_Waitall(traffic->in.peers + traffic->out.peers, traffic->requests,
                                MPI_STATUSES_IGNORE));
    ctx->device->leave(ctx, before);
}

void svx_exchange_begin(const svx_exchange *plan, size_t item_bytes, const void *items)
{
    if (is_silent(plan)) return;
    pack(plan, item_bytes, items);
    post(plan, item_bytes, plan->traffic->out, plan->traffic->in);
}

void svx_exchange_end(const svx_exchange *plan, size_t item_bytes, void *items)
{
    if (is_silent(plan)) return;
    svx_exchange_wait(plan);
    svx_copy_async(plan->ctx, (char *)items + plan->owned * item_bytes, plan->traffic->in.buffer,
                   plan->ghosts * item_bytes);
}

void svx_exchange_return_begin(const svx_exchange *plan, svx_type type, const void *items)
{
    if (is_silent(plan)) return;
    size_t item_bytes = svx_type_bytes(type);
    svx_copy_async(plan->ctx, plan->traffic->in.buffer,
                   (const char *)items + plan->owned * item_bytes, plan->ghosts * item_bytes);
    post(plan, item_bytes, plan->traffic->in, plan->traffic->out);
}

/* One kernel for each peer: a peer names an item at most once, so there is no race, and the order
 * of a sum is fixed. */
void svx_exchange_return_end(const svx_exchange *plan, svx_type type, svx_operator op, void *items)
{
    if (is_silent(plan)) return;
    svx_exchange_wait(plan);
    direction back = plan->traffic->out;
    for (const message *from = back.messages; from < back.messages + back.peers; from++)
        SVX_LAUNCH(plan->ctx, combine_into, from->count, {type, op, 1, 1},
                   plan->traffic->sent_index + from->first,
                   back.buffer + from->first * svx_type_bytes(type), items);
}

void svx_exchange_run(const svx_exchange *plan, size_t item_bytes, void *items)
{
    svx_exchange_begin(plan, item_bytes, items);
    svx_exchange_end(plan, item_bytes, items);
}

void svx_exchange_run_all(size_t count, const svx_halo_of *halos)
{
    const svx_halo_of *end = halos + count;
    svx_context *ctx = NULL;
    for (const svx_halo_of *halo = halos; halo < end; halo++) {
        if (is_silent(halo->plan)) continue;
        pack(halo->plan, sizeof(double), halo->items);
        ctx = halo->plan->ctx;
    }
    if (!ctx) return;
    (void)svx_synchronize(ctx); /* as in post */
    int messages = 0;
    size_t bytes = 0;
    for (const svx_halo_of *halo = halos; halo < end; halo++) {
        if (is_silent(halo->plan)) continue;
        const svx_traffic *traffic = halo->plan->traffic;
        bytes += post_messages(halo->plan, sizeof(double), traffic->out, traffic->in);
        messages += traffic->out.peers;
    }
    svx_count_exchange(ctx, messages, bytes);
    for (const svx_halo_of *halo = halos; halo < end; halo++)
        svx_exchange_end(halo->plan, sizeof(double), halo->items);
}

svx_status svx_exchange_outgoing(svx_arena *arena, const svx_exchange *plan, size_t item_bytes,
                                 const void *items, svx_parcels *out)
{
    const svx_traffic *traffic = plan->traffic;
    *out = (svx_parcels){svx_arena_take(arena, SVX_MEMORY_HOST, traffic->sent, item_bytes),
                         item_bytes, SVX_NEW_HOST(arena, int64_t, (size_t)plan->ctx->ranks + 1)};
    SVX_TRY(arena->status);
    for (const message *to = traffic->out.messages; to < traffic->out.messages + traffic->out.peers;
         to++)
        out->firsts[to->rank + 1] = (int64_t)to->count;
    for (int rank = 0; rank < plan->ctx->ranks; rank++) out->firsts[rank + 1] += out->firsts[rank];
    pack(plan, item_bytes, items);
    SVX_TRY(svx_synchronize(plan->ctx));
    return svx_copy(plan->ctx, out->items, traffic->out.buffer, traffic->sent * item_bytes);
}

void svx_exchange_on_host(const svx_exchange *plan, size_t item_bytes, const void *outgoing,
                          void *ghosts)
{
    if (is_silent(plan)) return;
    const svx_traffic *traffic = plan->traffic;
    svx_copy_async(plan->ctx, traffic->out.buffer, outgoing, traffic->sent * item_bytes);
    post(plan, item_bytes, traffic->out, traffic->in);
    svx_exchange_wait(plan);
    (void)svx_copy(plan->ctx, ghosts, traffic->in.buffer,
                   plan->ghosts * item_bytes); /* as in post */
}

svx_status svx_exchange_fill(const svx_exchange *plan, size_t item_bytes, void *items)
{
    if (svx_exchange_is_spread(plan)) SVX_TRY(svx_agree(plan->ctx, SVX_OK));
    svx_exchange_run(plan, item_bytes, items);
    return SVX_OK;
}
