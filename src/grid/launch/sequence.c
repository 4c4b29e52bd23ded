#include "src/grid/launch/sequence.h"

#include <sparvox/detail/mix.h>

#include "core/types.h"
#include "mpi/totals.h"
#include "src/grid/launch/sweep.h"

/* An action, made ready. A swap has no slots. */
typedef struct stage {
    svx_action action;
    svx_sweep sweep;
    svx_tally *tallies;
    svx_transfer at_first, later;
} stage;

typedef struct sequence {
    svx_grid *grid;
    stage *begin, *end;
    int64_t first_step, steps;
    uint32_t *faults; /* per stage */
} sequence;

#define EACH_STAGE(at, s) for (stage *at = (s)->begin; at < (s)->end; at++)
#define EACH_SLOT(slot, at)                                                                        \
    for (svx_slot *slot = (at)->sweep.binding.slots;                                               \
         slot && slot < (at)->sweep.binding.slots + (at)->sweep.binding.count; slot++)

static bool is_wide(const stage *at)
{
    return at->action.kernel && svx_radius_of(at->action.kernel->reach) > 1;
}

static bool swaps(const stage *at, const svx_field *field)
{
    for (int side = 0; side < 2 && !at->action.kernel; side++)
        if (at->action.swapped[side] == field || at->action.swapped[side] == field->whole)
            return true;
    return false;
}

static bool changes(const stage *at, const svx_field *field)
{
    EACH_SLOT(slot, at) if (slot->field == field && svx_is_written(slot->role)) return true;
    return swaps(at, field);
}

/* Binds the stages, and adds what all ranks must have in common to `identity`. */
static svx_status bind(svx_arena *arena, const sequence *s, uint64_t *identity)
{
    EACH_STAGE(at, s)
    {
        svx_action action = at->action;
        if (!action.kernel) {
            SVX_TRY(svx_field_check_swap(action.swapped[0], action.swapped[1]));
            *identity = svx_field_identity(action.swapped[0], *identity) +
                        svx_field_identity(action.swapped[1], *identity);
            continue;
        }
        at->sweep = (svx_sweep){.grid = s->grid, .faults = s->faults + (at - s->begin)};
        at->tallies = action.totals ? SVX_NEW(arena, svx_tally, SVX_TALLIES) : NULL;
        SVX_TRY(svx_bind(arena, action.kernel, s->grid, action.given, &at->sweep.binding));
        at->at_first.slots = SVX_NEW_HOST(arena, const svx_slot *, at->sweep.binding.count);
        at->later.slots = SVX_NEW_HOST(arena, const svx_slot *, at->sweep.binding.count);
        SVX_TRY(arena->status);
        SVX_TRY(svx_links_require(s->grid, is_wide(at) ? SVX_SELF : action.kernel->reach));
        *identity = svx_hash_mix(*identity + at->sweep.binding.identity + !action.totals);
    }
    return SVX_OK;
}

/* Memory for inserts and removals is taken only once a kernel asks for one, and the kernel then
 * runs again. That will not do if it has read its own output, or others have. */
static bool can_run_again(const sequence *s)
{
    if (s->end - s->begin != 1 || s->steps != 1) return false;
    EACH_SLOT(slot, s->begin) if (slot->role == SVX_AS_INOUT) return false;
    return true;
}

static svx_status reserve_requests(svx_grid *grid)
{
    if (grid->requests) return SVX_OK;
    SVX_SCRATCH(memory, grid->ctx);
    svx_block_requests *requests = SVX_NEW_ZEROS(&memory, svx_block_requests, grid->halo.owned);
    SVX_TRY(memory.status);
    svx_arena_absorb(&grid->memory, &memory);
    grid->requests = requests;
    return SVX_OK;
}

/* A slot's bit among those that say whose ghosts are stale. Slots that share one only travel more
 * often than they must. */
static uint64_t bit_of(const sequence *s, const stage *at, const svx_slot *slot)
{
    return UINT64_C(1) << (7 * (at - s->begin) + (slot - at->sweep.binding.slots)) % 64;
}

static uint64_t find_stale(const sequence *s)
{
    uint64_t stale = 0;
    EACH_STAGE(at, s)
    EACH_SLOT(slot, at)
    if (slot->ghosts & ~slot->field->fresh_ghosts) stale |= bit_of(s, at, slot);
    return stale;
}

static svx_status enlarge_swapped(const sequence *s, size_t needed)
{
    EACH_STAGE(at, s)
    for (int side = 0; side < 2 && !at->action.kernel; side++)
        for (size_t k = 0; k < svx_field_parts(at->action.swapped[side]); k++) {
            svx_field *field = svx_field_part(at->action.swapped[side], k);
            if (field->capacity < needed) SVX_TRY(svx_field_enlarge(field, needed));
        }
    return SVX_OK;
}

/* The ghosts of a wide reach need room behind the values. Values cannot move while the user has a
 * view of them, while a solver holds them, or if they lie in another's arena. The kernel then reads
 * a copy. Local. */
static svx_status make_room(svx_arena *arena, const sequence *s, const stage *at)
{
    const svx_grid_links *links = at->sweep.links;
    size_t needed = links->first_ghost + links->halo.ghosts;
    SVX_TRY(enlarge_swapped(s, needed));
    EACH_SLOT(slot, at)
    {
        svx_field *field = slot->field;
        if (!slot->ghosts || field->capacity >= needed) continue;
        if (field->is_lent || field->is_held || !field->memory.newest)
            slot->copy =
                svx_arena_take(arena, SVX_MEMORY_BACKEND, needed, svx_type_bytes(field->type));
        else
            SVX_TRY(svx_field_enlarge(field, needed));
    }
    return arena->status;
}

/* Whether each step must send the slot's halo: something in the sequence spoils those ghosts, and
 * no earlier kernel of the step has brought them since. */
static bool travels_always(const sequence *s, const stage *at, const svx_slot *slot)
{
    for (const stage *earlier = at; !is_wide(at) && earlier-- > s->begin;) {
        if (changes(earlier, slot->field)) return true;
        EACH_SLOT(other, earlier)
        if (other->field == slot->field && !(slot->ghosts & ~other->ghosts)) return false;
    }
    EACH_STAGE(other, s)
    if (changes(other, slot->field) ||
        (is_wide(at) && is_wide(other) && other->sweep.links != at->sweep.links))
        return true;
    return false;
}

static svx_status find_route(const stage *at, svx_transfer *transfer)
{
    svx_ghost_set wanted[SVX_MAX_KERNEL_FIELDS];
    size_t width = 0;
    for (size_t k = 0; k < transfer->count; k++) {
        size_t bytes = svx_type_bytes(transfer->slots[k]->field->type);
        wanted[k] = transfer->slots[k]->ghosts;
        width = bytes > width ? bytes : width;
    }
    if (transfer->count == 0) return SVX_OK;
    return svx_route_for(at->sweep.grid, at->sweep.links, transfer->count, wanted, width,
                         &transfer->route);
}

static svx_status plan_transfers(const sequence *s, stage *at, uint64_t stale)
{
    EACH_SLOT(slot, at)
    {
        if (!slot->ghosts) continue;
        bool always = travels_always(s, at, slot);
        if (always || stale & bit_of(s, at, slot)) at->at_first.slots[at->at_first.count++] = slot;
        if (always) at->later.slots[at->later.count++] = slot;
    }
    SVX_TRY(find_route(at, &at->at_first));
    return s->steps > 1 ? find_route(at, &at->later) : SVX_OK;
}

/* Collective. It takes one agreement, unless it makes something new or a reach is wide. */
static svx_status prepare(svx_arena *arena, const sequence *s)
{
    svx_context *ctx = s->grid->ctx;
    uint64_t identity = svx_hash_mix((uint64_t)s->first_step) + (uint64_t)s->steps;
    SVX_TRY(bind(arena, s, &identity));
    if (!can_run_again(s)) SVX_TRY(reserve_requests(s->grid));
    uint64_t stale = find_stale(s);
    SVX_TRY(svx_require_same_with(ctx, (int64_t)identity,
                                  "all ranks must run the same kernel on the same fields, for the "
                                  "same steps, and all or none must ask for its totals",
                                  &stale));
    bool any_is_wide = false;
    EACH_STAGE(at, s)
    {
        if (!at->action.kernel) continue;
        SVX_TRY(svx_links_for(s->grid, at->action.kernel->reach, &at->sweep.links));
        if (is_wide(at)) SVX_TRY(make_room(arena, s, at));
        any_is_wide |= is_wide(at);
    }
    if (ctx->ranks == 1) return SVX_OK;
    if (any_is_wide) {
        stale = find_stale(s); /* making room loses ghosts */
        SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U64, 1, &stale));
    }
    EACH_STAGE(at, s) SVX_TRY(plan_transfers(s, at, stale));
    return SVX_OK;
}

static void take_steps(const sequence *s)
{
    for (int64_t k = 0; k < s->steps; k++) EACH_STAGE(at, s)
        {
            if (at->action.kernel)
                svx_sweep_run(&at->sweep, k == 0 ? at->at_first : at->later, s->first_step + k,
                              k + 1 == s->steps ? at->tallies : NULL);
            else
                svx_field_swap_checked(at->action.swapped[0], at->action.swapped[1]);
        }
}

static svx_status check_outcome(svx_context *ctx, const stage *at, uint32_t faults)
{
    const char *name = at->action.kernel->name;
    if (at->sweep.launch_error)
        return svx_fail(ctx, SVX_ERR_DEVICE, "rank %d could not launch the kernel %s: %s",
                        ctx->rank, name, at->sweep.launch_error);
    SVX_REQUIRE(ctx, !(faults & SVX_BAD_OFFSET),
                "the kernel %s uses an offset outside its neighbourhood, or reads an SVX_INOUT or "
                "SVX_STREAMED field at another voxel",
                name);
    SVX_REQUIRE(ctx, !(faults & SVX_BAD_SUM),
                "the kernel %s adds to a sum that is not one of 0 to %d", name, SVX_TALLY_SUMS - 1);
    return SVX_OK;
}

static svx_status finish(svx_arena *arena, const sequence *s)
{
    svx_context *ctx = s->grid->ctx;
    uint32_t *faults = NULL;
    SVX_TRY(SVX_DOWNLOAD(arena, s->faults, (size_t)(s->end - s->begin), &faults));
    EACH_STAGE(at, s)
    {
        if (!at->action.kernel) continue;
        if (faults[at - s->begin] == SVX_NEEDS_REQUESTS) {
            SVX_TRY(reserve_requests(s->grid));
            svx_sweep_run(&at->sweep, (svx_transfer){0}, s->first_step, at->tallies);
            SVX_TRY(svx_synchronize(ctx));
        }
        SVX_TRY(check_outcome(ctx, at, faults[at - s->begin]));
    }
    EACH_STAGE(at, s)
    {
        svx_tally *tallies = NULL;
        if (!at->tallies || s->steps == 0) continue;
        SVX_TRY(SVX_DOWNLOAD(arena, at->tallies, SVX_TALLIES, &tallies));
        SVX_TRY(svx_totals_collect(ctx, tallies, at->action.totals));
    }
    return SVX_OK;
}

static svx_status run(svx_grid *grid, size_t count, const svx_action *actions, int64_t first_step,
                      int64_t steps)
{
    SVX_SCRATCH(scratch, grid->ctx);
    stage *stages = SVX_NEW_HOST(&scratch, stage, count);
    uint32_t *faults = SVX_NEW_ZEROS(&scratch, uint32_t, count);
    SVX_TRY(scratch.status);
    for (size_t k = 0; k < count; k++) stages[k].action = actions[k];
    sequence s = {grid, stages, stages + count, first_step, steps, faults};
    SVX_TRY(prepare(&scratch, &s));
    take_steps(&s);
    return finish(&scratch, &s);
}

svx_status svx_sequence_run(svx_grid *grid, size_t count, const svx_action *actions,
                            int64_t first_step, int64_t steps)
{
    return svx_agree(grid->ctx, run(grid, count, actions, first_step, steps));
}
