#include "src/solvers/network/cg.h"

#include <math.h>

#include "core/timers.h"
#include "kernels/solvers/krylov/krylov_kernels.h"

enum { USUAL_ITERATIONS = 20, RECENT_RATIOS = 3, MARGIN = 4 };

/* This rank's max norms. */
typedef struct svx_peaks {
    svx_sums of_direction; /* z and p */
    svx_sums of_solution;
} svx_peaks;

svx_status svx_cg_create(svx_arena *arena, const svx_schur *problem, svx_cg *out)
{
    size_t size = svx_exchange_size(problem->black_halo);
    *out = (svx_cg){.problem = problem,
                    .solution = SVX_NEW(arena, double, size),
                    .residual = SVX_NEW_VALUES(arena, problem->type, size),
                    .direction = SVX_NEW_VALUES(arena, problem->type, size),
                    .work = SVX_NEW_VALUES(arena, problem->type, problem->black_halo->owned),
                    .peaks = svx_arena_take(arena, SVX_MEMORY_PINNED, 1, sizeof(svx_peaks))};
    return arena->status;
}

svx_status svx_max_norm(svx_context *ctx, size_t count, const double *values, double *out)
{
    SVX_SCRATCH(scratch, ctx);
    svx_sums found, *peak = SVX_NEW(&scratch, svx_sums, 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, max_norm, count, peak, SVX_F64, values);
    SVX_TRY(svx_copy(ctx, &found, peak, sizeof found));
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_F64, 2, found.of));
    *out = found.of[1] > 0 ? NAN : found.of[0];
    return SVX_OK;
}

typedef struct state {
    double energy, evaluated_energy;           /* by the recurrence; as last computed from x */
    double curvature;                          /* p . S p for the last direction */
    double decreases[SVX_MOST_ITERATIONS];     /* of the energy, in each step */
    double largest_decrease;                   /* since the last evaluation */
    double changes[SVX_MOST_ITERATIONS], size; /* in the max norm, if x has a tolerance */
    int steps, evaluated_step;
} state;

static svx_status collect(const svx_cg *cg, svx_sums *total)
{
    svx_context *ctx = cg->problem->ctx;
    SVX_TRY(svx_poll(ctx));
    SVX_TRY(svx_synchronize(ctx));
    *total = *cg->problem->sums;
    return svx_all_reduce(ctx, SVX_SUM, SVX_F64, 3, total->of);
}

static svx_status evaluate(const svx_cg *cg, state *now)
{
    svx_sums found;
    svx_schur_evaluate(cg->problem, cg->solution, cg->residual);
    SVX_TRY(cg->energy.find ? cg->energy.find(cg->energy.self, &found.of[0]) : collect(cg, &found));
    now->evaluated_energy = now->energy = found.of[0];
    now->largest_decrease = 0;
    return SVX_OK;
}

/* z = B r, left in `work`, and p = z - p (z . S p) / (p . S p). */
static svx_status update_direction(const svx_cg *cg, bool watch_solution, const state *now)
{
    const svx_schur *problem = cg->problem;
    size_t rows = problem->black_halo->owned;
    svx_sums overlap = {{0}};
    svx_schur_precondition(problem, cg->residual, cg->work);
    if (now->steps > 0) SVX_TRY(collect(cg, &overlap));
    double beta = -overlap.of[0] / now->curvature;
    if (watch_solution)
        SVX_LAUNCH(problem->ctx, cg_watched_direction, rows, &cg->peaks->of_direction,
                   problem->type, cg->work, beta, cg->direction);
    else
        SVX_LAUNCH(problem->ctx, cg_direction, rows, problem->type, cg->work, beta, cg->direction);
    return SVX_OK;
}

/* Records how far the step will move x. E hardly depends on the voxels that conduct least, so alpha
 * may be too small for them. Their error still shows in z, whose norm therefore counts too. The
 * size of x is that after the previous step, which saves a wait. */
static svx_status record_change(const svx_cg *cg, double alpha, state *now)
{
    const svx_peaks *own = cg->peaks;
    double peaks[] = {fmax(own->of_direction.of[0], fabs(alpha) * own->of_direction.of[1]),
                      now->steps > 0 ? own->of_solution.of[0] : 0};
    SVX_TRY(svx_all_reduce(cg->problem->ctx, SVX_MAX, SVX_F64, 2, peaks));
    now->changes[now->steps] = peaks[0];
    now->size = fmax(peaks[1], 1);
    return SVX_OK;
}

static svx_status step(const svx_cg *cg, bool watch_solution, state *now)
{
    svx_context *ctx = cg->problem->ctx;
    size_t rows = cg->problem->black_halo->owned;
    SVX_TRY(update_direction(cg, watch_solution, now));
    svx_sums along;
    svx_schur_apply(cg->problem, cg->direction, cg->residual, cg->work);
    SVX_TRY(collect(cg, &along));
    /* Once a problem is solved exactly, as tiny ones are, the direction is zero. */
    double curvature = along.of[0], slope = along.of[1];
    double alpha = curvature == 0 ? 0 : slope / curvature;
    if (!(curvature >= 0 && isfinite(alpha)))
        return svx_fail(ctx, SVX_ERR_CONVERGENCE, "the solver broke down in iteration %d",
                        now->steps + 1);

    if (watch_solution) {
        SVX_TRY(record_change(cg, alpha, now));
        SVX_LAUNCH(ctx, cg_watched_step, rows, &cg->peaks->of_solution, cg->problem->type, alpha,
                   cg->direction, cg->work, cg->solution, cg->residual);
    } else {
        SVX_LAUNCH(ctx, cg_step, rows, cg->problem->type, alpha, cg->direction, cg->work,
                   cg->solution, cg->residual);
    }
    now->decreases[now->steps] = alpha * slope;
    now->largest_decrease = fmax(now->largest_decrease, alpha * slope);
    now->energy -= alpha * slope;
    now->curvature = curvature > 0 ? curvature : 1;
    now->steps++;
    return SVX_OK;
}

/* Estimates the sum of a series' future terms: the decreases of E, or the changes of x. They are
 * taken to be geometric with the worst recent ratio, and MARGIN allows for a slower stretch. A long
 * solve has plateaus, so there the estimate is at least the sum of the latest terms. */
static double remainder_of(const double *series, int steps, int usual_steps, double least_ratio)
{
    const double *last = &series[steps - 1];
    double ratio = steps < 3 ? 0.99 : least_ratio, lately = 0;
    for (int k = 0; k < RECENT_RATIOS && k + 1 < steps; k++)
        ratio = fmax(ratio, last[-k] / last[-k - 1]);
    ratio = fmin(ratio, 0.99);
    for (int k = 0; k < (steps - usual_steps) / 2; k++) lately += last[-k];
    return fmax(MARGIN * *last * ratio / (1 - ratio), lately);
}

/* The error of E is quadratic in that of x, so a tolerance on x takes twice the iterations. */
static svx_estimate estimate(const svx_cg *cg, const state *now, svx_errors goal)
{
    double least = cg->energy.least_minimum;
    if (least > 0 && now->energy < least) return (svx_estimate){0};
    svx_estimate result = {now->energy, {INFINITY, INFINITY}};
    int usual = goal.solution > 0 ? 2 * USUAL_ITERATIONS : USUAL_ITERATIONS;
    if (now->energy > 0)
        result.errors.energy = remainder_of(now->decreases, now->steps, usual, 0.25) / now->energy;
    /* A field is only solved for in floats if its matrix is well conditioned, and so converges
     * steadily. */
    double least_ratio = cg->problem->type == SVX_F32 ? 0.1 : 0.5;
    if (goal.solution > 0)
        result.errors.solution =
            remainder_of(now->changes, now->steps, usual, least_ratio) / now->size;
    return result;
}

static bool is_within(svx_errors errors, svx_errors goal)
{
    return (goal.energy == 0 || errors.energy <= goal.energy) &&
           (goal.solution == 0 || errors.solution <= goal.solution);
}

/* The recurrences for E and r lose digits as these fall, until both must be computed afresh. */
static bool residual_has_drifted(const svx_cg *cg, const state *now, svx_errors goal)
{
    double least_share = cg->problem->type == SVX_F32 ? 1e-8 : goal.solution > 0 ? 1e-12 : 0;
    return now->decreases[now->steps - 1] < least_share * now->largest_decrease;
}

static bool energy_has_drifted(const state *now, svx_errors goal)
{
    return goal.energy > 0 && now->energy < 1e-6 * now->evaluated_energy;
}

/* The earlier energies came from the same recurrence, and its largest errors from its first steps.
 */
static svx_status evaluate_again(const svx_cg *cg, state *now, svx_estimate *history)
{
    double by_recurrence = now->energy;
    SVX_TRY(evaluate(cg, now));
    for (int k = now->evaluated_step; k + 1 < now->steps; k++)
        history[k].energy += now->energy - by_recurrence;
    now->evaluated_step = now->steps;
    return SVX_OK;
}

svx_status svx_cg_minimise(const svx_cg *cg, svx_errors goal, const char *stage, svx_cg_result *out)
{
    svx_context *ctx = cg->problem->ctx;
    SVX_TIMED(ctx, SVX_SOLVING);
    state now = {.curvature = 1};
    size_t bytes = cg->problem->black_halo->owned * svx_type_bytes(cg->problem->type);
    svx_fill(ctx, cg->direction, 0, bytes);
    svx_fill(ctx, cg->work, 0, bytes);
    SVX_TRY(svx_agree(ctx, SVX_OK));
    SVX_TRY(evaluate(cg, &now));
    double tolerance = goal.solution > 0 ? goal.solution : goal.energy, least_error = 1;
    for (bool done = false; !done;) {
        if (stage) svx_progress(ctx, stage, fmin(log(least_error) / log(tolerance), 1));
        SVX_TRY(step(cg, goal.solution > 0, &now));
        bool drifted = residual_has_drifted(cg, &now, goal);
        bool has_fallen = energy_has_drifted(&now, goal);
        bool may_end = is_within(estimate(cg, &now, goal).errors, goal);
        if (drifted || has_fallen || (may_end && goal.energy > 0))
            SVX_TRY(evaluate_again(cg, &now, out->history));
        else if (may_end)
            svx_schur_complete(cg->problem, cg->solution);

        out->iterations = now.steps;
        out->last = out->history[now.steps - 1] = estimate(cg, &now, goal);
        /* After a residual replacement, only a further step shows the true error. */
        done = is_within(out->last.errors, goal) && !drifted && !(has_fallen && goal.solution > 0);
        double error = goal.solution > 0 ? out->last.errors.solution : out->last.errors.energy;
        least_error = fmin(least_error, error);
        if (!done && now.steps == SVX_MOST_ITERATIONS)
            return svx_fail(ctx, SVX_ERR_CONVERGENCE,
                            "not converged after %d iterations: the estimated error is %.1e, for "
                            "a tolerance of %g",
                            now.steps, error, tolerance);
    }
    if (stage) svx_progress(ctx, stage, 1);
    return SVX_OK;
}
