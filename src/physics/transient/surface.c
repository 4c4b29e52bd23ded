/* Reacting surfaces are Robin conditions, which add to a voxel's diagonal shift. */
#include "kernels/physics/transient/transient.svx.h"
#include "src/physics/sample.h"
#include "src/physics/transient/transient.h"

svx_status svx_transient_find_sinks(svx_transient *transient, int axis, double of_low,
                                    svx_field *sinks)
{
    svx_grid *grid = transient->grid;
    const svx_units *units = &transient->units;
    svx_field *surface_rate = transient->source, *low = transient->before;
    svx_field *high = transient->stage[1];
    svx_wall_weights weights = {0};
    weights.of_face[(size_t)2 * axis] = svx_field_overwrite(low);
    weights.of_face[(size_t)2 * axis + 1] = svx_field_overwrite(high);
    SVX_TRY(svx_walls_weigh(grid, units, transient->walls, transient->marking.masks, &weights));
    SVX_TRY(svx_load_phases(transient->surface_rate, surface_rate));
    return SVX_RUN(grid, find_sinks, NULL, .diffusivity = transient->diffusivity,
                   .surface_rate = surface_rate, .low_weight = low, .high_weight = high,
                   .sinks = sinks, .axis = axis, .along = units->along[axis],
                   .speed_of_one = units->rate * units->edge[axis], .of_low = of_low);
}

svx_status svx_transient_find_reaction(svx_transient *transient)
{
    svx_grid *grid = transient->grid;
    svx_field *sinks = transient->stage[0], *sum = transient->source;
    for (int axis = 0; axis < 3; axis++) {
        svx_totals totals;
        SVX_TRY(svx_transient_find_sinks(transient, axis, 1, sinks));
        SVX_TRY(SVX_RUN(grid, add_sinks, &totals, .earlier = transient->reaction, .sinks = sinks,
                        .sum = sum));
        svx_copy_async(grid->ctx, svx_field_overwrite(transient->reaction), sum->values,
                       svx_grid_owned(grid) * sizeof(double));
        transient->reacts = totals.sum[0] > 0;
    }
    return SVX_OK;
}
