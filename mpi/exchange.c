#include "mpi/exchange.h"

#include <assert.h>

#include "core/timers.h"
#include "kernels/backend/exchange_kernels.h"
#include "mpi/traffic.h"

/* A GPU starts a kernel sooner than a copy, but a long copy leaves its cores free. */
enum { LEAST_COPIED_BYTES = 1 << 17 };

static bool is_silent(const svx_exchange *plan)
{
    return !plan->traffic || plan->traffic->in.peers + plan->traffic->out.peers == 0;
}

/* Concurrent exchanges share a tag. That is safe because all ranks post them in the same order,
 * and MPI's messages do not overtake each other. */
static void post(const svx_exchange *plan, size_t item_bytes, svx_direction out, svx_direction in)
{
    svx_context *ctx = plan->ctx;
    assert(item_bytes <= plan->traffic->widest);
    /* Waits for the packing, and for the previous exchange to be copied out of its buffer. A device
     * fault stays on record for the next caller that can report it. */
    (void)svx_synchronize(ctx);
    void *before = ctx->device->enter(ctx); /* a CUDA-aware MPI works on the current GPU */
    MPI_Request *request = plan->traffic->requests;
    int64_t bytes = (int64_t)item_bytes;
    for (const int *from = in.peer; from < in.peer + in.peers; from++)
        MPI_Irecv(in.buffer + in.bounds[*from] * bytes,
                  (int)((in.bounds[*from + 1] - in.bounds[*from]) * bytes), MPI_BYTE, *from,
                  SVX_GHOSTS_TAG, ctx->comm->all, request++);
    for (const int *to = out.peer; to < out.peer + out.peers; to++)
        MPI_Isend(out.buffer + out.bounds[*to] * bytes,
                  (int)((out.bounds[*to + 1] - out.bounds[*to]) * bytes), MPI_BYTE, *to,
                  SVX_GHOSTS_TAG, ctx->comm->all, request++);
    ctx->device->leave(ctx, before);
    if (out.peers > 0) svx_count_exchange(ctx, out.peers, (size_t)(out.bounds[ctx->ranks] * bytes));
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

static void send_and_receive(void *argument, size_t item_bytes)
{
    const svx_exchange *plan = argument;
    post(plan, item_bytes, plan->traffic->out, plan->traffic->in);
    svx_exchange_wait(plan);
}

static void send_and_receive_back(void *argument, size_t item_bytes)
{
    const svx_exchange *plan = argument;
    post(plan, item_bytes, plan->traffic->in, plan->traffic->out);
    svx_exchange_wait(plan);
}

static void pack(const svx_exchange *plan, size_t item_bytes, const void *items)
{
    SVX_LAUNCH(plan->ctx, pack, plan->sent, item_bytes, plan->sent_index, items,
               plan->traffic->out.buffer);
}

static void unpack(const svx_exchange *plan, size_t item_bytes, void *items)
{
    svx_context *ctx = plan->ctx;
    char *ghosts = (char *)items + plan->owned * item_bytes, *buffer = plan->traffic->in.buffer;
    size_t bytes = plan->ghosts * item_bytes;
    if (plan->ghost_index || (ctx->backend == SVX_BACKEND_CUDA && bytes < LEAST_COPIED_BYTES))
        SVX_LAUNCH(ctx, unpack, plan->ghosts, item_bytes, plan->ghost_index, buffer, ghosts);
    else
        svx_copy_async(ctx, ghosts, buffer, bytes);
}

void svx_exchange_run(const svx_exchange *plan, size_t item_bytes, void *items)
{
    if (is_silent(plan)) return;
    pack(plan, item_bytes, items);
    plan->ctx->device->on_host(plan->ctx, send_and_receive, (void *)plan, item_bytes);
    unpack(plan, item_bytes, items);
}

void svx_exchange_begin(const svx_exchange *plan, size_t item_bytes, const void *items)
{
    if (is_silent(plan)) return;
    pack(plan, item_bytes, items);
    post(plan, item_bytes, plan->traffic->out, plan->traffic->in);
}

void svx_exchange_queue(const svx_exchange *plan, size_t item_bytes, const void *items)
{
    svx_context *ctx = plan->ctx;
    if (ctx->backend == SVX_BACKEND_CPU || is_silent(plan)) {
        svx_exchange_begin(plan, item_bytes, items);
        return;
    }
    ctx->device->swap_streams(ctx, true);
    pack(plan, item_bytes, items);
    ctx->device->swap_streams(ctx, false);
    plan->traffic->is_queued = true;
}

void svx_exchange_end(const svx_exchange *plan, size_t item_bytes, void *items)
{
    if (is_silent(plan)) return;
    svx_context *ctx = plan->ctx;
    svx_traffic *traffic = plan->traffic;
    if (traffic->is_queued) {
        ctx->device->swap_streams(ctx, false);
        post(plan, item_bytes, traffic->out, traffic->in);
    }
    svx_exchange_wait(plan);
    unpack(plan, item_bytes, items);
    if (traffic->is_queued) ctx->device->swap_streams(ctx, true);
    traffic->is_queued = false;
}

static void pack_ghosts(const svx_exchange *plan, size_t item_bytes, const void *items)
{
    svx_copy_async(plan->ctx, plan->traffic->in.buffer,
                   (const char *)items + plan->owned * item_bytes, plan->ghosts * item_bytes);
}

/* One kernel for each peer: a peer names an item at most once, so there is no race, and the order
 * of a sum is fixed. */
static void combine(const svx_exchange *plan, svx_type type, svx_operator op, void *items)
{
    svx_direction back = plan->traffic->out;
    for (const int *from = back.peer; from < back.peer + back.peers; from++) {
        size_t first = (size_t)back.bounds[*from], end = (size_t)back.bounds[*from + 1];
        SVX_LAUNCH(plan->ctx, combine_into, end - first, {type, op, 1, 1}, plan->sent_index + first,
                   back.buffer + first * svx_type_bytes(type), items);
    }
}

void svx_exchange_return(const svx_exchange *plan, svx_type type, svx_operator op, void *items)
{
    if (is_silent(plan)) return;
    pack_ghosts(plan, svx_type_bytes(type), items);
    plan->ctx->device->on_host(plan->ctx, send_and_receive_back, (void *)plan,
                               svx_type_bytes(type));
    combine(plan, type, op, items);
}

void svx_exchange_return_begin(const svx_exchange *plan, svx_type type, const void *items)
{
    if (is_silent(plan)) return;
    pack_ghosts(plan, svx_type_bytes(type), items);
    post(plan, svx_type_bytes(type), plan->traffic->in, plan->traffic->out);
}

void svx_exchange_return_end(const svx_exchange *plan, svx_type type, svx_operator op, void *items)
{
    if (is_silent(plan)) return;
    svx_exchange_wait(plan);
    combine(plan, type, op, items);
}

void svx_exchange_packed(const svx_exchange *plan, size_t item_bytes, const void *sent,
                         void *ghosts)
{
    if (is_silent(plan)) return;
    svx_copy_async(plan->ctx, plan->traffic->out.buffer, sent, plan->sent * item_bytes);
    send_and_receive((void *)plan, item_bytes);
    svx_copy_async(plan->ctx, ghosts, plan->traffic->in.buffer, plan->ghosts * item_bytes);
}

void svx_exchange_return_packed(const svx_exchange *plan, size_t item_bytes, const void *ghosts,
                                void *sent)
{
    if (is_silent(plan)) return;
    svx_copy_async(plan->ctx, plan->traffic->in.buffer, ghosts, plan->ghosts * item_bytes);
    send_and_receive_back((void *)plan, item_bytes);
    svx_copy_async(plan->ctx, sent, plan->traffic->out.buffer, plan->sent * item_bytes);
}

svx_status svx_exchange_fill(const svx_exchange *plan, size_t item_bytes, void *items)
{
    if (plan->traffic) SVX_TRY(svx_agree(plan->ctx, SVX_OK));
    svx_exchange_run(plan, item_bytes, items);
    return SVX_OK;
}
