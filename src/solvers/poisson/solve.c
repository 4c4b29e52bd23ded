/* Solving Poisson's equation to a tolerance, with care for noise in f. */
#include <float.h>
#include <math.h>

#include "kernels/solvers/krylov/krylov_kernels.h"
#include "kernels/solvers/network/poisson.svx.h"
#include "src/solvers/poisson/equation.h"

/* The tolerance of the solve before iterative refinement. Rounding never keeps CG from it. */
#define ROUGH_TOLERANCE 1e-3

/* The rounding error of f depends on the numbers that the user computed it from. We assume that
 * they are at least near 1, and not far above the largest f so far. */
#define NOISE_OF_ONE 1e-13
#define NOISE_OF_DOUBLES 1e-11
#define NOISE_OF_FLOATS 1e-6

struct svx_poisson {
    svx_arena memory;
    svx_grid *grid;
    uint64_t version; /* of the grid */
    svx_equation equation;
    svx_system system;
    double inverse_norm; /* of A, in the max norm; 0 until it is needed */
    double largest_f;    /* over all solves; affects what is refused, but no answer */
};

/* One solve's arguments and work space. All fields hold doubles. */
typedef struct task {
    double tolerance;
    svx_field *f; /* in the user's units */
    svx_field *values, *spare[2];
} task;

static svx_status prepare(svx_grid *grid, const svx_poisson_problem *problem, svx_poisson **out)
{
    svx_arena memory = svx_arena_on(grid->ctx);
    svx_poisson *poisson = *out = SVX_NEW_HOST(&memory, svx_poisson, 1);
    SVX_TRY(memory.status);
    *poisson = (svx_poisson){.memory = memory, .grid = grid, .version = grid->version};
    SVX_TRY(svx_equation_connect(&poisson->equation, grid, problem, &poisson->system));
    SVX_TRY(svx_system_prepare(&poisson->system, SVX_F64));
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
    svx_equation_release(&poisson->equation);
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
    const svx_equation *equation = &poisson->equation;
    double rate = equation->units.rate, peak = 0, effect = 0;
    SVX_TRY(max_norm(t->f, &peak));
    SVX_TRY(bound_effect(poisson, peak / rate, size, t->tolerance, &effect));
    *negligible = effect <= t->tolerance;
    if (equation->null_space.count == 0) return SVX_OK;

    double largest = fmax(poisson->largest_f, peak);
    /* Where conduction is slow, a tiny f may still make a u that is not. */
    double usual = NOISE_OF_ONE * fmin(rate, 1);
    svx_compatibility limits = {.noise_floor = 10 * usual, .most_noise = INFINITY};
    if (!*negligible) {
        limits.harmless = t->tolerance * size * equation->least_conductance * rate;
        limits.most_noise = fmax(usual, (floats ? NOISE_OF_FLOATS : NOISE_OF_DOUBLES) * largest);
    }
    SVX_TRY(svx_null_space_check(&equation->null_space, limits, svx_field_overwrite(t->f)));
    poisson->largest_f = largest;
    SVX_TRY(max_norm(t->f, &peak));
    *negligible = *negligible || peak == 0;
    return SVX_OK;
}

/* The residual at `values`, with the null space projected out. */
static svx_status find_defect(const svx_poisson *poisson, svx_field *f, svx_field *values,
                              svx_field *defect)
{
    const svx_equation *equation = &poisson->equation;
    SVX_TRY(SVX_RUN(poisson->grid, find_defects, NULL, .conductivity = equation->conductivity,
                    .b = equation->b, .f = f, .values = values, .marks = equation->marking.marks,
                    .defect = defect, .boundary = equation->marking.boundary,
                    .rate = equation->units.rate));
    return svx_null_space_add_means(&equation->null_space, defect->values, -1,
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
    const svx_equation *equation = &poisson->equation;
    SVX_TRY(bound_error(poisson, t, t->values, error));
    if (*error <= t->tolerance) return SVX_OK;
    svx_field *trivial = t->spare[0];
    SVX_TRY(SVX_RUN(poisson->grid, keep_part, NULL, .values = t->values,
                    .marks = equation->marking.marks, .part = trivial, .fixed = true));
    SVX_TRY(svx_null_space_add_means(&equation->null_space, t->values->values, 1,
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
    SVX_TRY(svx_null_space_add_means(&poisson->equation.null_space, correction, -1, correction));
    minimum->iterations += earlier;
    SVX_LAUNCH(grid->ctx, add_scaled, svx_grid_owned(grid), SVX_F64, 1, correction,
               svx_field_overwrite(t->values));
    return SVX_OK;
}

static svx_status iterate(svx_poisson *poisson, const task *t, svx_poisson_result *result)
{
    const svx_equation *equation = &poisson->equation;
    svx_field *term = t->spare[0], *source = t->spare[1];
    svx_cg_result minimum;
    double least = 0, most = 0;
    SVX_TRY(
        svx_equation_load_term(equation, (svx_quantity){.field = t->f}, "f", term, &least, &most));
    bool may_cancel = least < 0 && most > 0;
    SVX_TRY(SVX_RUN(poisson->grid, add_dirichlet_terms, NULL,
                    .conductivity = equation->conductivity, .term = term, .values = t->values,
                    .marks = equation->marking.marks, .total = source,
                    .boundary = equation->marking.boundary, .if_fixed = 0));
    SVX_TRY(svx_null_space_solve(&equation->null_space, &poisson->system,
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
                    .marks = poisson->equation.marking.marks, .part = t->f, .fixed = false));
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
