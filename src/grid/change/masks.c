/* Working out new masks for a rank's own blocks. */
#include <sparvox/scan.h>

#include "kernels/grid/masks_kernels.h"
#include "src/containers/offsets.h"
#include "src/grid/change/change.h"

svx_status svx_masks_overlay(const svx_grid *grid, svx_block_set blocks, uint64_t *masks,
                             double *elsewhere)
{
    SVX_SCRATCH(scratch, grid->ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(grid->ctx, overlay_blocks, blocks.count, sums, blocks.keys, blocks.records,
               grid->halo.owned, grid->blocks.keys, masks);
    return elsewhere ? svx_copy(grid->ctx, elsewhere, sums, sizeof *elsewhere) : SVX_OK;
}

void svx_masks_choose(const svx_grid *grid, bool invert, uint64_t *chosen)
{
    SVX_LAUNCH(grid->ctx, choose_voxels, svx_grid_owned_words(grid), grid->voxels.view.masks,
               invert, chosen);
}

svx_status svx_masks_reach(const svx_grid *grid, svx_reach reach, uint64_t *masks,
                           svx_accumulator **strays, bool *escaped)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t owned = grid->halo.owned, planes = owned * SVX_REACH_EDGE, count = 0;
    uint32_t *offsets = SVX_NEW(&scratch, uint32_t, planes + 1);
    uint32_t *flag = SVX_NEW_ZEROS(&scratch, uint32_t, 1), any_escaped = 0;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, land_reach, planes, reach, grid->blocks, owned, masks, offsets, flag, NULL,
               NULL);
    SVX_TRY(svx_counts_to_offsets(ctx, planes, offsets, &count));
    SVX_TRY(svx_copy(ctx, &any_escaped, flag, sizeof *flag));
    if (any_escaped) *escaped = true;
    if (count == 0) return SVX_OK;

    uint64_t *keys = SVX_NEW(&scratch, uint64_t, count);
    uint64_t *records = SVX_NEW_ZEROS(&scratch, uint64_t, count * SVX_BLOCK_WORDS);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, land_reach, planes, reach, grid->blocks, owned, masks, offsets, flag, keys,
               records);
    return svx_accumulator_add(ctx, strays, (svx_block_set){count, 1, keys, records});
}

svx_status svx_refuse_escape(svx_context *ctx)
{
    return svx_fail(ctx, SVX_ERR_LIMIT,
                    "a new voxel would lie past the end of an open axis, which runs from %d to %d",
                    -SVX_MAX_EDGE, SVX_MAX_EDGE - 1);
}

svx_status svx_masks_accumulate(const svx_grid *grid, const uint64_t *masks,
                                svx_accumulator **accumulator)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t owned = grid->halo.owned, count = 0;
    uint8_t *is_occupied = SVX_NEW(&scratch, uint8_t, owned);
    uint32_t *index = SVX_NEW(&scratch, uint32_t, owned);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, mark_occupied, owned, masks, is_occupied);
    SVX_TRY(svx_compact_indices(ctx, owned, is_occupied, index, &count));

    uint64_t *keys = SVX_NEW(&scratch, uint64_t, count);
    uint64_t *records = SVX_NEW(&scratch, uint64_t, count * SVX_BLOCK_WORDS);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, pick_blocks, count * SVX_BLOCK_WORDS, index, grid->blocks.keys, masks, keys,
               records);
    svx_block_set blocks = {count, 1, keys, records};
    SVX_TRY(svx_accumulator_add(ctx, accumulator, blocks));
    return svx_accumulator_sort(*accumulator, &blocks);
}
