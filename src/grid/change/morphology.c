/* Dilation, erosion, and set operations between two grids. */
#include "kernels/grid/masks_kernels.h"
#include "src/grid/change/change.h"

static const svx_block_set no_blocks = {.planes = 1};

static svx_status check_neighbourhood(svx_context *ctx, svx_neighbourhood neighbourhood)
{
    SVX_REQUIRE(ctx, neighbourhood == SVX_STAR || neighbourhood == SVX_BOX,
                "the neighbourhood must be SVX_STAR or SVX_BOX, not %d", (int)neighbourhood);
    return svx_require_same(ctx, neighbourhood, "the ranks differ in the neighbourhood");
}

static svx_status dilate(svx_grid *grid, svx_neighbourhood neighbourhood)
{
    svx_context *ctx = grid->ctx;
    SVX_TRY(check_neighbourhood(ctx, neighbourhood));
    SVX_SCRATCH(scratch, ctx);
    SVX_ON_RETURN(svx_accumulator_release) svx_accumulator *strays = NULL;
    svx_reach reach = {.masks = grid->voxels.view.masks, .neighbourhood = neighbourhood};
    uint64_t *masks = NULL;
    bool escaped = false;
    svx_block_set more;
    SVX_TRY(SVX_UPLOAD(&scratch, reach.masks, svx_grid_owned_words(grid), &masks));
    SVX_TRY(svx_masks_reach(grid, reach, masks, &strays, &escaped));
    if (escaped) return svx_refuse_escape(ctx);
    SVX_TRY(svx_accumulator_sort(strays, &more));
    return svx_grid_reshape(grid, masks, more, INT64_MAX);
}

svx_status svx_grid_dilate(svx_grid *grid, svx_neighbourhood neighbourhood)
{
    return svx_agree(grid->ctx, dilate(grid, neighbourhood));
}

/* Ghost blocks keep only the voxels that touch ours. The others look absent, which is harmless
 * because they touch no owned voxel. */
static svx_status mark_exposed(const svx_grid *grid, svx_neighbourhood neighbourhood,
                               uint64_t *masks)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    const uint32_t *around = NULL;
    uint64_t *holes = SVX_NEW(&scratch, uint64_t, svx_grid_words(grid));
    SVX_TRY(scratch.status);
    if (neighbourhood == SVX_BOX)
        SVX_TRY(svx_grid_blocks_around(&scratch, grid, 0, grid->halo.owned, &around));
    SVX_LAUNCH(ctx, find_holes, svx_grid_words(grid), grid->blocks, svx_exchange_size(&grid->halo),
               grid->voxels.view.masks, holes);
    SVX_LAUNCH(ctx, mark_beside_holes, svx_grid_owned_words(grid), grid->blocks, around, holes,
               masks);
    return SVX_OK;
}

static svx_status erode(svx_grid *grid, svx_neighbourhood neighbourhood)
{
    SVX_TRY(check_neighbourhood(grid->ctx, neighbourhood));
    SVX_SCRATCH(scratch, grid->ctx);
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    SVX_TRY(mark_exposed(grid, neighbourhood, masks));
    svx_masks_choose(grid, true, masks);
    return svx_grid_reshape(grid, masks, no_blocks, INT64_MAX);
}

svx_status svx_grid_erode(svx_grid *grid, svx_neighbourhood neighbourhood)
{
    return svx_agree(grid->ctx, erode(grid, neighbourhood));
}

static svx_status check_alike(const svx_grid *grid, const svx_grid *other)
{
    SVX_REQUIRE(grid->ctx, other && other->ctx == grid->ctx,
                "the other grid is NULL, or belongs to another context");
    const svx_domain *ours = &grid->domain, *theirs = &other->domain;
    for (int axis = 0; axis < 3; axis++)
        SVX_REQUIRE(grid->ctx,
                    ours->shape[axis] == theirs->shape[axis] &&
                        ours->periodic[axis] == theirs->periodic[axis] &&
                        ours->spacing[axis] == theirs->spacing[axis],
                    "the two grids' domains differ along %c", "zyx"[axis]);
    return SVX_OK;
}

static svx_status unite(svx_grid *grid, const svx_grid *other)
{
    SVX_TRY(check_alike(grid, other));
    SVX_SCRATCH(scratch, grid->ctx);
    uint64_t *masks = NULL;
    SVX_TRY(SVX_UPLOAD(&scratch, grid->voxels.view.masks, svx_grid_owned_words(grid), &masks));
    return svx_grid_reshape(grid, masks, svx_grid_owned_blocks(other), INT64_MAX);
}

svx_status svx_grid_unite(svx_grid *grid, const svx_grid *other)
{
    return svx_agree(grid->ctx, unite(grid, other));
}

static svx_status filter(svx_grid *grid, const svx_grid *other, bool invert)
{
    SVX_TRY(check_alike(grid, other));
    SVX_SCRATCH(scratch, grid->ctx);
    size_t words = svx_grid_owned_words(grid);
    uint64_t *masks = SVX_NEW_ZEROS(&scratch, uint64_t, words);
    SVX_TRY(scratch.status);
    svx_block_set theirs;
    SVX_TRY(svx_block_set_send(&scratch, grid->splitters, svx_grid_owned_blocks(other), &theirs));
    SVX_TRY(svx_masks_overlay(grid, theirs, masks, NULL));
    svx_masks_choose(grid, invert, masks);
    return svx_grid_reshape(grid, masks, no_blocks, INT64_MAX);
}

svx_status svx_grid_intersect(svx_grid *grid, const svx_grid *other)
{
    return svx_agree(grid->ctx, filter(grid, other, false));
}

svx_status svx_grid_subtract(svx_grid *grid, const svx_grid *other)
{
    return svx_agree(grid->ctx, filter(grid, other, true));
}
