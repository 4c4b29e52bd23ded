#include "mpi/renumber.h"

#include "kernels/backend/partition_kernels.h"
#include "kernels/backend/plan_kernels.h"
#include "kernels/containers/scan/scan.h"
#include "mpi/exchange.h"
#include "mpi/ids.h"
#include "mpi/traffic.h"

/* `theirs` holds the ghosts' numbers on their owners, in back-end memory. */
static svx_status make_global(svx_arena *arena, const svx_exchange *plan, const uint32_t *theirs,
                              int64_t **ids)
{
    SVX_SCRATCH(scratch, plan->ctx);
    uint32_t *numbers = NULL;
    SVX_TRY(SVX_DOWNLOAD(&scratch, theirs, plan->ghosts, &numbers));
    *ids = SVX_NEW_HOST(arena, int64_t, plan->ghosts);
    SVX_TRY(arena->status);
    const int64_t *bounds = plan->traffic->in.bounds;
    for (int rank = 0; rank < plan->ctx->ranks; rank++)
        for (int64_t i = bounds[rank]; i < bounds[rank + 1]; i++)
            (*ids)[i] = plan->firsts[rank] + numbers[i];
    return SVX_OK;
}

svx_status svx_exchange_ids(svx_arena *arena, const svx_exchange *plan, uint32_t *numbers,
                            int64_t **ids)
{
    SVX_TRY(svx_exchange_fill(plan, sizeof *numbers, numbers));
    return make_global(arena, plan, numbers + plan->owned, ids);
}

svx_status svx_exchange_name_ghosts(svx_arena *arena, svx_exchange *plan)
{
    if (!svx_exchange_is_spread(plan)) return SVX_OK;
    SVX_SCRATCH(scratch, plan->ctx);
    uint32_t *theirs = SVX_NEW(&scratch, uint32_t, plan->ghosts);
    SVX_TRY(svx_agree(plan->ctx, scratch.status));
    svx_exchange_packed(plan, sizeof *theirs, plan->sent_index, theirs);
    return make_global(arena, plan, theirs, &plan->ghost_ids);
}

static svx_status group_by_rank(svx_arena *arena, const int64_t *bounds, svx_by_rank *out)
{
    int64_t *on_backend = SVX_NEW(arena, int64_t, (size_t)arena->ctx->ranks + 1);
    SVX_TRY(arena->status);
    *out = (svx_by_rank){(size_t)arena->ctx->ranks, on_backend};
    svx_copy_async(arena->ctx, on_backend, bounds, (out->ranks + 1) * sizeof *bounds);
    return SVX_OK;
}

/* An owner knows which new items each neighbour needs: those that its older ghosts map to. So it
 * makes the new messages itself, and tells each older ghost its place in them. */
typedef struct messages {
    size_t stride;    /* a pair is its receiver times this, plus a new number */
    svx_id_set pairs; /* `place` follows the older plans' sent items */
    int64_t *bounds;  /* of each receiver's pairs, in host memory */
} messages;

static svx_status compose(svx_arena *arena, size_t count, const svx_renumbering *maps, messages *m)
{
    svx_context *ctx = arena->ctx;
    size_t sent = 0, ends = (size_t)ctx->ranks + 1;
    for (size_t k = 0; k < count; k++) sent += maps[k].plan->sent;
    int64_t *pairs = SVX_NEW(arena, int64_t, sent), *next = pairs;
    m->bounds = SVX_NEW_HOST(arena, int64_t, ends);
    SVX_TRY(arena->status);
    svx_by_rank groups;
    for (const svx_renumbering *map = maps; map < maps + count; next += map++->plan->sent) {
        SVX_TRY(group_by_rank(arena, map->plan->traffic->out.bounds, &groups));
        SVX_LAUNCH(ctx, pair_with_receivers, map->plan->sent, groups, map->plan->sent_index,
                   map->number, m->stride, next);
    }
    SVX_TRY(svx_id_set_on_backend(arena, sent, pairs, &m->pairs));

    for (size_t rank = 0; rank < ends; rank++) m->bounds[rank] = (int64_t)(rank * m->stride);
    SVX_TRY(group_by_rank(arena, m->bounds, &groups));
    SVX_LAUNCH(ctx, weigh_below, ends, m->pairs.count, (const uint64_t *)m->pairs.ids, NULL,
               (int64_t *)groups.bounds);
    SVX_LAUNCH(ctx, place_in_messages, sent, groups, m->pairs.place);
    return svx_copy(ctx, m->bounds, groups.bounds, ends * sizeof *m->bounds);
}

/* Turns the ghosts' places in messages into new numbers, and finds each sender's `bounds`. */
static svx_status place_ghosts(svx_arena *arena, size_t owned, size_t count,
                               const svx_renumbering *maps, int64_t **bounds)
{
    svx_context *ctx = arena->ctx;
    size_t ranks = (size_t)ctx->ranks;
    uint32_t *before = SVX_NEW_ZEROS(arena, uint32_t, ranks + 1), *on_host = NULL;
    svx_by_rank *groups = SVX_NEW_HOST(arena, svx_by_rank, count);
    *bounds = SVX_NEW_HOST(arena, int64_t, ranks + 1);
    SVX_TRY(arena->status);
    for (size_t k = 0; k < count; k++) {
        const svx_exchange *plan = maps[k].plan;
        SVX_TRY(group_by_rank(arena, plan->traffic->in.bounds, &groups[k]));
        SVX_LAUNCH(ctx, measure_messages, plan->ghosts, groups[k], maps[k].number + plan->owned,
                   before);
    }
    SVX_TRY(SVX_TWIN(ctx, svx_scan)->offsets_32(ctx, ranks, before, before, NULL));
    for (size_t k = 0; k < count; k++)
        SVX_LAUNCH(ctx, place_ghosts, maps[k].plan->ghosts, groups[k], owned, before,
                   maps[k].number + maps[k].plan->owned);
    SVX_TRY(SVX_DOWNLOAD(arena, before, ranks + 1, &on_host));
    for (size_t rank = 0; rank <= ranks; rank++) (*bounds)[rank] = on_host[rank];
    return SVX_OK;
}

svx_status svx_exchange_derive(svx_arena *arena, size_t owned, size_t count,
                               const svx_renumbering *maps, svx_exchange *out)
{
    svx_context *ctx = arena->ctx;
    *out = svx_exchange_whole(ctx, owned);
    if (!svx_exchange_is_spread(maps[0].plan)) return SVX_OK;

    SVX_SCRATCH(scratch, ctx);
    messages m = {.stride = owned + 1};
    SVX_TRY(compose(&scratch, count, maps, &m));
    SVX_TRY(svx_exchange_number(arena, out)); /* which agrees for the exchanges too */
    const uint32_t *places = m.pairs.place;
    for (const svx_renumbering *map = maps; map < maps + count; places += map++->plan->sent)
        svx_exchange_packed(map->plan, sizeof *places, places, map->number + map->plan->owned);

    int64_t *in = NULL;
    SVX_TRY(place_ghosts(&scratch, owned, count, maps, &in));
    SVX_TRY(svx_exchange_route(arena, in, m.bounds, sizeof(double), out));
    SVX_LAUNCH(ctx, drop_receivers, out->sent, m.pairs.ids, m.stride, out->sent_index);
    return SVX_OK;
}
