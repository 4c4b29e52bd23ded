#include "src/physics/sample.h"

#include <math.h>

#include "kernels/physics/sample_kernels.h"

svx_status svx_check_cross_section(const svx_grid *grid, int axis)
{
    unsigned axes = svx_grid_sample_axes(grid);
    if (axes >> axis & 1) return SVX_OK;
    char advice[] = "use the axis ?";
    advice[sizeof advice - 2] = "zyx"[axes & 1 ? SVX_Z : axes & 2 ? SVX_Y : SVX_X];
    return svx_fail(grid->ctx, SVX_ERR_ARGUMENT,
                    "along %c the sample does not keep its cross-section from face to face: what "
                    "is outside it leaves one layer with %.0f%% of another's voxels; %s, or crop "
                    "the image to where it does",
                    "zyx"[axis], 100 * grid -> outside -> evenness[axis],
                    axes ? advice : "turn it to lie along an axis");
}

svx_status svx_check_axis(const svx_grid *grid, uint64_t version, svx_axis axis)
{
    SVX_TRY(svx_check_unchanged(grid, version));
    SVX_REQUIRE(grid->ctx, (unsigned)axis <= SVX_X, "there is no axis %d", axis);
    SVX_REQUIRE(grid->ctx, !grid->domain.periodic[axis],
                "the axis %c is periodic, so it has no faces to solve between", "zyx"[axis]);
    SVX_TRY(svx_check_cross_section(grid, axis));
    return svx_require_same(grid->ctx, axis, "the ranks differ in the axis");
}

svx_status svx_count_own_voxels(const svx_grid *grid, const uint64_t *masks, const double *weights,
                                svx_sums *total)
{
    SVX_SCRATCH(scratch, grid->ctx);
    double *on_backend = NULL;
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1);
    SVX_TRY(scratch.status);
    if (weights) SVX_TRY(SVX_UPLOAD(&scratch, weights, grid->phases, &on_backend));
    SVX_LAUNCH(grid->ctx, weigh_voxels, svx_grid_owned_words(grid), sums, grid->voxels.view, masks,
               grid->phase, on_backend);
    return svx_copy(grid->ctx, total, sums, sizeof *total);
}

svx_status svx_count_voxels_in(const svx_grid *grid, const uint64_t *masks, const double *weights,
                               svx_sums *total)
{
    SVX_TRY(svx_count_own_voxels(grid, masks, weights, total));
    return svx_all_reduce(grid->ctx, SVX_SUM, SVX_F64, 3, total->of);
}

svx_status svx_fill_dead_ends(const svx_components *components, svx_axis axis, uint64_t *masks,
                              double *values)
{
    const svx_grid *grid = components->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    uint64_t *touching = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    svx_components_select(components, 3U << 2 * axis, masks);
    for (unsigned end = 0; end < 2; end++) {
        svx_components_select(components, 1U << (2 * axis + end), touching);
        SVX_LAUNCH(grid->ctx, set_voxel_values, svx_grid_owned_words(grid), grid->voxels.view,
                   touching, masks, 1 - end, values);
    }
    return SVX_OK;
}

svx_status svx_find_profile(svx_arena *arena, const svx_grid *grid, svx_axis axis,
                            const uint64_t *masks, const double *values, svx_layer **profile)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t layers = (size_t)grid->blocks.shape[axis];
    double unit = 0x1p61 / (svx_box_voxels(grid) / (double)layers);
    svx_layer_tally *on_backend = SVX_NEW_ZEROS(&scratch, svx_layer_tally, layers), *tally = NULL;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, tally_layers, grid->halo.owned * SVX_BLOCK_EDGE, grid->blocks,
               grid->voxels.view, masks, axis, values, unit, on_backend);
    SVX_TRY(SVX_DOWNLOAD(&scratch, on_backend, layers, &tally));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, layers * sizeof *tally / sizeof(int64_t), tally));

    svx_layer *found = SVX_NEW_HOST(&scratch, svx_layer, layers);
    SVX_TRY(scratch.status);
    svx_arena_drop(arena, *profile);
    svx_arena_move(&scratch, arena, found);
    for (size_t layer = 0; layer < layers; layer++) {
        double voxels = (double)tally[layer].percolating;
        double area = svx_sample_layer(grid, axis, (int64_t)layer);
        double sum = (double)(int64_t)tally[layer].concentration / unit;
        found[layer] = (svx_layer){(double)tally[layer].voxels / area, voxels / area,
                                   voxels > 0 ? sum / voxels : NAN};
    }
    *profile = found;
    return SVX_OK;
}
