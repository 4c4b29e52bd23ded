/* The fields and the profile of a steady solve. */
#include <math.h>

#include "kernels/diffusion/diffusion_kernels.h"
#include "src/physics/diffusion.h"
#include "src/physics/flux.h"

static svx_field *any_flux(const svx_diffusion_extras *extras)
{
    svx_field *const *flux = extras->flux;
    return flux[SVX_Z] ? flux[SVX_Z] : flux[SVX_Y] ? flux[SVX_Y] : flux[SVX_X];
}

bool svx_diffusion_extras_wanted(const svx_diffusion_extras *extras)
{
    return extras->profile || extras->concentration || any_flux(extras);
}

svx_status svx_diffusion_extras_check(const svx_grid *grid, const svx_diffusion_extras *extras)
{
    SVX_TRY(svx_flux_check(grid, extras->flux, extras->concentration));
    return svx_require_same(grid->ctx, extras->profile, "the ranks ask for different extras");
}

/* Gives `value` to the clusters that touch all of `faces`, which it leaves in `masks`. */
static void paint(const svx_diffusion *diffusion, unsigned faces, double value, uint64_t *masks,
                  double *concentration)
{
    const svx_grid *grid = diffusion->grid;
    svx_components_select(&diffusion->components, faces, masks);
    SVX_LAUNCH(grid->ctx, paint_voxels, svx_grid_owned_words(grid), grid->voxels.view, masks, value,
               concentration);
}

static svx_status find_profile(svx_diffusion *diffusion, svx_axis axis, const uint64_t *percolating,
                               const double *concentration)
{
    const svx_grid *grid = diffusion->grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t layers = (size_t)grid->blocks.shape[axis];
    double area = svx_box_voxels(grid) / (double)layers, unit = 0x1p61 / area;
    svx_layer_tally *on_backend = SVX_NEW(&scratch, svx_layer_tally, layers), *tally = NULL;
    SVX_TRY(scratch.status);
    svx_fill(ctx, on_backend, 0, layers * sizeof *on_backend);
    SVX_LAUNCH(ctx, tally_layers, grid->halo.owned * SVX_BLOCK_EDGE, grid->blocks,
               grid->voxels.view, percolating, axis, concentration, unit, on_backend);
    SVX_TRY(SVX_DOWNLOAD(&scratch, on_backend, layers, &tally));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, layers * sizeof *tally / sizeof(int64_t), tally));

    svx_diffusion_layer *profile = SVX_NEW_HOST(&scratch, svx_diffusion_layer, layers);
    SVX_TRY(scratch.status);
    svx_arena_drop(&diffusion->memory, diffusion->profile);
    svx_arena_move(&scratch, &diffusion->memory, profile);
    for (size_t layer = 0; layer < layers; layer++) {
        double voxels = (double)tally[layer].percolating;
        double sum = (double)(int64_t)tally[layer].concentration / unit;
        profile[layer] = (svx_diffusion_layer){(double)tally[layer].voxels / area, voxels / area,
                                               voxels > 0 ? sum / voxels : NAN};
    }
    diffusion->result.profile = diffusion->profile = profile;
    diffusion->result.layers = layers;
    return SVX_OK;
}

static svx_status find_flux(const svx_diffusion *diffusion, svx_axis axis, svx_field *concentration,
                            svx_field *const flux[3])
{
    svx_grid *grid = concentration->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_face faces[3][2] = {0};
    faces[axis][0] = (svx_face){true, 1};
    faces[axis][1] = (svx_face){true, 0};
    svx_marking marking;
    svx_field *diffusivity = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(svx_marking_create(&scratch, grid, &diffusion->units, (const svx_face(*)[2])faces, NULL,
                               &marking));
    SVX_TRY(svx_load_phases(diffusion->relative, diffusivity));
    for (int along = 0; along < 3; along++)
        if (flux[along])
            SVX_TRY(svx_flux_find(&diffusion->units, &marking, diffusivity, concentration, along,
                                  flux[along]));
    return SVX_OK;
}

svx_status svx_diffusion_extras_give(svx_diffusion *diffusion, svx_axis axis, svx_system *solved,
                                     const svx_diffusion_extras *extras)
{
    svx_grid *grid = svx_diffusion_grid(diffusion);
    SVX_SCRATCH(scratch, grid->ctx);
    svx_multigrid_release(&solved->multigrid);
    svx_field *field = svx_field_scratch(&scratch, grid, SVX_F64, NAN);
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    double *concentration = svx_doubles_of(field);
    paint(diffusion, 1U << 2 * axis, 1, masks, concentration);
    paint(diffusion, 2U << 2 * axis, 0, masks, concentration);
    if (diffusion->result.unknowns > 0) svx_system_scatter(solved, 1, concentration);
    svx_system_release(solved);

    svx_components_select(&diffusion->components, 3U << 2 * axis, masks);
    if (extras->profile) SVX_TRY(find_profile(diffusion, axis, masks, concentration));
    if (any_flux(extras)) SVX_TRY(find_flux(diffusion, axis, field, extras->flux));
    if (extras->concentration) svx_store_doubles(concentration, extras->concentration);
    return svx_synchronize(grid->ctx);
}
