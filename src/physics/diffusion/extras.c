/* The fields and the profile of a steady solve. */
#include <math.h>

#include "src/physics/diffusion/diffusion.h"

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
    const double *smoothed = diffusion->walls == SVX_WALLS_SMOOTH ? diffusion->relative : NULL;
    for (int along = 0; along < 3; along++)
        if (flux[along])
            SVX_TRY(svx_flux_find(&diffusion->units, &marking, smoothed, diffusivity, concentration,
                                  along, flux[along]));
    return SVX_OK;
}

svx_status svx_diffusion_extras_write(svx_diffusion *diffusion, svx_axis axis, svx_field *solution,
                                      const svx_diffusion_extras *extras)
{
    svx_grid *grid = diffusion->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    double *concentration = svx_field_overwrite(solution);
    SVX_TRY(svx_fill_dead_ends(&diffusion->components, axis, masks, concentration));

    if (extras->profile) {
        SVX_TRY(svx_find_profile(&diffusion->memory, grid, axis, masks, concentration,
                                 &diffusion->profile));
        diffusion->result.profile = diffusion->profile;
        diffusion->result.layers = (size_t)grid->blocks.shape[axis];
    }
    if (extras->flux[SVX_Z] || extras->flux[SVX_Y] || extras->flux[SVX_X])
        SVX_TRY(find_flux(diffusion, axis, solution, extras->flux));
    if (extras->concentration) svx_store_doubles(concentration, extras->concentration);
    return svx_synchronize(grid->ctx);
}
