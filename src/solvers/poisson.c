/* Poisson's equation as a network. Fixed voxels are left out of it: the links to them and to fixed
 * faces become leaks, and their values come back as supplies. */
#include <float.h>
#include <math.h>

#include "kernels/network/poisson.svx.h"
#include "src/solvers/floating.h"
#include "src/solvers/inputs.h"
#include "src/solvers/system.h"

/* A tolerance that the iteration reaches whatever its rounding; see refine. */
#define ROUGH 1e-3

struct svx_poisson {
    svx_arena memory, floating_memory;
    svx_grid *grid;
    uint64_t version; /* of the grid */
    svx_units units;
    svx_field *conductivity, *b; /* in those units */
    svx_marking marking;
    svx_floating floating;
    svx_system system;
};

static svx_status load_conductivity(svx_poisson *poisson, svx_quantity a, bool *varies)
{
    svx_grid *grid = poisson->grid;
    double least = 0, most = 0;
    poisson->conductivity = svx_field_scratch(&poisson->memory, grid, SVX_F64, 1);
    SVX_TRY(poisson->memory.status);
    SVX_TRY(svx_load_finite(a, "the coefficient a", poisson->conductivity, &least, &most));
    if (svx_grid_size(grid) == 0) least = most = 1;
    SVX_REQUIRE(grid->ctx, least > 0,
                "the coefficient a must be positive, but has the value %g; remove the voxels that "
                "do not conduct",
                least);
    SVX_TRY(svx_units_choose(grid, least, most, &poisson->units));
    *varies = least < most;
    return svx_load_quantity(a, "the coefficient a", most, poisson->conductivity);
}

/* The equation's `term`, b or f, in the network's units. Gives its range. */
static svx_status load_term(const svx_poisson *poisson, svx_quantity term, const char *what,
                            svx_field *to, double *least, double *most)
{
    SVX_TRY(svx_load_finite(term, what, to, least, most));
    return svx_load_quantity(term, what, poisson->units.rate, to);
}

static svx_status find_leak(svx_poisson *poisson, const svx_poisson_problem *problem,
                            svx_field *leak)
{
    svx_grid *grid = poisson->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_field *term = poisson->b = svx_field_scratch(&poisson->memory, grid, SVX_F64, 0);
    svx_field *ones = svx_field_scratch(&scratch, grid, SVX_F64, 1);
    SVX_TRY(poisson->memory.status);
    SVX_TRY(scratch.status);
    double least = 0, most = 0;
    SVX_TRY(svx_load_finite((svx_quantity){.field = problem->fixed}, "the mask of fixed voxels",
                            term, &least, &most));
    SVX_TRY(svx_marking_create(&poisson->memory, grid, &poisson->units, problem->faces, term,
                               &poisson->marking));
    SVX_TRY(load_term(poisson, problem->b, "the coefficient b", term, &least, &most));
    SVX_REQUIRE(grid->ctx, least >= 0,
                "the coefficient b may not be negative, but has the value %g", least);

    svx_boundary boundary = poisson->marking.boundary;
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) boundary.value[dir] = 1;
    /* A fixed voxel counts as leaking, so that a cluster of nothing else does not float. */
    SVX_TRY(SVX_RUN(grid, add_fixed_links, NULL, .conductivity = poisson->conductivity,
                    .term = term, .values = ones, .marks = poisson->marking.marks, .total = leak,
                    .boundary = boundary, .if_fixed = 1));
    if (least / poisson->units.rate >= SVX_LEAST_ANCHOR) return SVX_OK;
    return svx_floating_pin(&poisson->floating_memory, grid, svx_doubles_of(leak),
                            &poisson->floating);
}

static svx_status connect(svx_poisson *poisson, const svx_poisson_problem *problem)
{
    svx_grid *grid = poisson->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    bool varies = false;
    SVX_TRY(load_conductivity(poisson, problem->a, &varies));
    svx_field *leak = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    SVX_TRY(find_leak(poisson, problem, leak));
    svx_medium medium = {.units = poisson->units,
                         .of_voxel = varies ? poisson->conductivity->values : NULL,
                         .leak = leak->values};
    return svx_system_connect(&poisson->system, grid, poisson->marking.masks, &medium);
}

static svx_status prepare(svx_grid *grid, const svx_poisson_problem *problem, svx_poisson **out)
{
    svx_arena memory = svx_arena_on(grid->ctx);
    svx_poisson *poisson = *out = SVX_NEW_HOST(&memory, svx_poisson, 1);
    SVX_TRY(memory.status);
    *poisson = (svx_poisson){.memory = memory,
                             .floating_memory = svx_arena_on(grid->ctx),
                             .grid = grid,
                             .version = grid->version};
    SVX_TRY(connect(poisson, problem));
    SVX_TRY(svx_system_prepare(&poisson->system));
    return svx_synchronize(grid->ctx);
}

svx_status svx_poisson_create(svx_grid *grid, const svx_poisson_problem *problem, svx_poisson **out)
{
    svx_poisson *poisson = NULL;
    svx_status status = svx_agree(grid->ctx, prepare(grid, problem, &poisson));
    if (status != SVX_OK) svx_poisson_destroy(poisson);
    *out = status == SVX_OK ? poisson : NULL;
    return status;
}

void svx_poisson_destroy(svx_poisson *poisson)
{
    if (!poisson) return;
    svx_system_release(&poisson->system);
    svx_arena_release(&poisson->floating_memory);
    svx_arena_release(&poisson->memory);
}

/* Where f cancels within a region that is only weakly held, the iteration's own rounding is a
 * source that moves u by more than the tolerance. So what the equations still lack is found without
 * that rounding, and solved for. The two `spare` fields are spoilt. */
static svx_status refine(svx_poisson *poisson, svx_quantity f, double tolerance,
                         svx_field *const spare[2], svx_field *values, svx_minimum *minimum)
{
    svx_grid *grid = poisson->grid;
    svx_field *source = spare[0], *correction = spare[0], *defect = spare[1], *sum = spare[1];
    size_t voxels = svx_grid_owned(grid);
    int earlier = minimum->iterations;
    double size = 0;
    SVX_TRY(svx_peak_of(grid->ctx, voxels, values->values, &size));
    SVX_TRY(svx_load_quantity(f, "f", 1, source));
    SVX_TRY(SVX_RUN(grid, find_defects, NULL, .conductivity = poisson->conductivity,
                    .b = poisson->b, .f = source, .values = values, .marks = poisson->marking.marks,
                    .defect = defect, .boundary = poisson->marking.boundary,
                    .rate = poisson->units.rate));
    svx_fill(grid->ctx, svx_doubles_of(correction), 0, voxels * sizeof(double));
    SVX_TRY(svx_floating_correct(&poisson->floating, &poisson->system, svx_doubles_of(defect),
                                 tolerance, size, svx_doubles_of(correction), minimum));
    minimum->iterations += earlier;
    SVX_TRY(SVX_RUN(grid, add_correction, NULL, .values = values, .correction = correction,
                    .sum = sum));
    svx_copy_async(grid->ctx, svx_doubles_of(values), sum->values, voxels * sizeof(double));
    return SVX_OK;
}

/* Leaves the solution in `values`, and u as it was. */
static svx_status improve(svx_poisson *poisson, svx_quantity f, double tolerance,
                          const svx_field *u, svx_field *values, svx_minimum *minimum)
{
    svx_grid *grid = poisson->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_field *term = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    svx_field *supply = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    double least = 0, most = 0;
    SVX_TRY(load_term(poisson, f, "f", term, &least, &most));
    bool may_cancel = least < 0 && most > 0;
    SVX_TRY(svx_load_finite((svx_quantity){.field = u}, "the starting u", values, &least, &most));
    SVX_TRY(SVX_RUN(grid, add_fixed_links, NULL, .conductivity = poisson->conductivity,
                    .term = term, .values = values, .marks = poisson->marking.marks,
                    .total = supply, .boundary = poisson->marking.boundary, .if_fixed = 0));
    SVX_TRY(svx_floating_solve(&poisson->floating, &poisson->system, svx_doubles_of(supply),
                               may_cancel ? fmax(tolerance, ROUGH) : tolerance,
                               svx_doubles_of(values), minimum));
    if (!may_cancel) return SVX_OK;
    return refine(poisson, f, tolerance, (svx_field *[]){term, supply}, values, minimum);
}

static svx_status solve(svx_poisson *poisson, svx_quantity f, double tolerance, svx_field *u,
                        svx_poisson_result *result)
{
    svx_grid *grid = poisson->grid;
    svx_context *ctx = grid->ctx;
    SVX_TRY(svx_check_unchanged(grid, poisson->version));
    SVX_TRY(svx_check_tolerance(ctx, tolerance));
    SVX_TRY(svx_check_result_field(grid, u, "u"));
    SVX_SCRATCH(scratch, ctx);
    svx_field *values = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    svx_minimum minimum;
    double peak = 0;
    SVX_TRY(improve(poisson, f, tolerance, u, values, &minimum));
    SVX_TRY(svx_peak_of(ctx, grid->voxels.halo.owned, values->values, &peak));
    SVX_REQUIRE(ctx, peak <= (u->type == SVX_F32 ? FLT_MAX : DBL_MAX),
                "the solution reaches %g, which the field \"%s\" cannot hold", peak, u->name);
    svx_store_doubles(values->values, u);
    if (result) *result = (svx_poisson_result){minimum.last.errors.solution, minimum.iterations};
    return svx_synchronize(ctx);
}

svx_status svx_poisson_solve(svx_poisson *poisson, svx_quantity f, double tolerance, svx_field *u,
                             svx_poisson_result *result)
{
    return svx_agree(poisson->grid->ctx, solve(poisson, f, tolerance, u, result));
}
