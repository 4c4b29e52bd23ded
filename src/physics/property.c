#include "src/physics/property.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/collective.h"
#include "src/grid/grid.h"

static svx_status agree_on_memory(svx_context *ctx, const void *memory)
{
    return svx_agree(ctx, memory ? SVX_OK : svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory"));
}

svx_status svx_property_create(const svx_property *property, const svx_grid *grid,
                               const svx_property_problem *problem, svx_property_solver **out)
{
    svx_property_solver *solver = malloc(sizeof *solver);
    if (solver) *solver = (svx_property_solver){property, grid, .problem = *problem};
    if (solver && problem->walls == SVX_WALLS_DEFAULT) solver->problem.walls = SVX_WALLS_BOTH;
    svx_status status = agree_on_memory(grid->ctx, solver);
    if (status == SVX_OK) status = property->methods->create(solver);
    if (status != SVX_OK) svx_property_destroy(solver);
    *out = status == SVX_OK ? solver : NULL;
    return status;
}

svx_status svx_property_solve(svx_property_solver *solver, svx_axis axis, double tolerance,
                              const svx_property_extras *extras, const svx_property_result **out)
{
    const svx_property_extras none = {0};
    svx_status status =
        solver->property->methods->solve(solver, axis, tolerance, extras ? extras : &none);
    *out = status == SVX_OK ? &solver->result : NULL;
    return status;
}

void svx_property_set_smooth(svx_property_solver *solver, const svx_property_result *smooth,
                             double gap)
{
    svx_property_result *result = &solver->result;
    const svx_column *columns = solver->property->columns;
    for (size_t i = 0; columns[i].key; i++) {
        if (columns[i].traits & SVX_COLUMN_GAP) result->values[i] = smooth ? gap : NAN;
        if (!(columns[i].traits & SVX_COLUMN_SMOOTH)) continue;
        size_t twin = 0;
        while (strcmp(columns[twin].key, columns[i].key + strlen(SVX_SMOOTH_PREFIX)) != 0) twin++;
        result->values[i] = smooth ? smooth->values[twin] : NAN;
    }
    if (!smooth) return;
    result->smooth_setup_seconds = smooth->setup_seconds;
    result->smooth_solve_seconds = smooth->solve_seconds;
    memcpy(result->smooth_principal_values, smooth->principal_values,
           sizeof smooth->principal_values);
    memcpy(result->smooth_principal_axes, smooth->principal_axes, sizeof smooth->principal_axes);
}

svx_status svx_property_reserve_history(svx_property_solver *solver, int count)
{
    free(solver->history);
    solver->history = calloc((size_t)count + 1, sizeof *solver->history);
    solver->result.history = solver->history;
    solver->result.iterates = (size_t)count;
    return agree_on_memory(solver->grid->ctx, solver->history);
}

svx_status svx_property_assemble(const svx_property_solver *solver, svx_axis axis, svx_matrix **a,
                                 double **b)
{
    const svx_property *property = solver->property;
    *a = NULL;
    *b = NULL;
    SVX_REQUIRE(solver->grid->ctx, property->has_matrix, "%s has no matrix to export",
                property->name);
    return property->methods->assemble(solver->physics, axis, a, b);
}

void svx_property_destroy(svx_property_solver *solver)
{
    if (!solver) return;
    solver->property->methods->destroy(solver->physics);
    free(solver->history);
    free(solver->details);
    free(solver);
}
