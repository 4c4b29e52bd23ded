#include "src/physics/property.h"

#include <stdlib.h>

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
