#include "src/physics/flux.h"

#include "kernels/diffusion/flux.svx.h"
#include "mpi/collective.h"

svx_status svx_flux_check(const svx_grid *grid, svx_field *const flux[3],
                          const svx_field *concentration)
{
    const svx_field *fields[] = {flux[0], flux[1], flux[2], concentration};
    int64_t asked = 0;
    for (size_t k = 0; k < sizeof fields / sizeof fields[0]; k++) {
        asked = 2 * asked + (fields[k] != NULL);
        if (!fields[k]) continue;
        SVX_TRY(svx_check_result_field(grid, fields[k], k < 3 ? "a flux" : "the concentration"));
        for (size_t earlier = 0; earlier < k; earlier++)
            SVX_REQUIRE(grid->ctx, fields[earlier] != fields[k],
                        "the field \"%s\" is given for two results", fields[k]->name);
    }
    return svx_require_same(grid->ctx, asked, "the ranks ask for different fields");
}

svx_status svx_flux_find(const svx_units *units, const svx_marking *marking, svx_field *diffusivity,
                         svx_field *concentration, int axis, svx_field *flux)
{
    svx_grid *grid = flux->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_field *exact = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    SVX_TRY(SVX_RUN(grid, find_flux, NULL, .diffusivity = diffusivity,
                    .concentration = concentration, .marks = marking->marks, .flux = exact,
                    .boundary = marking->boundary, .axis = axis,
                    .unit = units->rate * units->edge[axis]));
    svx_store_doubles(exact->values, flux);
    return SVX_OK;
}
