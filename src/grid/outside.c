#include "src/grid/outside.h"

#include <math.h>

#include <sparvox/topology.h>

#include "kernels/grid/grid_kernels.h"

static svx_status count_layers(svx_arena *arena, const svx_grid *grid, int axis,
                               svx_outside *outside)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_block_set own = outside->blocks.own;
    size_t layers = (size_t)grid->domain.shape[axis];
    uint64_t *counts = SVX_NEW_ZEROS(&scratch, uint64_t, layers);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, count_in_layers, own.count * SVX_BLOCK_EDGE, own.keys, own.records, axis,
               counts);
    SVX_TRY(SVX_DOWNLOAD(arena, (int64_t *)counts, layers, &outside->in_layer[axis]));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, layers, outside->in_layer[axis]));

    double area = svx_box_voxels(grid) / (double)layers, least = area, most = 0;
    outside->voxels = 0;
    for (size_t layer = 0; layer < layers; layer++) {
        int64_t voxels = outside->in_layer[axis][layer];
        outside->voxels += voxels;
        least = fmin(least, area - (double)voxels);
        most = fmax(most, area - (double)voxels);
    }
    SVX_REQUIRE(ctx, most > 0, "every voxel is outside, so there is no sample");
    outside->evenness[axis] = least / most;
    return SVX_OK;
}

svx_status svx_outside_attach(svx_grid *grid, svx_block_set blocks)
{
    svx_context *ctx = grid->ctx;
    SVX_REQUIRE(ctx, svx_box_voxels(grid) > 0,
                "an outside needs a domain with a shape along every axis");
    SVX_SCRATCH(memory, ctx);
    svx_outside *outside = SVX_NEW_HOST(&memory, svx_outside, 1);
    SVX_TRY(memory.status);
    SVX_TRY(svx_blocks_spread(&memory, blocks, &outside->blocks));
    for (int axis = 0; axis < 3; axis++) SVX_TRY(count_layers(&memory, grid, axis, outside));

    if (grid->outside) svx_arena_release(&grid->outside->memory);
    outside->memory = svx_arena_keep(&memory);
    grid->outside = outside;
    grid->version++;
    return SVX_OK;
}

svx_status svx_grid_set_outside(svx_grid *grid, const svx_grid *outside)
{
    SVX_TRY(svx_grid_subtract(grid, outside));
    return svx_agree(grid->ctx, svx_outside_attach(grid, svx_grid_owned_blocks(outside)));
}

double svx_sample_layer(const svx_grid *grid, int axis, int64_t layer)
{
    double area = svx_box_voxels(grid) / (double)grid->domain.shape[axis];
    return area - (grid->outside ? (double)grid->outside->in_layer[axis][layer] : 0);
}

unsigned svx_grid_sample_axes(const svx_grid *grid)
{
    if (!grid->outside) return 7;
    const double *evenness = grid->outside->evenness;
    double best = fmax(fmax(evenness[0], evenness[1]), evenness[2]);
    double enough = fmax(fmin(best, SVX_EVEN_SHARE), SVX_LEAST_SHARE);
    unsigned axes = 0;
    for (int axis = 0; axis < 3; axis++) axes |= (unsigned)(evenness[axis] >= enough) << axis;
    return axes;
}
