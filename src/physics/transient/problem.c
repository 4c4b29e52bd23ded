/* Checking a transient problem, and turning it into fields. */
#include <math.h>

#include "core/timers.h"
#include "kernels/physics/transient/transient.svx.h"
#include "src/physics/sample.h"
#include "src/physics/smooth.h"
#include "src/physics/transient/transient.h"
#include "src/physics/warnings.h"

#define DEFAULT_TOLERANCE 1e-8
#define MOST_IMBALANCE 1e-3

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

static svx_status find_storage(svx_transient *transient, const svx_transient_problem *problem)
{
    svx_grid *grid = transient->grid;
    double porosity[SVX_MAX_PHASES] = {0}, most_porosity = 0;
    transient->least_porosity = 1;
    transient->fastest_rate = transient->decay;
    for (size_t phase = 0; phase < grid->phases; phase++) {
        if (transient->relative[phase] == 0) continue;
        double share = porosity[phase] = problem->porosity ? problem->porosity[phase] : 1;
        SVX_REQUIRE(grid->ctx, share > 0 && share <= 1,
                    "a porosity must be above 0 and at most 1, not %g", share);
        transient->least_porosity = fmin(transient->least_porosity, share);
        most_porosity = fmax(most_porosity, share);
        transient->fastest_rate = fmax(transient->fastest_rate,
                                       transient->units.rate * transient->relative[phase] / share);
    }
    transient->porosities_differ = transient->least_porosity < most_porosity;
    svx_totals totals;
    SVX_TRY(svx_load_phases(porosity, transient->porosity));
    SVX_TRY(SVX_RUN(grid, sum_porosity, &totals, .porosity = transient->porosity));
    const double *edge = transient->units.edge;
    transient->voxel_volume = edge[0] * edge[1] * edge[2];
    transient->storage = totals.sum[0];
    SVX_REQUIRE(grid->ctx, transient->storage > 0, "no voxel conducts");
    return SVX_OK;
}

static svx_status find_surfaces(svx_transient *transient, const svx_transient_problem *problem)
{
    svx_grid *grid = transient->grid;
    svx_field *scratch = transient->source;
    double is_solid[SVX_MAX_PHASES], *surface_rate = transient->surface_rate;
    for (size_t phase = 0; phase < grid->phases; phase++) {
        is_solid[phase] = transient->relative[phase] == 0;
        surface_rate[phase] = problem->surface_rate ? fabs(problem->surface_rate[phase]) : 0;
        transient->has_surface_rate |= surface_rate[phase] > 0;
    }
    SVX_TRY(svx_load_phases(transient->relative, transient->diffusivity));
    SVX_TRY(svx_load_phases(is_solid, scratch));
    SVX_TRY(svx_marking_create(&transient->memory, grid, &transient->units, problem->faces, scratch,
                               &transient->marking));
    return transient->has_surface_rate ? svx_transient_find_reaction(transient) : SVX_OK;
}

static svx_status check_sample(svx_transient *transient, const svx_transient_problem *problem)
{
    unsigned dirichlet_axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!problem->faces[axis][0].fixed && !problem->faces[axis][1].fixed) continue;
        SVX_TRY(svx_check_cross_section(transient->grid, axis));
        dirichlet_axes |= 1U << axis;
    }
    SVX_TRY(svx_warn_of_sample(&transient->warnings, transient->grid));
    svx_warn_of_axes(&transient->warnings, transient->grid, dirichlet_axes);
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
    SVX_TRY(svx_walls_choose(grid, problem->walls, &transient->walls));
    SVX_TRY(check_sample(transient, problem));
    SVX_TRY(weigh_phases(transient, problem));
    svx_field **fields[] = {&transient->diffusivity, &transient->porosity, &transient->reaction,
                            &transient->source,      &transient->before,   &transient->stage[0],
                            &transient->stage[1]};
    for (size_t k = 0; k < sizeof fields / sizeof *fields; k++)
        *fields[k] = svx_field_scratch(&transient->memory, grid, SVX_F64, 0);
    SVX_TRY(transient->memory.status);
    SVX_TRY(find_storage(transient, problem));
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

/* A very long step magnifies the error of the flow through a face, which upsets the balance. */
svx_warnings svx_transient_warnings(const svx_transient *transient,
                                    const svx_transient_state *state)
{
    svx_warnings warnings = transient->warnings;
    if (state->mass_balance_error > MOST_IMBALANCE) svx_warn(&warnings, SVX_WARN_MASS_BALANCE);
    return warnings;
}

void svx_transient_destroy(svx_transient *transient)
{
    if (!transient) return;
    svx_system_release(&transient->system);
    svx_arena_release(&transient->memory);
}
