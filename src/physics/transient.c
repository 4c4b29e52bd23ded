/* Time steps by the two-stage, L-stable Runge-Kutta method of second order whose stages are both
 * backward Euler steps of one length, so that they share a multigrid. */
#include <sparvox/transient.h>

#include <math.h>
#include <string.h>

#include "kernels/diffusion/transient.svx.h"
#include "src/core/timers.h"
#include "src/physics/flux.h"
#include "src/solvers/system.h"

#define GAMMA 0.29289321881345247560 /* 1 - sqrt(1 / 2): a stage's share of the step */
#define AS_GOOD_AS_INFINITE 1e100    /* of a relative diffusivity */
#define DEFAULT_TOLERANCE 1e-8
enum { STAGES = 2 };

struct svx_transient {
    svx_arena memory;
    svx_grid *grid;
    uint64_t version; /* of the grid */
    double decay, tolerance;
    svx_units units;
    double relative[SVX_MAX_PHASES]; /* the diffusivities, in those units */
    double surface_rate[SVX_MAX_PHASES];
    bool phases_differ; /* among those that conduct */
    double voxel_volume, conducting_voxels;
    svx_marking marking;
    svx_field *diffusivity, *reaction, *supply, *stage[STAGES];

    double dt; /* that the system is set up for, or 0 */
    svx_system system;
};

static svx_status weigh_phases(svx_transient *transient, const svx_transient_problem *problem)
{
    const svx_grid *grid = transient->grid;
    svx_context *ctx = grid->ctx;
    SVX_REQUIRE(ctx, problem->diffusivity && problem->phases == grid->phases,
                "the grid needs a diffusivity for each of its %zu phases", grid->phases);
    SVX_TRY(svx_grid_check_phases(grid));
    double least = INFINITY, most = 0;
    for (size_t phase = 0; phase < grid->phases; phase++) {
        double diffusivity = problem->diffusivity[phase];
        double rate = problem->surface_rate ? problem->surface_rate[phase] : 0;
        SVX_REQUIRE(ctx, diffusivity >= 0 && isfinite(diffusivity),
                    "a diffusivity must be finite and not negative, not %g", diffusivity);
        SVX_REQUIRE(ctx, rate >= 0 && isfinite(rate),
                    "a surface rate must be finite and not negative, not %g", rate);
        SVX_REQUIRE(ctx, rate == 0 || diffusivity == 0,
                    "phase %zu has both a diffusivity and a surface rate; only a solid can react",
                    phase);
        least = diffusivity > 0 ? fmin(least, diffusivity) : least;
        most = fmax(most, diffusivity);
    }
    SVX_REQUIRE(ctx, most > 0, "no phase conducts");
    for (size_t phase = 0; phase < grid->phases; phase++)
        transient->relative[phase] = fabs(problem->diffusivity[phase]) / most;
    transient->phases_differ = least < most;
    return svx_units_choose(grid, least, most, &transient->units);
}

static svx_status find_surfaces(svx_transient *transient, const svx_transient_problem *problem)
{
    svx_grid *grid = transient->grid;
    svx_field *scratch = transient->supply;
    const double *edge = transient->units.edge, rate = transient->units.rate;
    double is_solid[SVX_MAX_PHASES], *surface_rate = transient->surface_rate;
    for (size_t phase = 0; phase < grid->phases; phase++) {
        is_solid[phase] = transient->relative[phase] == 0;
        surface_rate[phase] = problem->surface_rate ? fabs(problem->surface_rate[phase]) : 0;
    }
    SVX_TRY(svx_load_phases(transient->relative, transient->diffusivity));
    SVX_TRY(svx_load_phases(is_solid, scratch));
    SVX_TRY(svx_marking_create(&transient->memory, grid, &transient->units, problem->faces, scratch,
                               &transient->marking));
    SVX_TRY(svx_load_phases(surface_rate, scratch));
    svx_totals totals;
    SVX_TRY(SVX_RUN(grid, find_reaction, &totals, .diffusivity = transient->diffusivity,
                    .surface_rate = scratch, .reaction = transient->reaction,
                    .boundary = transient->marking.boundary,
                    .speed_of_one = {rate * edge[0], rate * edge[1], rate * edge[2]}));
    transient->voxel_volume = edge[0] * edge[1] * edge[2];
    transient->conducting_voxels = totals.sum[0];
    SVX_REQUIRE(grid->ctx, transient->conducting_voxels > 0, "no voxel conducts");
    return SVX_OK;
}

static svx_status prepare(svx_grid *grid, const svx_transient_problem *problem, svx_transient **out)
{
    SVX_TIMED(grid->ctx, SVX_SETTING_UP);
    double tolerance = problem->tolerance == 0 ? DEFAULT_TOLERANCE : problem->tolerance;
    SVX_TRY(svx_check_tolerance(grid->ctx, tolerance));
    SVX_REQUIRE(grid->ctx, problem->decay >= 0 && isfinite(problem->decay),
                "the decay rate must be finite and not negative, not %g", problem->decay);
    svx_arena memory = svx_arena_on(grid->ctx);
    svx_transient *transient = *out = SVX_NEW_HOST(&memory, svx_transient, 1);
    SVX_TRY(memory.status);
    *transient = (svx_transient){.memory = memory,
                                 .grid = grid,
                                 .version = grid->version,
                                 .decay = problem->decay,
                                 .tolerance = tolerance};
    SVX_TRY(weigh_phases(transient, problem));
    svx_field **fields[] = {&transient->diffusivity, &transient->reaction, &transient->supply,
                            &transient->stage[0], &transient->stage[1]};
    for (size_t k = 0; k < sizeof fields / sizeof *fields; k++)
        *fields[k] = svx_field_scratch(&transient->memory, grid, SVX_F64, 0);
    SVX_TRY(transient->memory.status);
    return find_surfaces(transient, problem);
}

svx_status svx_transient_create(svx_grid *grid, const svx_transient_problem *problem,
                                svx_transient **out)
{
    svx_transient *transient = NULL;
    svx_status status = svx_agree(grid->ctx, prepare(grid, problem, &transient));
    if (status != SVX_OK) svx_transient_destroy(transient);
    *out = status == SVX_OK ? transient : NULL;
    return status;
}

void svx_transient_destroy(svx_transient *transient)
{
    if (!transient) return;
    svx_system_release(&transient->system);
    svx_arena_release(&transient->memory);
}

static svx_status check_concentration(const svx_transient *transient, const svx_field *field)
{
    SVX_TRY(svx_check_unchanged(transient->grid, transient->version));
    SVX_REQUIRE(transient->grid->ctx,
                field && field->grid == transient->grid && field->type == SVX_F64,
                "the concentration must be a field of the solver's grid, of SVX_F64");
    return SVX_OK;
}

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
    SVX_TRY(pose(transient, 0, INFINITY, transient->stage[1])); /* for its NaN in the solids */
    SVX_TRY(take_stock(transient, transient->stage[0], &first));
    SVX_REQUIRE(transient->grid->ctx, isfinite(first.concentration),
                "the initial concentration must be finite wherever a voxel conducts");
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
static void integrate(const svx_transient *transient, double dt, const stock stages[STAGES],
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
    int64_t bits = 0;
    memcpy(&bits, &dt, sizeof bits);
    SVX_TRY(svx_require_same(ctx, bits, "the ranks disagree on the time step"));
    if (dt != transient->dt) SVX_TRY(set_up(transient, dt));

    stock stocks[STAGES];
    int iterations = 0;
    for (int stage = 0; stage < STAGES; stage++) {
        svx_minimum minimum;
        SVX_TRY(pose(transient, stage, dt, concentration));
        SVX_TRY(svx_system_solve(&transient->system, transient->supply->values,
                                 transient->tolerance, svx_doubles_of(transient->stage[stage]),
                                 &minimum));
        SVX_TRY(take_stock(transient, transient->stage[stage], &stocks[stage]));
        iterations += minimum.iterations;
    }
    svx_store_doubles(transient->stage[STAGES - 1]->values, concentration);
    state->iterations += iterations;
    integrate(transient, dt, stocks, state);
    balance(transient, stocks[STAGES - 1].concentration, state);
    return svx_synchronize(ctx);
}

svx_status svx_transient_step(svx_transient *transient, double dt, svx_field *concentration,
                              svx_transient_state *state)
{
    return svx_agree(transient->grid->ctx, step(transient, dt, concentration, state));
}

/* Along one axis, a solid of surface rate k acts as an empty voxel of diffusivity k h / 2. */
static svx_status load_with_sinks(const svx_transient *transient, int axis, svx_field *diffusivity)
{
    const svx_units *units = &transient->units;
    double of_phase[SVX_MAX_PHASES], unit = units->along[axis] * units->rate * units->edge[axis];
    for (size_t phase = 0; phase < transient->grid->phases; phase++)
        of_phase[phase] = transient->relative[phase] +
                          fmin(transient->surface_rate[phase] / (2 * unit), AS_GOOD_AS_INFINITE);
    return svx_load_phases(of_phase, diffusivity);
}

static svx_status find_fluxes(svx_transient *transient, svx_field *concentration,
                              svx_field *const flux[3])
{
    SVX_TRY(check_concentration(transient, concentration));
    SVX_TRY(svx_flux_check(transient->grid, flux, concentration));
    SVX_TRY(pose(transient, 0, INFINITY, concentration)); /* for its NaN in the solids */
    for (int axis = 0; axis < 3; axis++) {
        if (!flux[axis]) continue;
        SVX_TRY(load_with_sinks(transient, axis, transient->supply));
        SVX_TRY(svx_flux_find(&transient->units, &transient->marking, transient->supply,
                              transient->stage[0], axis, flux[axis]));
    }
    return svx_synchronize(transient->grid->ctx);
}

svx_status svx_transient_flux(svx_transient *transient, svx_field *concentration,
                              svx_field *const flux[3])
{
    return svx_agree(transient->grid->ctx, find_fluxes(transient, concentration, flux));
}
