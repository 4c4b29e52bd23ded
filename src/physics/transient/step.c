/* Dividing a step into substeps until it is accurate, and keeping the mass balance. No state passes
 * from one step to the next, so a resumed run has the same bits as an unbroken one. */
#include <float.h>
#include <math.h>

#include <sparvox/detail/bits.h>

#include "core/timers.h"
#include "src/physics/transient/transient.h"

/* Relative to the concentration's range. A step's error is at most about a fifth of the
 * predictor's, and falls with the square of the number of substeps. With ten it is below 5.5e-4,
 * for a step of any length. Earlier errors decay as fast as new ones arise. */
#define MOST_PREDICTOR_ERROR 2e-3
/* By the time t, a run has damped the modes whose rates are far above 1 / t. In a suggested step,
 * the predictor's error is then up to this times (dt / t)^2, and the run's error is only a
 * fourteenth of it. That holds once dt / t has fallen to a sixth, which it never passes again. */
#define MOST_SMOOTH_ERROR 0.25
enum { FIRST_SMOOTH_STEP = 6 };
#define MOST_OVERSHOOT 5e-4
enum { ENOUGH_SUBSTEPS = 10, MOST_SUBSTEPS = 1000 };
/* Errors are never measured against less than this share of the concentration's earlier range. */
#define SETTLED 1e-4

static svx_interval including(svx_interval range, double value)
{
    return (svx_interval){fmin(range.low, value), fmax(range.high, value)};
}

/* The true concentration never leaves these, by the maximum principle. */
static svx_status find_bounds(svx_transient *transient, svx_field *concentration, svx_interval *out)
{
    SVX_TRY(svx_transient_load(transient, concentration, out));
    SVX_REQUIRE(transient->grid->ctx, isfinite(out->low) && isfinite(out->high),
                "the concentration is NaN or infinite at a voxel that conducts");
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
        if (transient->marking.dirichlet_faces >> dir & 1)
            *out = including(*out, transient->marking.boundary.value[dir]);
    if (transient->decay > 0 || transient->reacts) *out = including(*out, 0);
    return SVX_OK;
}

/* The solves' errors may all have one sign, so their tolerances must have a small sum. Also, a flux
 * is a small difference times a conductance, and a long step magnifies its error. */
static double tolerance_of(const svx_transient *transient, int64_t steps, double dt)
{
    double most = fmin(1e-4 / ((double)steps + 100), 1e-3 / (dt * transient->units.rate));
    return fmax(SVX_MIN_TOLERANCE, fmin(transient->tolerance, most));
}

/* Also gives the `scale` that the step's errors are relative to. Subtracting the base keeps the
 * solves accurate for a narrow range far from 0. */
static svx_step_plan plan_step(const svx_transient *transient, const svx_transient_state *state,
                               double dt, svx_interval bounds, double *scale)
{
    double initial_mean = state->initial_amount / transient->voxel_volume / transient->storage;
    svx_interval once = including(bounds, initial_mean);
    double range = bounds.high - bounds.low, peak = fmax(-bounds.low, bounds.high);
    double least = fmax(SETTLED * (once.high - once.low), 1e3 * fmax(DBL_EPSILON * peak, DBL_MIN));
    *scale = fmax(range, least);
    svx_step_plan plan = {.dt = dt,
                          .substeps = 1,
                          .base = fmin(fmax(bounds.low, 0), bounds.high),
                          .tolerance = tolerance_of(transient, state->steps, dt),
                          .limits = {-INFINITY, INFINITY}};
    if (range < least) {
        plan.limits = bounds; /* clamping removes too little to upset the mass balance */
        plan.size = fmin(least, fabs(plan.base)); /* or the solves would chase rounding errors */
    }
    return plan;
}

static double allowed_predictor_error(const svx_transient *transient, int64_t steps, double dt)
{
    double suggested = 0, end = 0;
    svx_transient_suggest_step(transient, steps, &suggested, &end);
    double share = steps >= FIRST_SMOOTH_STEP && dt == suggested ? dt / (end - dt) : 0;
    return fmax(MOST_PREDICTOR_ERROR, MOST_SMOOTH_ERROR * share * share);
}

/* The number of substeps to try next, or the same number if the attempt is accurate enough. */
static int substeps_wanted(int substeps, const svx_attempt *attempt, svx_interval bounds,
                           double scale, double allowed)
{
    double predictor_error = attempt->predictor_error / scale;
    if (substeps == 1 && predictor_error > allowed)
        return (int)fmin(ceil(sqrt(predictor_error / MOST_PREDICTOR_ERROR)), ENOUGH_SUBSTEPS);
    double overshoot = fmax(bounds.low - attempt->range.low, attempt->range.high - bounds.high);
    return overshoot > MOST_OVERSHOOT * scale ? 2 * substeps : substeps;
}

/* Each Dirichlet face counts with its net flow over the step, within which that may oscillate. */
static void add_flows(const svx_attempt *attempt, svx_transient_state *state)
{
    state->decayed += attempt->decayed;
    state->reacted += attempt->reacted;
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
        state->inflow += fmax(attempt->inflow[dir], 0);
        state->outflow += fmax(-attempt->inflow[dir], 0);
    }
}

static void close_balance(const svx_transient *transient, double sum, svx_transient_state *state)
{
    double amount = sum * transient->voxel_volume, largest = fabs(amount);
    const double others[] = {state->initial_amount, state->inflow, state->outflow, state->decayed,
                             state->reacted};
    for (size_t k = 0; k < sizeof others / sizeof *others; k++)
        largest = fmax(largest, fabs(others[k]));
    state->mean = sum / transient->storage;
    state->uptake = amount - state->initial_amount;
    double explained = state->inflow - state->outflow - state->decayed - state->reacted;
    state->mass_balance_error = largest > 0 ? fabs(state->uptake - explained) / largest : 0;
}

static svx_status step(svx_transient *transient, double dt, svx_field *concentration,
                       svx_transient_state *state)
{
    SVX_TIMED(transient->grid->ctx, SVX_SOLVING);
    svx_context *ctx = transient->grid->ctx;
    SVX_REQUIRE(ctx, dt > 0 && isfinite(dt), "the time step must be positive and finite, not %g",
                dt);
    SVX_TRY(svx_require_same(ctx, (int64_t)svx_bits_of(dt), "the ranks disagree on the time step"));
    SVX_TRY(svx_require_same(ctx,
                             (int64_t)(svx_bits_of(state->initial_amount) ^ (uint64_t)state->steps),
                             "the ranks disagree on the state"));
    svx_interval bounds;
    SVX_TRY(find_bounds(transient, concentration, &bounds));

    double scale = 0, allowed = allowed_predictor_error(transient, state->steps, dt);
    svx_step_plan plan = plan_step(transient, state, dt, bounds, &scale);
    svx_attempt attempt;
    int64_t iterations = 0;
    for (int taken = 0; taken != plan.substeps;) {
        if (plan.substeps > MOST_SUBSTEPS)
            return svx_fail(ctx, SVX_ERR_CONVERGENCE,
                            "the time step %g overshoots even in %d parts; shorten it", dt, taken);
        SVX_TRY(svx_transient_attempt(transient, &plan, concentration, &attempt));
        iterations += attempt.iterations;
        taken = plan.substeps;
        plan.substeps = substeps_wanted(taken, &attempt, bounds, scale, allowed);
    }

    svx_store_doubles(transient->stage[0]->values, concentration);
    state->steps++;
    state->iterations += iterations;
    state->time += dt;
    add_flows(&attempt, state);
    close_balance(transient, attempt.sum, state);
    /* The sum was taken before clamping. */
    state->mean = fmin(fmax(state->mean, attempt.range.low), attempt.range.high);
    return svx_synchronize(ctx);
}

svx_status svx_transient_step(svx_transient *transient, double dt, svx_field *concentration,
                              svx_transient_state *state)
{
    return svx_agree(transient->grid->ctx, step(transient, dt, concentration, state));
}
