#include "src/physics/walls.h"

#include <string.h>

#include "kernels/diffusion/walls_kernels.h"
#include "src/grid/outside.h"
#include "src/grid/windows.h"

svx_status svx_walls_weigh(const svx_grid *grid, const svx_units *units, svx_walls walls,
                           const uint64_t *pores, svx_wall_weights *weights)
{
    svx_context *ctx = grid->ctx;
    SVX_REQUIRE(ctx, (unsigned)walls <= SVX_WALLS_VOXEL, "there is no kind of walls %d", walls);
    SVX_SCRATCH(scratch, ctx);
    size_t blocks = grid->halo.owned;
    svx_spread_blocks shown = {{blocks, 1, grid->blocks.keys, pores}, grid->cuts};
    svx_windows of_pores, of_outside;
    SVX_TRY(svx_windows_create(&scratch, grid, shown, &of_pores));
    if (grid->outside)
        SVX_TRY(svx_windows_create(&scratch, grid, grid->outside->blocks, &of_outside));
    svx_plane *near_steps = walls == SVX_WALLS_VOXEL
                                ? NULL
                                : SVX_NEW(&scratch, svx_plane, of_pores.batch * SVX_WINDOW_EDGE);
    svx_weigh_walls_args args = {SVX_NEW(&scratch, svx_sums, 1), .near_steps = near_steps,
                                 .pores = pores, .voxels = grid->voxels.view};
    SVX_TRY(scratch.status);
    for (int axis = 0; axis < 3; axis++) args.per_edge[axis] = sqrt(units->along[axis]);
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
        args.weights[dir] = weights->of_face[dir];
        if (args.weights[dir])
            svx_fill(ctx, args.weights[dir], 0, svx_grid_owned(grid) * sizeof(double));
    }

    memset(weights->across, 0, sizeof weights->across);
    for (size_t first = 0; first < blocks; first += of_pores.batch) {
        size_t count = svx_windows_count(&of_pores, first);
        args.windows = svx_windows_fill(&of_pores, first);
        if (grid->outside) args.outside = svx_windows_fill(&of_outside, first).planes;
        if (near_steps)
            SVX_LAUNCH(ctx, mark_steps, count * SVX_WINDOW_EDGE, args.windows.planes, args.outside,
                       near_steps);
        SVX_TWIN(ctx, svx_weigh_walls)(ctx, count * SVX_BLOCK_WORDS, args);
        svx_sums sums;
        SVX_TRY(svx_copy(ctx, &sums, args.sums, sizeof sums));
        for (int axis = 0; axis < 3; axis++) weights->across[axis] += sums.of[axis];
    }
    return svx_all_reduce(ctx, SVX_SUM, SVX_F64, 3, weights->across);
}
