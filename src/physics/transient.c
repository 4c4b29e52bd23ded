/* Time steps by the two-stage, L-stable Runge-Kutta method of second order whose stages are both
 * backward Euler steps of one length, so that they share a multigrid. */
#include "src/physics/transient.h"

#include <math.h>

#include "kernels/diffusion/transient.svx.h"
#include "src/core/timers.h"

#define GAMMA 0.29289321881345247560 /* 1 - sqrt(1 / 2): a stage's share of the step */

/* What a voxel's own value weighs in a stage, as a leak. */
static double inertia(const svx_transient *transient, double dt)
{
    return 1 / (GAMMA * dt * transient->units.rate);
}

/* The first stage starts from `before`. The second starts from where the first one's rate leads in
 * the rest of the step, and guesses that it lasts to the end. */
static svx_status pose(svx_transient *transient, int stage, double dt, svx_field *before)
{
    return SVX_RUN(transient->grid, pose_stage, NULL, .diffusivity = transient->diffusivity,
                   .before = before, .first = stage == 0 ? before : transient->stage[0],
                   .marks = transient->marking.marks, .supply = transient->supply,
                   .guess = transient->stage[stage], .boundary = transient->marking.boundary,
                   .inertia = inertia(transient, dt), .to_start = (1 - GAMMA) / GAMMA,
                   .to_guess = 1 / GAMMA);
}

static svx_status check_concentration(const svx_transient *transient, const svx_field *field)
{
    SVX_TRY(svx_check_unchanged(transient->grid, transient->version));
    SVX_REQUIRE(transient->grid->ctx,
                field && field->grid == transient->grid && field->type == SVX_F64,
                "the concentration must be a field of the solver's grid, of SVX_F64");
    return SVX_OK;
}

svx_status svx_transient_load(svx_transient *transient, svx_field *concentration)
{
    SVX_TRY(check_concentration(transient, concentration));
    return pose(transient, 0, INFINITY, concentration);
}

/* Sums over the voxels, in the network's units. */
typedef struct stock {
    double concentration, reaction, inflow[SVX_DIRECTIONS];
} stock;

/* One pass for each axis that has a fixed face, and at least one. */
static svx_status take_stock(svx_transient *transient, svx_field *concentration, stock *out)
{
    *out = (stock){0};
    unsigned faces = transient->marking.fixed_faces ? transient->marking.fixed_faces : 1;
    for (int low = 0; low < SVX_DIRECTIONS; low += 2) {
        if (!(faces >> low & 3)) continue;
        svx_totals totals;
        SVX_TRY(SVX_RUN(transient->grid, take_stock, &totals, .diffusivity = transient->diffusivity,
                        .reaction = transient->reaction, .concentration = concentration,
                        .marks = transient->marking.marks, .boundary = transient->marking.boundary,
                        .axis = low / 2));
        out->concentration = totals.sum[SVX_AMOUNT];
        out->reaction = totals.sum[SVX_REACTION];
        out->inflow[low] = totals.sum[SVX_THROUGH_LOW_FACE];
        out->inflow[low + 1] = totals.sum[SVX_THROUGH_HIGH_FACE];
    }
    return SVX_OK;
}

static svx_status start(svx_transient *transient, svx_quantity initial, svx_field *concentration,
                        svx_transient_state *state)
{
    SVX_TRY(check_concentration(transient, concentration));
    stock first;
    SVX_TRY(svx_load_quantity(initial, "the initial concentration", 1, transient->stage[1]));
    SVX_TRY(svx_transient_load(transient, transient->stage[1]));
    SVX_TRY(take_stock(transient, transient->stage[0], &first));
    SVX_REQUIRE(transient->grid->ctx, isfinite(first.concentration),
                "the initial concentration is NaN or infinite at a voxel that conducts");
    svx_store_doubles(transient->stage[0]->values, concentration);
    *state = (svx_transient_state){.initial_amount = first.concentration * transient->voxel_volume,
                                   .mean = first.concentration / transient->conducting_voxels};
    return svx_synchronize(transient->grid->ctx);
}

svx_status svx_transient_start(svx_transient *transient, svx_quantity initial,
                               svx_field *concentration, svx_transient_state *state)
{
    return svx_agree(transient->grid->ctx, start(transient, initial, concentration, state));
}

static svx_status set_up(svx_transient *transient, double dt)
{
    SVX_TIMED(transient->grid->ctx, SVX_SETTING_UP);
    svx_grid *grid = transient->grid;
    double rate = transient->units.rate,
           everywhere = inertia(transient, dt) + transient->decay / rate;
    SVX_REQUIRE(grid->ctx, everywhere >= SVX_LEAST_ANCHOR,
                "the time step %g is too long for these voxels and diffusivities; the limit is %g",
                dt, 1 / (GAMMA * SVX_LEAST_ANCHOR * rate));
    transient->dt = 0;
    svx_system_release(&transient->system);
    svx_field *leak = transient->supply;
    SVX_TRY(SVX_RUN(grid, find_leak, NULL, .diffusivity = transient->diffusivity,
                    .reaction = transient->reaction, .marks = transient->marking.marks,
                    .leak = leak, .boundary = transient->marking.boundary,
                    .everywhere = everywhere));
    svx_medium medium = {.units = transient->units,
                         .of_phase = transient->phases_differ ? transient->relative : NULL,
                         .leak = leak->values};
    SVX_TRY(svx_system_connect(&transient->system, grid, transient->marking.masks, &medium));
    SVX_TRY(svx_agree(grid->ctx, svx_system_prepare(&transient->system)));
    transient->dt = dt;
    return SVX_OK;
}

/* Integrates with the method's own weights, so that only the solves' errors are left in the
 * balance. A face counts as a whole and over the whole step, in which the first stage may
 * overshoot.
 */
static void integrate(const svx_transient *transient, double dt, const stock stages[SVX_STAGES],
                      svx_transient_state *state)
{
    double first = (1 - GAMMA) * dt * transient->voxel_volume,
           second = GAMMA * dt * transient->voxel_volume, rate = transient->units.rate;
    state->decayed +=
        transient->decay * (first * stages[0].concentration + second * stages[1].concentration);
    state->reacted += rate * (first * stages[0].reaction + second * stages[1].reaction);
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
        double inflow = rate * (first * stages[0].inflow[dir] + second * stages[1].inflow[dir]);
        state->inflow += fmax(inflow, 0);
        state->outflow += fmax(-inflow, 0);
    }
    state->time += dt;
    state->steps++;
}

static void balance(const svx_transient *transient, double sum, svx_transient_state *state)
{
    double amount = sum * transient->voxel_volume, largest = fabs(amount);
    const double others[] = {state->initial_amount, state->inflow, state->outflow, state->decayed,
                             state->reacted};
    for (size_t k = 0; k < sizeof others / sizeof *others; k++)
        largest = fmax(largest, fabs(others[k]));
    state->mean = sum / transient->conducting_voxels;
    state->uptake = amount - state->initial_amount;
    double explained = state->inflow - state->outflow - state->decayed - state->reacted;
    state->mass_balance_error = largest > 0 ? fabs(state->uptake - explained) / largest : 0;
}

static svx_status step(svx_transient *transient, double dt, svx_field *concentration,
                       svx_transient_state *state)
{
    SVX_TIMED(transient->grid->ctx, SVX_SOLVING);
    svx_context *ctx = transient->grid->ctx;
    SVX_TRY(check_concentration(transient, concentration));
    SVX_REQUIRE(ctx, dt > 0 && isfinite(dt), "the time step must be positive and finite, not %g",
                dt);
    SVX_TRY(svx_require_same(ctx, (int64_t)svx_bits_of(dt), "the ranks disagree on the time step"));
    if (dt != transient->dt) SVX_TRY(set_up(transient, dt));

    stock stocks[SVX_STAGES];
    int iterations = 0;
    for (int stage = 0; stage < SVX_STAGES; stage++) {
        svx_minimum minimum;
        SVX_TRY(pose(transient, stage, dt, concentration));
        SVX_TRY(svx_system_solve(&transient->system, transient->supply->values,
                                 transient->tolerance, svx_doubles_of(transient->stage[stage]),
                                 &minimum));
        SVX_TRY(take_stock(transient, transient->stage[stage], &stocks[stage]));
        iterations += minimum.iterations;
    }
    svx_store_doubles(transient->stage[SVX_STAGES - 1]->values, concentration);
    state->iterations += iterations;
    integrate(transient, dt, stocks, state);
    balance(transient, stocks[SVX_STAGES - 1].concentration, state);
    return svx_synchronize(ctx);
}

svx_status svx_transient_step(svx_transient *transient, double dt, svx_field *concentration,
                              svx_transient_state *state)
{
    return svx_agree(transient->grid->ctx, step(transient, dt, concentration, state));
}
