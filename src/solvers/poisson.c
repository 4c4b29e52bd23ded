/* Poisson's equation as a network. Fixed voxels and faces are eliminated: the conductances to them
 * join the diagonal shift, and their values join the source. */
#include <float.h>
#include <math.h>

#include "kernels/solvers/krylov/krylov_kernels.h"
#include "kernels/solvers/network/poisson.svx.h"
#include "src/solvers/inputs.h"
#include "src/solvers/network/null_space.h"
#include "src/solvers/network/system.h"

/* The tolerance of the solve before iterative refinement. Rounding never keeps CG from it. */
#define ROUGH_TOLERANCE 1e-3

/* The rounding error of f depends on the numbers that the user computed it from. We assume that
 * they are at least near 1, and not far above the largest f so far. */
#define NOISE_OF_ONE 1e-13
#define NOISE_OF_DOUBLES 1e-11
#define NOISE_OF_FLOATS 1e-6

struct svx_poisson {
    svx_arena memory, null_space_memory;
    svx_grid *grid;
    uint64_t version; /* of the grid */
    svx_units units;
    svx_field *conductivity, *b; /* in those units */
    svx_marking marking;
    svx_null_space null_space;
    svx_system system;
    double least_conductance;
    double inverse_norm; /* of A, in the max norm; 0 until it is needed */
    double largest_f;    /* over all solves; affects what is refused, but no answer */
};

/* One solve's arguments and work space. All fields hold doubles. */
typedef struct task {
    double tolerance;
    svx_field *f; /* in the user's units */
    svx_field *values, *spare[2];
} task;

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
    const double *along = poisson->units.along;
    poisson->least_conductance = least / most * fmin(fmin(along[0], along[1]), along[2]);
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

static svx_status find_shift(svx_poisson *poisson, const svx_poisson_problem *problem,
                             svx_field *shift)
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
    /* A fixed voxel gets a shift, so that a cluster of only such voxels is not singular. */
    SVX_TRY(SVX_RUN(grid, add_dirichlet_terms, NULL, .conductivity = poisson->conductivity,
                    .term = term, .values = ones, .marks = poisson->marking.marks, .total = shift,
                    .boundary = boundary, .if_fixed = 1));
    if (least / poisson->units.rate >= SVX_LEAST_SHIFT) return SVX_OK;
    return svx_null_space_pin(&poisson->null_space_memory, grid, svx_field_overwrite(shift),
                              &poisson->null_space);
}

static svx_status connect(svx_poisson *poisson, const svx_poisson_problem *problem)
{
    svx_grid *grid = poisson->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    bool varies = false;
    SVX_TRY(load_conductivity(poisson, problem->a, &varies));
    svx_field *shift = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    SVX_TRY(find_shift(poisson, problem, shift));
    svx_medium medium = {.units = poisson->units, .shift = shift->values};
    for (int dir = 0; varies && dir < SVX_DIRECTIONS; dir++)
        medium.of_face[dir] = poisson->conductivity->values;
    return svx_system_connect(&poisson->system, grid, poisson->marking.masks, &medium);
}

static svx_status prepare(svx_grid *grid, const svx_poisson_problem *problem, svx_poisson **out)
{
    svx_arena memory = svx_arena_on(grid->ctx);
    svx_poisson *poisson = *out = SVX_NEW_HOST(&memory, svx_poisson, 1);
    SVX_TRY(memory.status);
    *poisson = (svx_poisson){.memory = memory,
                             .null_space_memory = svx_arena_on(grid->ctx),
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
    svx_arena_release(&poisson->null_space_memory);
    svx_arena_release(&poisson->memory);
}

static svx_status max_norm(const svx_field *field, double *out)
{
    return svx_max_norm(field->grid->ctx, svx_grid_owned(field->grid), field->values, out);
}

static svx_status find_inverse_norm(svx_poisson *poisson)
{
    svx_grid *grid = poisson->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_field *ones = svx_field_scratch(&scratch, grid, SVX_F64, 1);
    svx_field *response = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    svx_cg_result minimum;
    double peak = 0;
    SVX_TRY(svx_system_solve(&poisson->system, ones->values, SVX_MAX_TOLERANCE, 0,
                             svx_field_overwrite(response), &minimum));
    SVX_TRY(max_norm(response, &peak));
    poisson->inverse_norm = 2 * peak; /* allows for the tolerance, and for recentring */
    return SVX_OK;
}

/* Bounds the change, relative to `size`, that sources of at most `source` cause in u. By the
 * maximum principle the worst source is a constant one. Finding its effect takes a solve, so the
 * bound is left infinite where it could not meet the tolerance anyway. */
static svx_status bound_effect(svx_poisson *poisson, double source, double size, double tolerance,
                               double *out)
{
    *out = source == 0 ? 0 : INFINITY;
    if (!(source > 0 && source <= tolerance * size)) return SVX_OK;
    if (poisson->inverse_norm == 0) SVX_TRY(find_inverse_norm(poisson));
    *out = poisson->inverse_norm * (source / size);
    return SVX_OK;
}

/* Refuses an f that has no solution, and clears it where it is noise. Tells whether it is
 * negligible for a u as large as `size`. */
static svx_status check_source(svx_poisson *poisson, const task *t, double size, bool floats,
                               bool *negligible)
{
    double rate = poisson->units.rate, peak = 0, effect = 0;
    SVX_TRY(max_norm(t->f, &peak));
    SVX_TRY(bound_effect(poisson, peak / rate, size, t->tolerance, &effect));
    *negligible = effect <= t->tolerance;
    if (poisson->null_space.count == 0) return SVX_OK;

    double largest = fmax(poisson->largest_f, peak);
    /* Where conduction is slow, a tiny f may still make a u that is not. */
    double usual = NOISE_OF_ONE * fmin(rate, 1);
    svx_compatibility limits = {.noise_floor = 10 * usual, .most_noise = INFINITY};
    if (!*negligible) {
        limits.harmless = t->tolerance * size * poisson->least_conductance * rate;
        limits.most_noise = fmax(usual, (floats ? NOISE_OF_FLOATS : NOISE_OF_DOUBLES) * largest);
    }
    SVX_TRY(svx_null_space_check(&poisson->null_space, limits, svx_field_overwrite(t->f)));
    poisson->largest_f = largest;
    SVX_TRY(max_norm(t->f, &peak));
    *negligible = *negligible || peak == 0;
    return SVX_OK;
}

/* The residual at `values`, with the null space projected out. */
static svx_status find_defect(const svx_poisson *poisson, svx_field *f, svx_field *values,
                              svx_field *defect)
{
    SVX_TRY(SVX_RUN(poisson->grid, find_defects, NULL, .conductivity = poisson->conductivity,
                    .b = poisson->b, .f = f, .values = values, .marks = poisson->marking.marks,
                    .defect = defect, .boundary = poisson->marking.boundary,
                    .rate = poisson->units.rate));
    return svx_null_space_add_means(&poisson->null_space, defect->values, -1,
                                    svx_field_overwrite(defect));
}

static svx_status bound_error(svx_poisson *poisson, const task *t, svx_field *guess, double *out)
{
    double defect = 0, size = 0;
    SVX_TRY(find_defect(poisson, t->f, guess, t->spare[1]));
    SVX_TRY(max_norm(t->spare[1], &defect));
    SVX_TRY(max_norm(guess, &size));
    return bound_effect(poisson, defect, size, t->tolerance, out);
}

/* Tries two answers that need no iteration: u itself, and 0 on all but the fixed voxels and the
 * singular clusters' means. If `error` is within the tolerance, the task's values hold one. */
static svx_status try_guesses(svx_poisson *poisson, const task *t, double *error)
{
    SVX_TRY(bound_error(poisson, t, t->values, error));
    if (*error <= t->tolerance) return SVX_OK;
    svx_field *trivial = t->spare[0];
    SVX_TRY(SVX_RUN(poisson->grid, keep_part, NULL, .values = t->values,
                    .marks = poisson->marking.marks, .part = trivial, .fixed = true));
    SVX_TRY(svx_null_space_add_means(&poisson->null_space, t->values->values, 1,
                                     svx_field_overwrite(trivial)));
    SVX_TRY(bound_error(poisson, t, trivial, error));
    if (*error <= t->tolerance)
        svx_copy_async(poisson->grid->ctx, svx_field_overwrite(t->values), trivial->values,
                       svx_grid_owned(poisson->grid) * sizeof(double));
    return SVX_OK;
}

/* One step of iterative refinement. Where f cancels within a nearly singular region, CG's rounding
 * acts as a source that moves u by more than the tolerance. This residual has no such rounding. */
static svx_status refine(svx_poisson *poisson, const task *t, svx_cg_result *minimum)
{
    svx_grid *grid = poisson->grid;
    svx_field *defect = t->spare[1];
    double *correction = svx_field_overwrite(t->spare[0]), size = 0;
    int earlier = minimum->iterations;
    SVX_TRY(max_norm(t->values, &size));
    SVX_TRY(find_defect(poisson, t->f, t->values, defect));
    svx_fill(grid->ctx, correction, 0, svx_grid_owned(grid) * sizeof *correction);
    SVX_TRY(svx_system_solve(&poisson->system, defect->values, t->tolerance, size, correction,
                             minimum));
    SVX_TRY(svx_null_space_add_means(&poisson->null_space, correction, -1, correction));
    minimum->iterations += earlier;
    SVX_LAUNCH(grid->ctx, add_scaled, svx_grid_owned(grid), 1, correction,
               svx_field_overwrite(t->values));
    return SVX_OK;
}

static svx_status iterate(svx_poisson *poisson, const task *t, svx_poisson_result *result)
{
    svx_field *term = t->spare[0], *source = t->spare[1];
    svx_cg_result minimum;
    double least = 0, most = 0;
    SVX_TRY(load_term(poisson, (svx_quantity){.field = t->f}, "f", term, &least, &most));
    bool may_cancel = least < 0 && most > 0;
    SVX_TRY(SVX_RUN(poisson->grid, add_dirichlet_terms, NULL, .conductivity = poisson->conductivity,
                    .term = term, .values = t->values, .marks = poisson->marking.marks,
                    .total = source, .boundary = poisson->marking.boundary, .if_fixed = 0));
    SVX_TRY(svx_null_space_solve(&poisson->null_space, &poisson->system,
                                 svx_field_overwrite(source),
                                 may_cancel ? fmax(t->tolerance, ROUGH_TOLERANCE) : t->tolerance,
                                 svx_field_overwrite(t->values), &minimum));
    if (may_cancel) SVX_TRY(refine(poisson, t, &minimum));
    *result = (svx_poisson_result){minimum.last.errors.solution, minimum.iterations};
    return SVX_OK;
}

/* Leaves the solution in the task's values, and u as it was. */
static svx_status improve(svx_poisson *poisson, svx_quantity f, const svx_field *u, const task *t,
                          svx_poisson_result *result)
{
    double least = 0, most = 0;
    SVX_TRY(svx_load_finite(f, "f", t->spare[0], &least, &most));
    SVX_TRY(SVX_RUN(poisson->grid, keep_part, NULL, .values = t->spare[0],
                    .marks = poisson->marking.marks, .part = t->f, .fixed = false));
    SVX_TRY(
        svx_load_finite((svx_quantity){.field = u}, "the starting u", t->values, &least, &most));
    bool floats = u->type == SVX_F32 || (f.field && f.field->type == SVX_F32), negligible = false;
    SVX_TRY(check_source(poisson, t, fmax(-least, most), floats, &negligible));

    /* For any other f, iterate however good u is. Otherwise a time-stepping loop would let its
     * error grow to the tolerance again and again, and never reach a steady state. */
    *result = (svx_poisson_result){.error_estimate = INFINITY};
    if (negligible) SVX_TRY(try_guesses(poisson, t, &result->error_estimate));
    return result->error_estimate <= t->tolerance ? SVX_OK : iterate(poisson, t, result);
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
    task t = {.tolerance = tolerance};
    t.f = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    t.values = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    for (int k = 0; k < 2; k++) t.spare[k] = svx_field_scratch(&scratch, grid, SVX_F64, 0);
    SVX_TRY(scratch.status);
    svx_poisson_result found;
    double peak = 0;
    SVX_TRY(improve(poisson, f, u, &t, &found));
    SVX_TRY(max_norm(t.values, &peak));
    SVX_REQUIRE(ctx, peak <= (u->type == SVX_F32 ? FLT_MAX : DBL_MAX),
                "the solution reaches %g, which the field \"%s\" cannot hold", peak, u->name);
    svx_store_doubles(t.values->values, u);
    if (result) *result = found;
    return svx_synchronize(ctx);
}

svx_status svx_poisson_solve(svx_poisson *poisson, svx_quantity f, double tolerance, svx_field *u,
                             svx_poisson_result *result)
{
    return svx_agree(poisson->grid->ctx, solve(poisson, f, tolerance, u, result));
}
