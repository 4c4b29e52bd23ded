#include "mpi/plan.h"

#include <string.h>

#include "kernels/backend/exchange_kernels.h"
#include "kernels/backend/plan_kernels.h"
#include "kernels/containers/scan/scan.h"
#include "mpi/ids.h"
#include "mpi/traffic.h"

svx_exchange svx_exchange_whole(svx_context *ctx, size_t items)
{
    return (svx_exchange){.ctx = ctx, .owned = items, .total = (int64_t)items};
}

/* NULL as from the arena. */
static int64_t *copy_of(svx_arena *arena, size_t count, const int64_t *numbers)
{
    int64_t *copy = SVX_NEW_HOST(arena, int64_t, count);
    return copy && count > 0 ? memcpy(copy, numbers, count * sizeof *copy) : copy;
}

static svx_status take_firsts(svx_arena *arena, const int64_t *firsts, svx_exchange *plan)
{
    const svx_context *ctx = arena->ctx;
    plan->first = firsts[ctx->rank];
    plan->total = firsts[ctx->ranks];
    plan->firsts = copy_of(arena, (size_t)ctx->ranks + 1, firsts);
    return arena->status;
}

svx_status svx_exchange_number(svx_arena *arena, svx_exchange *plan)
{
    SVX_TRY(svx_number_globally(arena, plan->owned, &plan->firsts));
    plan->first = plan->firsts[arena->ctx->rank];
    plan->total = plan->firsts[arena->ctx->ranks];
    return SVX_OK;
}

static svx_status plan_direction(svx_arena *arena, const int64_t *bounds, size_t widest,
                                 svx_direction *out)
{
    svx_context *ctx = arena->ctx;
    size_t peers = 0;
    for (int rank = 0; rank < ctx->ranks; rank++) peers += bounds[rank + 1] > bounds[rank];
    out->peer = SVX_NEW_HOST(arena, int, peers);
    out->bounds = copy_of(arena, (size_t)ctx->ranks + 1, bounds);
    SVX_TRY(arena->status);
    for (int rank = 0; rank < ctx->ranks; rank++) {
        size_t count = (size_t)(bounds[rank + 1] - bounds[rank]);
        if (count > INT32_MAX / widest)
            return svx_fail(ctx, SVX_ERR_LIMIT,
                            "the border of ranks %d and %d is too large for one message; use more "
                            "ranks",
                            ctx->rank, rank);
        if (count > out->longest) out->longest = count;
        if (count > 0) out->peer[out->peers++] = rank;
    }
    return SVX_OK;
}

/* What one exchange in flight needs for itself. */
static svx_status take_buffers(svx_arena *arena, svx_exchange *plan)
{
    svx_traffic *traffic = plan->traffic;
    svx_direction *in = &traffic->in, *out = &traffic->out;
    size_t widest = traffic->widest;
    in->buffer = svx_arena_take(arena, svx_memory_for(plan->ctx, in->longest * widest),
                                plan->ghosts, widest);
    out->buffer =
        svx_arena_take(arena, svx_memory_for(plan->ctx, out->longest * widest), plan->sent, widest);
    traffic->requests = SVX_NEW_HOST(arena, MPI_Request, (size_t)in->peers + (size_t)out->peers);
    return arena->status;
}

svx_status svx_exchange_route(svx_arena *arena, const int64_t *in, const int64_t *out,
                              size_t widest, svx_exchange *plan)
{
    plan->ghosts = (size_t)in[plan->ctx->ranks];
    plan->sent = (size_t)out[plan->ctx->ranks];
    plan->sent_index = SVX_NEW(arena, uint32_t, plan->sent);
    plan->traffic = SVX_NEW_HOST(arena, svx_traffic, 1);
    SVX_TRY(arena->status);
    plan->traffic->widest = widest;
    SVX_TRY(plan_direction(arena, in, widest, &plan->traffic->in));
    SVX_TRY(plan_direction(arena, out, widest, &plan->traffic->out));
    return take_buffers(arena, plan);
}

svx_status svx_exchange_route_ids(svx_arena *arena, size_t ghosts, const int64_t *ghost_ids,
                                  svx_parcels owed, size_t widest, svx_exchange *plan)
{
    SVX_SCRATCH(scratch, arena->ctx);
    int64_t *wanted = NULL;
    SVX_TRY(svx_ids_split(&scratch, plan->firsts, ghosts, ghost_ids, &wanted));
    SVX_TRY(svx_exchange_route(arena, wanted, owed.firsts, widest, plan));
    uint32_t *index = SVX_NEW_HOST(&scratch, uint32_t, plan->sent);
    SVX_TRY(scratch.status);
    const int64_t *ids = owed.items;
    for (size_t i = 0; i < plan->sent; i++) index[i] = (uint32_t)(ids[i] - plan->first);
    return svx_copy(arena->ctx, plan->sent_index, index, plan->sent * sizeof *index);
}

svx_status svx_exchange_create(svx_arena *arena, const int64_t *firsts, size_t ghosts,
                               const int64_t *ghost_ids, size_t widest, svx_exchange *out)
{
    svx_context *ctx = arena->ctx;
    *out = svx_exchange_whole(ctx, (size_t)(firsts[ctx->rank + 1] - firsts[ctx->rank]));
    if (ctx->ranks == 1) return SVX_OK;
    SVX_SCRATCH(scratch, ctx);
    svx_parcels wanted, owed;
    out->ghost_ids = copy_of(arena, ghosts, ghost_ids);
    SVX_TRY(take_firsts(arena, firsts, out));
    SVX_TRY(svx_ids_announce(&scratch, firsts, ghosts, out->ghost_ids, &wanted, &owed));
    return svx_exchange_route_ids(arena, ghosts, ghost_ids, owed, widest, out);
}

svx_status svx_exchange_localise(svx_arena *arena, const int64_t *firsts, size_t count,
                                 uint32_t *ids, svx_exchange *out)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_id_range own = {(uint32_t)firsts[ctx->rank], (uint32_t)firsts[ctx->rank + 1]};
    int64_t *foreign = SVX_NEW(&scratch, int64_t, count), *ghost_ids = NULL;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, keep_foreign_ids, count, own, ids, foreign);
    svx_id_set set;
    SVX_TRY(svx_id_set_on_backend(&scratch, count, foreign, &set));
    SVX_LAUNCH(ctx, localise_ids, count, own, set.place, ids);
    SVX_TRY(SVX_DOWNLOAD(&scratch, set.ids, set.count, &ghost_ids));
    size_t ghosts = svx_ids_below(set.count, ghost_ids, SVX_NONE);
    return svx_exchange_create(arena, firsts, ghosts, ghost_ids, sizeof(double), out);
}

svx_status svx_exchange_subdivide(svx_arena *arena, const svx_exchange *parent, size_t stride,
                                  const uint32_t *in, const uint32_t *out, size_t widest,
                                  svx_exchange *plan)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t count = (size_t)ctx->ranks + 1;
    int64_t *bounds = SVX_NEW_PINNED(&scratch, int64_t, 2 * count);
    SVX_TRY(scratch.status);
    memcpy(bounds, parent->traffic->in.bounds, count * sizeof *bounds);
    memcpy(bounds + count, parent->traffic->out.bounds, count * sizeof *bounds);
    SVX_LAUNCH(ctx, subdivide_bounds, count, stride, in, bounds);
    SVX_LAUNCH(ctx, subdivide_bounds, count, stride, out, bounds + count);
    SVX_TRY(svx_synchronize(ctx));
    return svx_exchange_route(arena, bounds, bounds + count, widest, plan);
}

svx_status svx_exchange_route_runs(svx_arena *arena, const svx_exchange *parent,
                                   const uint32_t *offsets, size_t widest, svx_exchange *plan)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    uint32_t *before = SVX_NEW(&scratch, uint32_t, parent->sent + 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, measure_runs, parent->sent, parent->sent_index, offsets, before);
    SVX_TRY(SVX_TWIN(ctx, svx_scan)->offsets_32(ctx, parent->sent, before, before, NULL));
    SVX_TRY(
        svx_exchange_subdivide(arena, parent, 1, offsets + parent->owned, before, widest, plan));
    SVX_LAUNCH(ctx, list_runs, parent->sent, parent->sent_index, offsets, before, plan->sent_index);
    return SVX_OK;
}

svx_status svx_exchange_copy(svx_arena *arena, const svx_exchange *plan, const uint32_t *place,
                             svx_exchange *out)
{
    *out = svx_exchange_whole(plan->ctx, plan->owned);
    if (!svx_exchange_is_spread(plan)) return SVX_OK;
    const svx_traffic *traffic = plan->traffic;
    SVX_TRY(take_firsts(arena, plan->firsts, out));
    SVX_TRY(
        svx_exchange_route(arena, traffic->in.bounds, traffic->out.bounds, traffic->widest, out));
    if (place)
        SVX_LAUNCH(plan->ctx, pack, plan->sent, sizeof *place, plan->sent_index, place,
                   out->sent_index);
    else
        svx_copy_async(plan->ctx, out->sent_index, plan->sent_index, plan->sent * sizeof *place);
    return SVX_OK;
}

svx_status svx_exchange_fork(svx_arena *arena, const svx_exchange *plan, svx_exchange *out)
{
    *out = *plan;
    if (!plan->traffic) return SVX_OK;
    out->traffic = SVX_NEW_HOST(arena, svx_traffic, 1);
    SVX_TRY(arena->status);
    *out->traffic = *plan->traffic;
    return take_buffers(arena, out);
}

/* Lists the part's items for `rank` from `*in` and `*out` on, and advances those. */
static void append_part(svx_plan_part part, int rank, uint32_t **in, uint32_t **out)
{
    const svx_exchange *plan = part.plan;
    const int64_t *from = plan->traffic->in.bounds + rank, *to = plan->traffic->out.bounds + rank;
    SVX_LAUNCH(plan->ctx, shift_indices, (size_t)(from[1] - from[0]), NULL,
               part.first + plan->owned + (size_t)from[0], *in);
    SVX_LAUNCH(plan->ctx, shift_indices, (size_t)(to[1] - to[0]), plan->sent_index + to[0],
               part.first, *out);
    *in += from[1] - from[0];
    *out += to[1] - to[0];
}

svx_status svx_exchange_merge(svx_arena *arena, size_t count, const svx_plan_part *parts,
                              svx_exchange *out)
{
    svx_context *ctx = arena->ctx;
    *out = svx_exchange_whole(ctx, 0);
    if (ctx->ranks == 1) return SVX_OK;
    SVX_SCRATCH(scratch, ctx);
    size_t ends = (size_t)ctx->ranks + 1;
    int64_t *bounds = SVX_NEW_HOST(&scratch, int64_t, 2 * ends);
    SVX_TRY(scratch.status);
    for (const svx_plan_part *part = parts; part < parts + count; part++) {
        if (part->first + svx_exchange_size(part->plan) > UINT32_MAX)
            return svx_fail(ctx, SVX_ERR_LIMIT,
                            "rank %d would hold more unknowns than 32-bit indices can number; use "
                            "more ranks",
                            ctx->rank);
        for (size_t end = 0; end < ends; end++) {
            bounds[end] += part->plan->traffic->in.bounds[end];
            bounds[ends + end] += part->plan->traffic->out.bounds[end];
        }
    }
    SVX_TRY(svx_exchange_route(arena, bounds, bounds + ends, sizeof(double), out));
    uint32_t *in = out->ghost_index = SVX_NEW(arena, uint32_t, out->ghosts);
    uint32_t *sent = out->sent_index;
    SVX_TRY(arena->status);
    for (int rank = 0; rank < ctx->ranks; rank++)
        for (size_t k = 0; k < count; k++) append_part(parts[k], rank, &in, &sent);
    return SVX_OK;
}
