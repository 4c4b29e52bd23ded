/* Carrying an exchange plan over to a new numbering of its items. */
#include <sparvox/detail/portable.h>

#include "mpi/exchange.h"
#include "mpi/ids.h"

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
        while (plan->ghost_ids[i] >= plan->firsts[owner + 1]) owner++;
        (*ids)[i] = theirs[i] == SVX_NONE ? -1 : firsts[owner] + theirs[i];
    }
    return SVX_OK;
}

/* Each of the `ids` that is not -1 takes the next of the `places` among the newer ghosts. */
static svx_status point_at_ghosts(svx_renumbering older, const int64_t *ids, uint32_t **places,
                                  const svx_exchange *newer)
{
    SVX_SCRATCH(scratch, newer->ctx);
    size_t count = older.plan->ghosts;
    uint32_t *number = SVX_NEW_HOST(&scratch, uint32_t, count);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < count; i++)
        number[i] = ids[i] < 0 ? SVX_NONE : (uint32_t)newer->owned + *(*places)++;
    return svx_copy(newer->ctx, older.number + older.plan->owned, number, count * sizeof *number);
}

svx_status svx_exchange_derive(svx_arena *arena, size_t owned, size_t count,
                               const svx_renumbering *older, svx_exchange *out)
{
    *out = svx_exchange_whole(arena->ctx, owned);
    if (!svx_exchange_is_spread(older[0].plan)) return SVX_OK;

    SVX_SCRATCH(scratch, arena->ctx);
    size_t ghosts = 0;
    for (size_t k = 0; k < count; k++) ghosts += older[k].plan->ghosts;
    int64_t *firsts = NULL, *wanted = SVX_NEW_HOST(&scratch, int64_t, ghosts);
    int64_t **ids = SVX_NEW_HOST(&scratch, int64_t *, count);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_number_globally(&scratch, owned, &firsts));

    ghosts = 0;
    for (size_t k = 0; k < count; k++) {
        SVX_TRY(svx_exchange_ids(&scratch, older[k].plan, firsts, older[k].number, &ids[k]));
        for (size_t i = 0; i < older[k].plan->ghosts; i++)
            if (ids[k][i] >= 0) wanted[ghosts++] = ids[k][i];
    }
    svx_id_set set;
    SVX_TRY(svx_id_set_create(&scratch, ghosts, wanted, &set));
    SVX_TRY(svx_exchange_create(arena, firsts, set.count, set.ids, sizeof(double), out));
    for (size_t k = 0; k < count; k++) SVX_TRY(point_at_ghosts(older[k], ids[k], &set.place, out));
    return SVX_OK;
}
