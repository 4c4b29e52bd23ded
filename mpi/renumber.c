/* Carrying an exchange plan over to a new numbering of its items. */
#include <sparvox/detail/portable.h>

#include "mpi/exchange.h"
#include "mpi/ids.h"

/* The owner of a ghost, found from that of an earlier one. */
static size_t next_owner(const svx_exchange *plan, size_t ghost, size_t owner)
{
    while (plan->ghost_ids[ghost] >= plan->firsts[owner + 1]) owner++;
    return owner;
}

svx_status svx_exchange_ids(svx_arena *arena, const svx_exchange *plan, const int64_t *firsts,
                            uint32_t *numbers, int64_t **ids)
{
    svx_context *ctx = plan->ctx;
    SVX_SCRATCH(scratch, ctx);
    uint32_t *theirs = SVX_NEW_HOST(&scratch, uint32_t, plan->ghosts);
    SVX_TRY(scratch.status);
    *ids = SVX_NEW_HOST(arena, int64_t, plan->ghosts);
    SVX_TRY(arena->status);
    SVX_TRY(svx_exchange_fill(plan, sizeof *numbers, numbers));
    SVX_TRY(svx_copy(ctx, theirs, numbers + plan->owned, plan->ghosts * sizeof *numbers));
    for (size_t i = 0, owner = 0; i < plan->ghosts; i++) {
        owner = next_owner(plan, i, owner);
        (*ids)[i] = theirs[i] == SVX_NONE ? -1 : firsts[owner] + theirs[i];
    }
    return SVX_OK;
}

/* An owner knows which new items each neighbour needs: those that its older ghosts map to. So it
 * makes the new messages itself, and answers each older ghost with this. */
typedef struct answer {
    uint32_t number; /* of the new item, or SVX_NONE */
    uint32_t place;  /* in the new message */
} answer;

typedef struct older_plan {
    svx_renumbering map;
    svx_parcels numbers; /* of the items that it sends */
    answer *given, *got;
} older_plan;

static svx_status begin_plan(svx_arena *arena, svx_renumbering map, older_plan *out)
{
    out->map = map;
    SVX_TRY(svx_exchange_outgoing(arena, map.plan, sizeof *map.number, map.number, &out->numbers));
    out->given = SVX_NEW_HOST(arena, answer, (size_t)out->numbers.firsts[arena->ctx->ranks]);
    out->got = SVX_NEW_HOST(arena, answer, map.plan->ghosts);
    return arena->status;
}

/* The distinct pairs of a receiver and a new number, with the receiver in the upper 32 bits. */
static svx_status list_pairs(svx_arena *arena, size_t count, const older_plan *older,
                             svx_id_set *out)
{
    int ranks = arena->ctx->ranks;
    size_t most = 0, listed = 0;
    for (size_t k = 0; k < count; k++) most += (size_t)older[k].numbers.firsts[ranks];
    int64_t *pairs = SVX_NEW_HOST(arena, int64_t, most);
    SVX_TRY(arena->status);
    for (const older_plan *plan = older; plan < older + count; plan++) {
        const uint32_t *number = plan->numbers.items;
        for (int64_t rank = 0, i = 0; rank < ranks; rank++)
            for (; i < plan->numbers.firsts[rank + 1]; i++)
                if (number[i] != SVX_NONE) pairs[listed++] = rank << 32 | number[i];
    }
    return svx_id_set_create(arena, listed, pairs, out);
}

/* `owed` gets the new numbers that go to each rank. */
static svx_status compose_answers(svx_arena *arena, size_t count, const older_plan *older,
                                  svx_parcels *owed)
{
    int ranks = arena->ctx->ranks;
    svx_id_set pairs;
    SVX_TRY(list_pairs(arena, count, older, &pairs));
    *owed = (svx_parcels){pairs.ids, sizeof *pairs.ids,
                          SVX_NEW_HOST(arena, int64_t, (size_t)ranks + 1)};
    SVX_TRY(arena->status);
    for (int64_t rank = 1; rank <= ranks; rank++)
        owed->firsts[rank] = (int64_t)svx_ids_below(pairs.count, pairs.ids, rank << 32);
    for (size_t i = 0; i < pairs.count; i++) pairs.ids[i] &= UINT32_MAX;

    for (const older_plan *plan = older; plan < older + count; plan++) {
        const uint32_t *number = plan->numbers.items;
        for (int64_t rank = 0, i = 0; rank < ranks; rank++)
            for (; i < plan->numbers.firsts[rank + 1]; i++) {
                plan->given[i].number = number[i];
                if (number[i] != SVX_NONE)
                    plan->given[i].place = *pairs.place++ - (uint32_t)owed->firsts[rank];
            }
    }
    return SVX_OK;
}

/* Rank r's items will be the new ghosts from (*bounds)[r] up to (*bounds)[r + 1]. */
static svx_status count_ghosts(svx_arena *arena, size_t count, const older_plan *older,
                               size_t **bounds)
{
    size_t ranks = (size_t)arena->ctx->ranks, *ends = SVX_NEW_HOST(arena, size_t, ranks + 1);
    SVX_TRY(arena->status);
    for (const older_plan *plan = older; plan < older + count; plan++)
        for (size_t i = 0, owner = 0; i < plan->map.plan->ghosts; i++) {
            owner = next_owner(plan->map.plan, i, owner);
            answer got = plan->got[i];
            if (got.number != SVX_NONE && got.place >= ends[owner + 1])
                ends[owner + 1] = (size_t)got.place + 1;
        }
    for (size_t rank = 0; rank < ranks; rank++) ends[rank + 1] += ends[rank];
    *bounds = ends;
    return SVX_OK;
}

/* Fills the ghosts' part of the plan's map, and the `ids` of the new ghosts that it reaches. */
static svx_status point_at_ghosts(const older_plan *older, const int64_t *firsts,
                                  const size_t *bounds, int64_t *ids)
{
    const svx_exchange *plan = older->map.plan;
    SVX_SCRATCH(scratch, plan->ctx);
    size_t owned = (size_t)(firsts[plan->ctx->rank + 1] - firsts[plan->ctx->rank]);
    uint32_t *number = SVX_NEW_HOST(&scratch, uint32_t, plan->ghosts);
    SVX_TRY(scratch.status);
    for (size_t i = 0, owner = 0; i < plan->ghosts; i++) {
        owner = next_owner(plan, i, owner);
        answer got = older->got[i];
        size_t ghost = bounds[owner] + got.place;
        number[i] = got.number == SVX_NONE ? SVX_NONE : (uint32_t)(owned + ghost);
        if (got.number != SVX_NONE) ids[ghost] = firsts[owner] + got.number;
    }
    return svx_copy(plan->ctx, older->map.number + plan->owned, number,
                    plan->ghosts * sizeof *number);
}

svx_status svx_exchange_derive(svx_arena *arena, size_t owned, size_t count,
                               const svx_renumbering *maps, svx_exchange *out)
{
    svx_context *ctx = arena->ctx;
    *out = svx_exchange_whole(ctx, owned);
    if (!svx_exchange_is_spread(maps[0].plan)) return SVX_OK;

    SVX_SCRATCH(scratch, ctx);
    older_plan *older = SVX_NEW_HOST(&scratch, older_plan, count);
    SVX_TRY(scratch.status);
    for (size_t k = 0; k < count; k++) SVX_TRY(begin_plan(&scratch, maps[k], &older[k]));
    svx_parcels owed;
    SVX_TRY(compose_answers(&scratch, count, older, &owed));

    int64_t *firsts = NULL, *owed_ids = owed.items;
    SVX_TRY(svx_number_globally(&scratch, owned, &firsts)); /* which agrees for the exchanges too */
    for (size_t k = 0; k < count; k++)
        svx_exchange_on_host(maps[k].plan, sizeof(answer), older[k].given, older[k].got);

    size_t *bounds = NULL;
    SVX_TRY(count_ghosts(&scratch, count, older, &bounds));
    int64_t *ids = SVX_NEW_HOST(&scratch, int64_t, bounds[ctx->ranks]);
    SVX_TRY(scratch.status);
    for (size_t k = 0; k < count; k++) SVX_TRY(point_at_ghosts(&older[k], firsts, bounds, ids));
    for (int64_t i = 0; i < owed.firsts[ctx->ranks]; i++) owed_ids[i] += firsts[ctx->rank];
    return svx_exchange_assemble(arena, firsts, bounds[ctx->ranks], ids, owed, sizeof(double), out);
}
