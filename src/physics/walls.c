/* The area of the walls between some of a grid's voxels and the rest of the sample. */
#include <string.h>

#include "kernels/physics/walls_kernels.h"
#include "src/containers/offsets.h"
#include "src/grid/windows.h"
#include "src/physics/sample.h"

static svx_status weigh_batch(svx_context *ctx, size_t words, const uint64_t *pores,
                              svx_weigh_walls_args args, svx_wall_weights *weights)
{
    SVX_SCRATCH(scratch, ctx);
    size_t count = 0;
    uint32_t *offsets = SVX_NEW(&scratch, uint32_t, words + 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, list_wall_voxels, words, args.windows, args.outside, pores, offsets, NULL);
    SVX_TRY(svx_counts_to_offsets(ctx, words, offsets, &count));
    if (count == 0) return SVX_OK;
    svx_wall_voxel *list = SVX_NEW(&scratch, svx_wall_voxel, count);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, list_wall_voxels, words, args.windows, args.outside, pores, offsets, list);
    args.list = list;
    SVX_TWIN(ctx, svx_weigh_walls)(ctx, count, args);
    svx_sums sums;
    SVX_TRY(svx_copy(ctx, &sums, args.sums, sizeof sums));
    for (int axis = 0; axis < 3; axis++) weights->across[axis] += sums.of[axis];
    return SVX_OK;
}

svx_status svx_walls_count(const svx_grid *grid, const double *diffusivity, double across[3])
{
    SVX_SCRATCH(scratch, grid->ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1);
    SVX_TRY(scratch.status);
    const uint8_t *phase = NULL;
    double *on_backend = NULL;
    if (diffusivity && grid->phases > 1) {
        SVX_TRY(svx_numbering_phases(&scratch, svx_topology_of(grid), &grid->voxels, &phase));
        SVX_TRY(SVX_UPLOAD(&scratch, diffusivity, grid->phases, &on_backend));
    }
    SVX_LAUNCH(grid->ctx, count_wall_faces, svx_grid_owned_words(grid), sums, grid->blocks,
               grid->voxels.view, phase, on_backend);
    SVX_TRY(svx_copy(grid->ctx, across, sums, sizeof *sums));
    return svx_all_reduce(grid->ctx, SVX_SUM, SVX_F64, 3, across);
}

svx_status svx_walls_weigh(const svx_grid *grid, const svx_units *units, svx_walls walls,
                           const uint64_t *pores, svx_wall_weights *weights)
{
    /* Voxel walls weigh 1 each, so their sum needs no windows. */
    bool only_counts = walls == SVX_WALLS_VOXEL && !grid->outside;
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) only_counts &= !weights->of_face[dir];
    if (only_counts && pores == grid->voxels.view.masks)
        return svx_walls_count(grid, NULL, weights->across);

    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t blocks = grid->halo.owned;
    svx_spread_blocks shown = {{blocks, 1, grid->blocks.keys, pores}, grid->splitters};
    svx_windows of_pores, of_outside;
    SVX_TRY(svx_windows_create(&scratch, grid, shown, &of_pores));
    if (grid->outside)
        SVX_TRY(svx_windows_create(&scratch, grid, grid->outside->blocks, &of_outside));
    svx_plane *near_steps = walls == SVX_WALLS_VOXEL
                                ? NULL
                                : SVX_NEW(&scratch, svx_plane, of_pores.batch * SVX_WINDOW_EDGE);
    svx_weigh_walls_args args = {SVX_NEW(&scratch, svx_sums, 1), .near_steps = near_steps,
                                 .voxels = grid->voxels.view};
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
        SVX_TRY(weigh_batch(ctx, count * SVX_BLOCK_WORDS, pores, args, weights));
    }
    return svx_all_reduce(ctx, SVX_SUM, SVX_F64, 3, weights->across);
}
