/* Time steps by the two-stage, L-stable SDIRK method of second order. Both stages are backward
 * Euler steps of the same length, so they share one multigrid. */
#include "src/physics/transient/transient.h"

#include <math.h>

#include "core/timers.h"
#include "kernels/physics/transient/transient.svx.h"
#include "src/physics/smooth.h"

#define GAMMA 0.29289321881345247560 /* 1 - sqrt(1 / 2): a stage's share of the step */
/* From this shift on, a stage is so well conditioned that its work vectors can be floats. */
#define SHIFT_FOR_FLOATS 1e-3

/* The diagonal shift that a stage adds to a voxel of porosity 1. */
static double mass_term(const svx_transient *transient, double dt)
{
    return 1 / (GAMMA * dt * transient->units.rate);
}

static const svx_interval UNLIMITED = {-INFINITY, INFINITY};

/* The Dirichlet values, less `base`. */
static svx_boundary boundary_above(const svx_transient *transient, double base)
{
    svx_boundary boundary = transient->marking.boundary;
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) boundary.value[dir] -= base;
    return boundary;
}

static svx_status add_offset(svx_transient *transient, svx_field *from, double by,
                             svx_interval limits, svx_field *to, svx_interval *range)
{
    svx_totals totals;
    SVX_TRY(SVX_RUN(transient->grid, offset_concentration, range ? &totals : NULL, .from = from,
                    .marks = transient->marking.marks, .to = to, .by = by, .low = limits.low,
                    .high = limits.high));
    if (range) *range = (svx_interval){totals.min, totals.max};
    return SVX_OK;
}

/* Sets a stage's source and guess. The first stage starts from `before`. The second extrapolates
 * the first, over 1 - GAMMA of the step for its start and over the whole step for its guess. */
static svx_status set_stage(svx_transient *transient, int stage, double base)
{
    return SVX_RUN(transient->grid, set_stage_source, NULL, .diffusivity = transient->diffusivity,
                   .porosity = transient->porosity, .before = transient->before,
                   .first = stage == 0 ? transient->before : transient->stage[0],
                   .marks = transient->marking.marks, .source = transient->source,
                   .guess = transient->stage[stage], .boundary = boundary_above(transient, base),
                   .mass_term = mass_term(transient, transient->dt),
                   .to_start = (1 - GAMMA) / GAMMA, .to_guess = 1 / GAMMA);
}

static svx_status check_concentration(const svx_transient *transient, const svx_field *field)
{
    SVX_TRY(svx_check_unchanged(transient->grid, transient->version));
    SVX_REQUIRE(transient->grid->ctx,
                field && field->grid == transient->grid && !field->parts && field->type == SVX_F64,
                "the concentration must be a field of the solver's grid, of SVX_F64");
    return SVX_OK;
}

svx_status svx_transient_load(svx_transient *transient, svx_field *concentration,
                              svx_interval *range)
{
    SVX_TRY(check_concentration(transient, concentration));
    return add_offset(transient, concentration, 0, UNLIMITED, transient->stage[0], range);
}

/* Sums over the voxels, in the network's units. */
typedef struct balance_sums {
    double concentration, reaction, inflow[SVX_DIRECTIONS];
} balance_sums;

/* One pass for each axis that has a fixed face, and at least one. */
static svx_status sum_balance(svx_transient *transient, svx_field *concentration, double base,
                              balance_sums *out)
{
    *out = (balance_sums){0};
    unsigned faces = transient->marking.dirichlet_faces ? transient->marking.dirichlet_faces : 1;
    for (int low = 0; low < SVX_DIRECTIONS; low += 2) {
        if (!(faces >> low & 3)) continue;
        svx_totals totals;
        SVX_TRY(SVX_RUN(transient->grid, sum_balance, &totals,
                        .diffusivity = transient->diffusivity, .porosity = transient->porosity,
                        .reaction = transient->reaction, .concentration = concentration,
                        .marks = transient->marking.marks,
                        .boundary = boundary_above(transient, base), .axis = low / 2));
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
    balance_sums first;
    SVX_TRY(svx_load_quantity(initial, "the initial concentration", 1, transient->stage[1]));
    SVX_TRY(svx_transient_load(transient, transient->stage[1], NULL));
    SVX_TRY(sum_balance(transient, transient->stage[0], 0, &first));
    SVX_REQUIRE(transient->grid->ctx, isfinite(first.concentration),
                "the initial concentration is NaN or infinite at a voxel that conducts");
    svx_store_doubles(transient->stage[0]->values, concentration);
    *state = (svx_transient_state){.initial_amount = first.concentration * transient->voxel_volume,
                                   .mean = first.concentration / transient->storage};
    return svx_synchronize(transient->grid->ctx);
}

svx_status svx_transient_start(svx_transient *transient, svx_quantity initial,
                               svx_field *concentration, svx_transient_state *state)
{
    return svx_agree(transient->grid->ctx, start(transient, initial, concentration, state));
}

/* The Dirichlet faces and the reacting surfaces become part of each voxel's shift. */
static svx_status find_shifts(svx_transient *transient, double everywhere, svx_medium *medium)
{
    svx_field *shift = transient->source;
    SVX_TRY(SVX_RUN(transient->grid, find_shift, NULL, .diffusivity = transient->diffusivity,
                    .porosity = transient->porosity, .reaction = transient->reaction,
                    .marks = transient->marking.marks, .shift = shift,
                    .boundary = transient->marking.boundary, .everywhere = everywhere));
    medium->shift = shift->values;
    return SVX_OK;
}

/* `everywhere` is the shift of a voxel of porosity 1. In a plain pore space all voxels have one
 * even shift, so none is stored, and the network serves for any such step. */
static svx_status build_system(svx_transient *transient, double everywhere, bool is_built)
{
    svx_grid *grid = transient->grid;
    svx_system *system = &transient->system;
    double least_shift = everywhere * transient->least_porosity;
    svx_type type = least_shift >= SHIFT_FOR_FLOATS ? SVX_F32 : SVX_F64;
    svx_medium medium = {.units = transient->units,
                         .of_phase = transient->phases_differ ? transient->relative : NULL};
    if (type == SVX_F32 && !transient->reacts && !transient->porosities_differ &&
        svx_network_form(grid->blocks, &medium) == SVX_UNIFORM) {
        if (is_built && system->network.colours->even_shift > 0)
            return svx_agree(grid->ctx, svx_system_change_shift(system, least_shift));
        medium.even_shift = least_shift;
        medium.dirichlet_faces = transient->marking.dirichlet_faces;
    }
    svx_system_release(system);
    if (medium.even_shift == 0) SVX_TRY(find_shifts(transient, everywhere, &medium));
    SVX_TRY(svx_system_connect(system, grid, transient->marking.masks, &medium));
    system->least_shift = least_shift;
    SVX_TRY(svx_agree(grid->ctx, svx_system_prepare(system, type)));
    if (transient->walls != SVX_WALLS_SMOOTH) return SVX_OK;
    return svx_system_smooth(system, transient->relative);
}

static svx_status set_up(svx_transient *transient, double dt)
{
    SVX_TIMED(transient->grid->ctx, SVX_SETTING_UP);
    double rate = transient->units.rate, least = SVX_LEAST_SHIFT / transient->least_porosity;
    double everywhere = mass_term(transient, dt) + transient->decay / rate;
    SVX_REQUIRE(transient->grid->ctx, everywhere >= least,
                "the time step %g is too long for these voxels and diffusivities; the limit is %g, "
                "so end the run sooner or give a shorter `dt`",
                dt, 1 / (GAMMA * least * rate));
    bool is_built = transient->dt > 0;
    transient->dt = 0;
    SVX_TRY(build_system(transient, everywhere, is_built));
    transient->dt = dt;
    return SVX_OK;
}

/* Integrates with the method's own weights, so that only the solves' errors are left in the
 * balance. */
static void integrate(const svx_transient *transient, int stage, const balance_sums *now,
                      svx_attempt *attempt)
{
    double weight = (stage == 0 ? 1 - GAMMA : GAMMA) * transient->dt * transient->voxel_volume;
    attempt->decayed += weight * transient->decay * now->concentration;
    attempt->reacted += weight * transient->units.rate * now->reaction;
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
        attempt->inflow[dir] += weight * transient->units.rate * now->inflow[dir];
}

static svx_status solve_stage(svx_transient *transient, const svx_step_plan *plan, int stage,
                              svx_attempt *attempt)
{
    svx_cg_result minimum;
    balance_sums now;
    SVX_TRY(set_stage(transient, stage, plan->base));
    SVX_TRY(svx_system_solve(&transient->system, transient->source->values, plan->tolerance,
                             plan->size, svx_field_overwrite(transient->stage[stage]), &minimum));
    SVX_TRY(sum_balance(transient, transient->stage[stage], plan->base, &now));
    attempt->iterations += minimum.iterations;
    attempt->sum = now.concentration + plan->base * transient->storage;
    integrate(transient, stage, &now, attempt);
    return SVX_OK;
}

svx_status svx_transient_attempt(svx_transient *transient, const svx_step_plan *plan,
                                 svx_field *concentration, svx_attempt *out)
{
    double dt = plan->dt / plan->substeps;
    if (dt != transient->dt) SVX_TRY(set_up(transient, dt));
    *out = (svx_attempt){0};
    svx_field *last = transient->stage[SVX_STAGES - 1];
    for (int substep = 0; substep < plan->substeps; substep++) {
        SVX_TRY(add_offset(transient, substep == 0 ? concentration : last,
                           substep == 0 ? -plan->base : 0, UNLIMITED, transient->before, NULL));
        for (int stage = 0; stage < SVX_STAGES; stage++)
            SVX_TRY(solve_stage(transient, plan, stage, out));
    }
    svx_totals totals;
    SVX_TRY(SVX_RUN(transient->grid, find_predictor_error, &totals, .before = transient->before,
                    .first = transient->stage[0], .second = last, .marks = transient->marking.marks,
                    .to_guess = 1 / GAMMA));
    out->predictor_error = totals.max;
    return add_offset(transient, last, plan->base, plan->limits, transient->stage[0], &out->range);
}
