#include "src/grid/launch/links.h"

#include <sparvox/scan.h>

#include "kernels/grid/links/links_kernels.h"
#include "src/containers/offsets.h"

static svx_status start_links(svx_arena *arena, const svx_grid *grid, svx_grid_links **out)
{
    const svx_exchange *halo = &grid->voxels.halo;
    size_t batches = svx_divide_up(halo->owned, SVX_BATCH_ROWS);
    if (svx_exchange_size(halo) > UINT32_MAX - SVX_BATCH_ROWS)
        return svx_fail(grid->ctx, SVX_ERR_LIMIT,
                        "rank %d holds too many voxels; use twice as many ranks", grid->ctx->rank);
    svx_grid_links *links = *out = SVX_NEW_HOST(arena, svx_grid_links, 1);
    uint32_t *words = SVX_NEW(arena, uint32_t, svx_divide_up(halo->owned, SVX_GROUP_ROWS));
    uint8_t *is_border = halo->ghosts ? SVX_NEW_ZEROS(arena, uint8_t, batches) : NULL;
    uint32_t *order = halo->ghosts ? SVX_NEW(arena, uint32_t, batches) : NULL;
    SVX_TRY(arena->status);
    SVX_LAUNCH(grid->ctx, find_group_words, svx_grid_owned_words(grid), grid->voxels.view.offsets,
               words);
    *links = (svx_grid_links){.view = {.rows = (uint32_t)halo->owned,
                                       .absent = (uint32_t)svx_exchange_size(halo),
                                       .words = words,
                                       .keys = grid->blocks.keys,
                                       .masks = grid->voxels.view.masks,
                                       .offsets = grid->voxels.view.offsets},
                              .reach = SVX_SELF,
                              .batches = batches,
                              .interior = batches,
                              .is_border = is_border,
                              .order = order};
    return SVX_OK;
}

static svx_status add_line(svx_arena *arena, svx_line_draft draft, bool is_face, svx_line *line)
{
    size_t groups = svx_divide_up(draft.links.rows, SVX_GROUP_ROWS), listed = 0;
    draft.codes = SVX_NEW(arena, uint16_t, groups * SVX_GROUP_ROWS);
    draft.counts = SVX_NEW(arena, uint32_t, groups + 1);
    SVX_TRY(arena->status);
    SVX_LAUNCH(arena->ctx, draft_line, groups, draft);
    SVX_TRY(svx_counts_to_offsets(arena->ctx, groups, draft.counts, &listed));
    uint32_t *far = SVX_NEW(arena, uint32_t, listed);
    SVX_TRY(arena->status);
    SVX_LAUNCH(arena->ctx, close_lists, groups, draft.counts, draft.listed, far);
    *line = (svx_line){draft.codes, draft.counts, far, NULL};
    if (!is_face || arena->ctx->backend != SVX_BACKEND_CPU) return SVX_OK;

    uint16_t *seekers = SVX_NEW(arena, uint16_t, listed);
    SVX_TRY(arena->status);
    SVX_LAUNCH(arena->ctx, name_seekers, groups, *line, seekers);
    line->seekers = seekers;
    return SVX_OK;
}

static svx_status add_lines(svx_arena *arena, const svx_grid *grid, svx_neighbourhood reach,
                            svx_grid_links *links)
{
    SVX_SCRATCH(scratch, grid->ctx);
    size_t groups = svx_divide_up(links->view.rows, SVX_GROUP_ROWS);
    svx_line_draft draft = {.links = links->view,
                            .blocks = grid->blocks,
                            .listed = SVX_NEW(&scratch, uint32_t, groups * SVX_LIST_CAPACITY),
                            .is_border = links->is_border};
    SVX_TRY(scratch.status);
    if (reach == SVX_BOX)
        SVX_TRY(svx_grid_blocks_around(&scratch, grid, 0, grid->halo.owned, &draft.around));
    for (int step = 1; step <= SVX_LINES; step++) {
        svx_line *line = &links->view.line[svx_line_of(step)];
        int axes = 0;
        for (int axis = 0; axis < 3; axis++) {
            draft.step[axis] = svx_around_step(SVX_LINES + step, axis);
            axes += draft.step[axis] != 0;
        }
        if (!line->codes && (axes == 1 || reach == SVX_BOX))
            SVX_TRY(add_line(arena, draft, axes == 1, line));
    }
    links->reach = reach;
    return SVX_OK;
}

static svx_status order_batches(svx_context *ctx, svx_grid_links *links)
{
    SVX_SCRATCH(scratch, ctx);
    size_t border = 0;
    uint8_t *is_interior = SVX_NEW(&scratch, uint8_t, links->batches);
    uint32_t *order = SVX_NEW(&scratch, uint32_t, links->batches);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, negate_flags, links->batches, links->is_border, is_interior);
    SVX_TRY(svx_compact_indices(ctx, links->batches, is_interior, order, &links->interior));
    SVX_TRY(svx_compact_indices(ctx, links->batches, links->is_border, order + links->interior,
                                &border));
    svx_copy_async(ctx, links->order, order, links->batches * sizeof *order);
    return SVX_OK;
}

/* The grid gets nothing until all has worked, so a failure leaves it as usable as it was. */
svx_status svx_links_require(svx_grid *grid, svx_neighbourhood reach)
{
    if (grid->links && grid->links->reach >= reach) return SVX_OK;
    SVX_SCRATCH(memory, grid->ctx);
    svx_grid_links *links = grid->links;
    if (!links) SVX_TRY(start_links(&memory, grid, &links));
    svx_grid_links wider = *links;
    if (reach != SVX_SELF) {
        SVX_TRY(add_lines(&memory, grid, reach, &wider));
        if (wider.order) SVX_TRY(order_batches(grid->ctx, &wider));
    }
    svx_arena_absorb(&grid->memory, &memory);
    *links = wider;
    grid->links = links;
    return SVX_OK;
}
