/* What steady and transient diffusion share in giving a flux. */
#include "kernels/physics/flux.svx.h"
#include "src/physics/sample.h"
#include "src/physics/smooth.h"

svx_status svx_flux_check(const svx_grid *grid, svx_field *const flux[3],
                          const svx_field *concentration)
{
    const svx_field *fields[] = {flux[0], flux[1], flux[2], concentration};
    return svx_check_result_fields(grid, sizeof fields / sizeof fields[0], fields);
}

svx_status svx_flux_find(const svx_units *units, const svx_marking *marking, const double *smoothed,
                         svx_field *diffusivity, svx_field *concentration, int axis,
                         svx_field *flux)
{
    svx_grid *grid = flux->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_field *exact = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    svx_field *gains[3] = {0};
    /* Any bytes will do for gains that count for nothing. */
    gains[axis] = smoothed ? svx_field_scratch(&scratch, grid, SVX_U8, 0) : marking->marks;
    SVX_TRY(scratch.status);
    if (smoothed) SVX_TRY(svx_gains_load(grid, smoothed, gains));
    SVX_TRY(SVX_RUN(grid, find_flux, NULL, .diffusivity = diffusivity,
                    .concentration = concentration, .marks = marking->marks, .gain = gains[axis],
                    .flux = exact, .boundary = marking->boundary, .axis = axis,
                    .unit = units->rate * units->edge[axis],
                    .gain_unit = smoothed ? SVX_GAIN_UNIT : 0));
    svx_store_doubles(exact->values, flux);
    return SVX_OK;
}
