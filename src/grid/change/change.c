#include "src/grid/change/change.h"

#include <inttypes.h>

#include "kernels/grid/field/carry.h"
#include "kernels/grid/field/field_kernels.h"
#include "kernels/grid/masks_kernels.h"
#include "src/grid/field/channel.h"

/* Fields of one width pass their arrays on: the first moves into a spare, the second into the
 * first's old array, and so on. So only one is held twice, and yet the move allocates nothing. */
typedef struct spare {
    void *values;
    size_t capacity;
} spare;

static bool is_width_used_later(const svx_field *field)
{
    const svx_field *later = field->next;
    while (later && svx_type_bytes(later->type) != svx_type_bytes(field->type)) later = later->next;
    return later != NULL;
}

/* `spares` are indexed by the bytes of a value. */
static svx_status reserve(svx_arena *arena, const svx_grid *grid, size_t needed, spare *spares)
{
    size_t capacity = needed + needed / 16; /* so that a growing grid seldom has to enlarge */
    for (svx_field *field = grid->fields; field; field = field->next)
        if (field->capacity < needed && is_width_used_later(field))
            SVX_TRY(svx_field_enlarge(field, capacity));
    for (const svx_field *field = grid->fields; field; field = field->next) {
        size_t bytes = svx_type_bytes(field->type);
        if (!spares[bytes].values)
            spares[bytes] =
                (spare){svx_arena_take(arena, SVX_MEMORY_BACKEND, capacity, bytes), capacity};
    }
    return arena->status;
}

/* Whatever is not named here belongs to the topology, and starts anew. */
static void swap_in(svx_grid *grid, svx_grid *draft)
{
    svx_grid old = *grid;
    *grid = *draft;
    grid->own_memory = old.own_memory;
    grid->outside = old.outside;
    grid->phases = old.phases;
    grid->phase = old.phase;
    grid->fields = old.fields;
    grid->arrays = old.arrays;
    grid->version = old.version + 1;
    grid->queue = old.queue;
    grid->most_inserts = old.most_inserts;
    grid->warned = old.warned;
    *draft = old;
}

svx_status svx_grid_replace(svx_grid *grid, svx_grid *draft, svx_move_fn *move, const void *how)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    const svx_exchange *halo = &draft->voxels.halo;
    spare spares[sizeof(double) + 1] = {{0}};
    svx_accumulator_release(&draft->store);
    for (const svx_field *field = grid->fields; field; field = field->next)
        SVX_REQUIRE(ctx, !field->is_held,
                    "the grid's voxels and their ranks cannot change while a solver works on it");
    SVX_TRY(svx_halo_require_idle(grid, NULL));
    SVX_TRY(svx_grid_queue_requests(grid));
    SVX_TRY(reserve(&scratch, grid, svx_exchange_size(halo) + 1, spares));
    SVX_TRY(svx_agree(ctx, svx_synchronize(ctx)));

    for (svx_field *field = grid->fields; field; field = field->next) {
        size_t bytes = svx_type_bytes(field->type);
        spare *to = &spares[bytes];
        size_t moved = field->is_scratch ? 0 : halo->owned;
        if (!field->is_scratch) move(how, field, to->values);
        SVX_LAUNCH(ctx, fill_values, svx_exchange_size(halo) + 1 - moved, field->type,
                   field->background, (char *)to->values + moved * bytes);
        svx_field_swap_values(field, &scratch, &to->values, &to->capacity);
        field->fresh_ghosts = 0;
    }
    swap_in(grid, draft);
    return svx_synchronize(ctx);
}

/* Moves what `more` adds to owned blocks into `masks`, and all of it into the draft's store. Counts
 * the voxels that all ranks gain and lose. */
static svx_status count_changes(const svx_grid *grid, svx_grid *draft, uint64_t *masks,
                                svx_block_set more, double changes[2])
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    double in_new_blocks = 0;
    SVX_TRY(svx_block_set_send(&scratch, grid->splitters, more, &more));
    SVX_TRY(svx_accumulator_add(ctx, &draft->store, more));
    SVX_TRY(svx_accumulator_sort(draft->store, &more));
    SVX_TRY(svx_masks_overlay(grid, more, masks, &in_new_blocks));

    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, compare_masks, svx_grid_owned_words(grid), sums, grid->voxels.view.masks,
               masks);
    SVX_TRY(svx_copy(ctx, changes, sums, 2 * sizeof *changes));
    changes[0] += in_new_blocks;
    return svx_all_reduce(ctx, SVX_SUM, SVX_F64, 2, changes);
}

static void carry_field(const void *how, const svx_field *field, void *to)
{
    svx_context *ctx = field->grid->ctx;
    SVX_TWIN(ctx, svx_carry_values)(ctx, how, svx_type_bytes(field->type), field->values, to);
}

svx_status svx_grid_reshape(svx_grid *grid, uint64_t *masks, svx_block_set more, int64_t most)
{
    svx_context *ctx = grid->ctx;
    SVX_ON_RETURN(svx_grid_release_topology) svx_grid draft = svx_grid_draft(grid);
    double changes[2];
    SVX_TRY(count_changes(grid, &draft, masks, more, changes));
    if (changes[0] > (double)most)
        return svx_fail(ctx, SVX_ERR_FULL,
                        "the commit would add %.0f voxels, but the grid's limit is %" PRId64,
                        changes[0], most);
    if (changes[0] + changes[1] == 0) return SVX_OK;

    SVX_TRY(SVX_DOWNLOAD(&draft.memory, grid->splitters, (size_t)ctx->ranks + 1, &draft.splitters));
    SVX_TRY(svx_masks_accumulate(grid, masks, &draft.store));
    SVX_TRY(svx_grid_link(&draft));

    SVX_SCRATCH(scratch, ctx);
    uint32_t *sources = SVX_NEW(&scratch, uint32_t, draft.halo.owned);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, match_blocks, draft.halo.owned, draft.blocks.keys, grid->blocks.keys,
               grid->halo.owned, (uint32_t)svx_exchange_size(&grid->halo), sources);
    svx_carry carry = {draft.halo.owned, sources, grid->voxels.view, draft.voxels.view,
                       (uint32_t)svx_exchange_size(&grid->voxels.halo)};
    return svx_grid_replace(grid, &draft, carry_field, &carry);
}
