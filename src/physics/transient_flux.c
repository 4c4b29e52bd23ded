/* The flux of a transient concentration, reacting surfaces included. */
#include <math.h>

#include "src/physics/flux.h"
#include "src/physics/transient.h"

#define AS_GOOD_AS_INFINITE 1e100 /* of a relative diffusivity */

/* Along one axis, a solid of surface rate k acts as an empty voxel of diffusivity k h / 2. */
static svx_status load_with_sinks(const svx_transient *transient, int axis, svx_field *diffusivity)
{
    const svx_units *units = &transient->units;
    double of_phase[SVX_MAX_PHASES], unit = units->along[axis] * units->rate * units->edge[axis];
    for (size_t phase = 0; phase < transient->grid->phases; phase++)
        of_phase[phase] = transient->relative[phase] +
                          fmin(transient->surface_rate[phase] / (2 * unit), AS_GOOD_AS_INFINITE);
    return svx_load_phases(of_phase, diffusivity);
}

static svx_status find_fluxes(svx_transient *transient, svx_field *concentration,
                              svx_field *const flux[3])
{
    SVX_TRY(svx_transient_load(transient, concentration, NULL));
    SVX_TRY(svx_flux_check(transient->grid, flux, concentration));
    for (int axis = 0; axis < 3; axis++) {
        if (!flux[axis]) continue;
        SVX_TRY(load_with_sinks(transient, axis, transient->supply));
        SVX_TRY(svx_flux_find(&transient->units, &transient->marking, transient->supply,
                              transient->stage[0], axis, flux[axis]));
    }
    return svx_synchronize(transient->grid->ctx);
}

svx_status svx_transient_flux(svx_transient *transient, svx_field *concentration,
                              svx_field *const flux[3])
{
    return svx_agree(transient->grid->ctx, find_fluxes(transient, concentration, flux));
}
