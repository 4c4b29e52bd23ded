#include "src/solvers/poisson/equation.h"

#include <math.h>

#include "kernels/solvers/network/poisson.svx.h"

static svx_status load_conductivity(svx_equation *equation, svx_quantity a, bool *varies)
{
    svx_grid *grid = equation->grid;
    double least = 0, most = 0;
    equation->conductivity = svx_field_scratch(&equation->memory, grid, SVX_F64, 1);
    SVX_TRY(equation->memory.status);
    SVX_TRY(svx_load_finite(a, "the coefficient a", equation->conductivity, &least, &most));
    if (svx_grid_size(grid) == 0) least = most = 1;
    SVX_REQUIRE(grid->ctx, least > 0,
                "the coefficient a must be positive, but has the value %g; remove the voxels that "
                "do not conduct",
                least);
    SVX_TRY(svx_units_choose(grid, least, most, &equation->units));
    const double *along = equation->units.along;
    equation->least_conductance = least / most * fmin(fmin(along[0], along[1]), along[2]);
    *varies = least < most;
    return svx_load_quantity(a, "the coefficient a", most, equation->conductivity);
}

svx_status svx_equation_load_term(const svx_equation *equation, svx_quantity term, const char *what,
                                  svx_field *to, double *least, double *most)
{
    SVX_TRY(svx_load_finite(term, what, to, least, most));
    return svx_load_quantity(term, what, equation->units.rate, to);
}

static svx_status find_shift(svx_equation *equation, const svx_poisson_problem *problem,
                             svx_field *shift)
{
    svx_grid *grid = equation->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_field *term = equation->b = svx_field_scratch(&equation->memory, grid, SVX_F64, 0);
    svx_field *ones = svx_field_scratch(&scratch, grid, SVX_F64, 1);
    SVX_TRY(equation->memory.status);
    SVX_TRY(scratch.status);
    double least = 0, most = 0;
    SVX_TRY(svx_load_finite((svx_quantity){.field = problem->fixed}, "the mask of fixed voxels",
                            term, &least, &most));
    SVX_TRY(svx_marking_create(&equation->memory, grid, &equation->units, problem->faces, term,
                               &equation->marking));
    SVX_TRY(svx_equation_load_term(equation, problem->b, "the coefficient b", term, &least, &most));
    SVX_REQUIRE(grid->ctx, least >= 0,
                "the coefficient b may not be negative, but has the value %g", least);

    svx_boundary boundary = equation->marking.boundary;
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) boundary.value[dir] = 1;
    /* A fixed voxel gets a shift, so that a cluster of only such voxels is not singular. */
    SVX_TRY(SVX_RUN(grid, add_dirichlet_terms, NULL, .conductivity = equation->conductivity,
                    .term = term, .values = ones, .marks = equation->marking.marks, .total = shift,
                    .boundary = boundary, .if_fixed = 1));
    if (least / equation->units.rate >= SVX_LEAST_SHIFT) return SVX_OK;
    return svx_null_space_pin(&equation->null_space_memory, grid, svx_field_overwrite(shift),
                              &equation->null_space);
}

svx_status svx_equation_connect(svx_equation *equation, svx_grid *grid,
                                const svx_poisson_problem *problem, svx_system *system)
{
    *equation = (svx_equation){svx_arena_on(grid->ctx), svx_arena_on(grid->ctx), .grid = grid};
    SVX_SCRATCH(scratch, grid->ctx);
    bool varies = false;
    SVX_TRY(load_conductivity(equation, problem->a, &varies));
    svx_field *shift = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    SVX_TRY(find_shift(equation, problem, shift));
    svx_medium medium = {.units = equation->units, .shift = shift->values};
    for (int dir = 0; varies && dir < SVX_DIRECTIONS; dir++)
        medium.of_face[dir] = equation->conductivity->values;
    return svx_system_connect(system, grid, equation->marking.masks, &medium);
}

void svx_equation_release(svx_equation *equation)
{
    svx_arena_release(&equation->null_space_memory);
    svx_arena_release(&equation->memory);
}
