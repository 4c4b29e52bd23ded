/* Applying a grid's queued inserts and removals. */
#include "kernels/grid/masks_kernels.h"
#include "src/grid/change/change.h"

static svx_status apply_removals(const svx_grid *grid, uint64_t *masks)
{
    SVX_SCRATCH(scratch, grid->ctx);
    size_t words = svx_grid_owned_words(grid);
    if (grid->requests)
        SVX_LAUNCH(grid->ctx, take_removals, words, grid->requests, masks);
    else
        svx_fill(grid->ctx, masks, 0, words * sizeof *masks);
    svx_block_set removals;
    SVX_TRY(svx_accumulator_sort(grid->queue.removals, &removals));
    SVX_TRY(svx_block_set_send(&scratch, grid->splitters, removals, &removals));
    SVX_TRY(svx_masks_overlay(grid, removals, masks, NULL));
    svx_masks_choose(grid, true, masks);
    return SVX_OK;
}

static svx_status commit(svx_grid *grid)
{
    svx_context *ctx = grid->ctx;
    svx_change_queue *queue = &grid->queue;
    svx_point_list in = queue->to_insert, out = queue->to_remove;
    SVX_TRY(svx_accumulator_add_points(ctx, &queue->inserts, &grid->domain, in.count, in.points));
    SVX_TRY(
        svx_accumulator_add_points(ctx, &queue->removals, &grid->domain, out.count, out.points));
    uint8_t any = grid->requests || queue->inserts || queue->removals;
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_U8, 1, &any));
    if (!any) return SVX_OK;

    SVX_SCRATCH(scratch, ctx);
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    SVX_TRY(apply_removals(grid, masks));
    if (grid->requests) SVX_TRY(svx_grid_mark_inserts(grid, masks));
    if (queue->escaped) return svx_refuse_escape(ctx);
    svx_grid_drop_requests(grid);
    svx_block_set inserts;
    SVX_TRY(svx_accumulator_sort(queue->inserts, &inserts));
    return svx_grid_reshape(grid, masks, inserts, grid->most_inserts);
}

svx_status svx_grid_commit(svx_grid *grid)
{
    svx_status status = svx_agree(grid->ctx, commit(grid));
    svx_grid_empty_queue(grid);
    return status;
}
