/* The flux of a transient concentration, reacting surfaces included. */
#include "kernels/physics/transient/transient.svx.h"
#include "src/physics/sample.h"
#include "src/physics/transient/transient.h"

/* The concentration is in the first stage. */
static svx_status find_flux_along(svx_transient *transient, int axis, svx_field *flux)
{
    svx_grid *grid = transient->grid;
    const svx_units *units = &transient->units;
    svx_field *concentration = transient->stage[0];
    const double *smoothed = transient->walls == SVX_WALLS_SMOOTH ? transient->relative : NULL;
    if (!transient->reacts)
        return svx_flux_find(units, &transient->marking, smoothed, transient->diffusivity,
                             concentration, axis, flux);
    SVX_SCRATCH(scratch, grid->ctx);
    svx_field *sinks = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    svx_field *between_voxels = transient->source, *sum = transient->before;
    SVX_TRY(scratch.status);
    SVX_TRY(svx_transient_find_sinks(transient, axis, -1, sinks));
    SVX_TRY(svx_flux_find(units, &transient->marking, smoothed, transient->diffusivity,
                          concentration, axis, between_voxels));
    SVX_TRY(SVX_RUN(grid, add_flux_to_sinks, NULL, .flux = between_voxels, .sinks = sinks,
                    .concentration = concentration, .sum = sum,
                    .unit = units->rate * units->edge[axis]));
    svx_store_doubles(sum->values, flux);
    return SVX_OK;
}

static svx_status find_fluxes(svx_transient *transient, svx_field *concentration,
                              svx_field *const flux[3])
{
    SVX_TRY(svx_transient_load(transient, concentration, NULL));
    SVX_TRY(svx_flux_check(transient->grid, flux, concentration));
    for (int axis = 0; axis < 3; axis++)
        if (flux[axis]) SVX_TRY(find_flux_along(transient, axis, flux[axis]));
    return svx_synchronize(transient->grid->ctx);
}

svx_status svx_transient_flux(svx_transient *transient, svx_field *concentration,
                              svx_field *const flux[3])
{
    return svx_agree(transient->grid->ctx, find_fluxes(transient, concentration, flux));
}
