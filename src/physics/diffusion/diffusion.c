/* Steady diffusion between Dirichlet faces of 1 and 0. The flux then equals the minimum of the
 * energy E, whose error is quadratic in that of the concentration. */
#include "src/physics/diffusion/diffusion.h"

#include <math.h>

#include "core/timers.h"
#include "kernels/physics/sample_kernels.h"

/* Because of rounding: the least relative decrease of E in a step, and the accuracy of E itself. */
#define LEAST_DECREASE 1e-22
#define ENERGY_ROUNDING 1e-15

static svx_status weigh_phases(svx_diffusion *diffusion, const svx_diffusion_problem *problem)
{
    const svx_grid *grid = diffusion->grid;
    svx_context *ctx = grid->ctx;
    size_t phases = problem->phases;
    const double *diffusivity = problem->diffusivity;
    SVX_REQUIRE(ctx, diffusivity && phases == grid->phases,
                "the grid needs a diffusivity for each of its %zu phases", grid->phases);
    SVX_TRY(svx_grid_check_phases(grid));
    double least = INFINITY, most = 0;
    for (size_t phase = 0; phase < phases; phase++) {
        SVX_REQUIRE(ctx, diffusivity[phase] > 0 && isnormal(diffusivity[phase]),
                    "a diffusivity must be positive and finite, not %g", diffusivity[phase]);
        least = fmin(least, diffusivity[phase]);
        most = fmax(most, diffusivity[phase]);
    }
    for (size_t phase = 0; phase < phases; phase++) {
        double porosity = problem->porosity ? problem->porosity[phase] : 0;
        SVX_REQUIRE(ctx, porosity >= 0 && porosity <= 1,
                    "a porosity must be above 0 and at most 1, not %g", porosity);
        diffusion->relative[phase] = diffusivity[phase] / most;
        diffusion->porosity[phase] = porosity > 0 ? porosity : diffusion->relative[phase];
    }
    diffusion->contrast = most / least;
    return svx_units_choose(grid, least, most, &diffusion->units);
}

/* Counts the voxels in `masks`, and their share of the sample, weighted by porosity. */
static svx_status find_effective_fraction(const svx_diffusion *diffusion, const uint64_t *masks,
                                          int64_t *voxels, double *fraction)
{
    const svx_grid *grid = diffusion->grid;
    const double *weights = grid->phases > 1 ? diffusion->porosity : NULL;
    svx_sums total;
    SVX_TRY(svx_count_voxels_in(grid, masks, weights, &total));
    *voxels = (int64_t)total.of[0];
    *fraction =
        (weights ? total.of[1] : total.of[0] * diffusion->porosity[0]) / svx_sample_voxels(grid);
    return SVX_OK;
}

static svx_status find_surface(svx_diffusion *diffusion, svx_walls walls)
{
    const svx_grid *grid = diffusion->grid;
    svx_wall_weights weights = {0};
    SVX_TRY(svx_walls_weigh(grid, &diffusion->units, walls, grid->voxels.view.masks, &weights));
    for (int axis = 0; axis < 3; axis++)
        diffusion->specific_surface +=
            weights.across[axis] / diffusion->units.edge[axis] / svx_sample_voxels(grid);
    return SVX_OK;
}

static svx_status prepare(const svx_grid *grid, const svx_diffusion_problem *problem,
                          svx_diffusion **out)
{
    SVX_REQUIRE(grid->ctx, problem, "the problem is NULL");
    SVX_REQUIRE(grid->ctx, svx_box_voxels(grid) > 0,
                "an effective diffusivity needs a domain with a shape along every axis");
    svx_arena memory = svx_arena_on(grid->ctx);
    svx_diffusion *diffusion = *out = SVX_NEW_HOST(&memory, svx_diffusion, 1);
    SVX_TRY(memory.status);
    *diffusion =
        (svx_diffusion){.memory = memory, .grid = (svx_grid *)grid, .version = grid->version};
    SVX_TRY(svx_walls_choose(grid, problem->walls, &diffusion->walls));
    SVX_TRY(weigh_phases(diffusion, problem));
    int64_t voxels = 0;
    SVX_TRY(find_effective_fraction(diffusion, grid->voxels.view.masks, &voxels,
                                    &diffusion->effective_fraction));
    SVX_TRY(find_surface(diffusion, problem->walls));
    SVX_TRY(svx_warn_of_sample(&diffusion->warnings, grid));
    svx_progress(grid->ctx, "finding connected paths", 0);
    SVX_TRY(svx_components_create(&diffusion->memory, grid, &diffusion->components));
    return svx_synchronize(grid->ctx);
}

svx_status svx_diffusion_create_for(const svx_grid *grid, const svx_diffusion_problem *problem,
                                    svx_diffusion **out)
{
    svx_diffusion *diffusion = NULL;
    svx_status status = svx_agree(grid->ctx, prepare(grid, problem, &diffusion));
    if (status != SVX_OK) svx_diffusion_destroy(diffusion);
    *out = status == SVX_OK ? diffusion : NULL;
    return status;
}

svx_status svx_diffusion_create(const svx_grid *grid, size_t phases, const double *diffusivity,
                                svx_diffusion **out)
{
    const svx_diffusion_problem problem = {.phases = phases, .diffusivity = diffusivity};
    return svx_diffusion_create_for(grid, &problem, out);
}

void svx_diffusion_destroy(svx_diffusion *diffusion)
{
    if (diffusion) svx_arena_release(&diffusion->memory);
}

/* Joins the clusters that touch both ends of `axis`. */
static svx_status connect(svx_diffusion *diffusion, svx_axis axis, svx_system *system)
{
    const svx_grid *grid = diffusion->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_medium medium = {.units = diffusion->units,
                         .of_phase = diffusion->contrast > 1 ? diffusion->relative : NULL,
                         .dirichlet_faces = 3u << 2 * axis};
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    svx_components_select(&diffusion->components, medium.dirichlet_faces, masks);
    SVX_TRY(svx_system_connect(system, grid, masks, &medium));
    return find_effective_fraction(diffusion, masks, &diffusion->result.unknowns,
                                   &diffusion->result.effective_percolating_fraction);
}

static void guess_linear_profile(const svx_grid *grid, svx_axis axis, svx_system *system)
{
    system->schur.dirichlet[(size_t)2 * axis] = 1;
    SVX_LAUNCH(grid->ctx, linear_profile, svx_word_parts(grid->ctx, svx_grid_owned_words(grid)),
               grid->blocks, system->network.voxels[SVX_BLACK].view, axis,
               -1 / (double)grid->blocks.shape[axis], system->cg.solution);
}

static svx_status iterate(const svx_diffusion *diffusion, svx_system *system, svx_axis axis,
                          svx_errors goal, svx_diffusion_iterate *history,
                          svx_diffusion_result *result)
{
    const svx_grid *grid = diffusion->grid;
    double length = (double)grid->blocks.shape[axis], began = svx_now();
    svx_cg_result solved;
    SVX_TRY(svx_cg_minimise(&system->cg, goal, svx_solving_along(axis), &solved));

    for (int k = 0; k < solved.iterations; k++) {
        double relative = solved.history[k].energy * length * length / svx_sample_voxels(grid) /
                          diffusion->units.along[axis];
        history[k] =
            (svx_diffusion_iterate){relative * diffusion->units.conductivity,
                                    fmax(solved.history[k].errors.energy, ENERGY_ROUNDING)};
    }
    result->iterations = solved.iterations;
    result->d_eff = history[solved.iterations - 1].d_eff;
    result->error_estimate = history[solved.iterations - 1].error_estimate;
    result->solve_seconds = svx_now() - began;
    return SVX_OK;
}

static void derive_numbers(const svx_diffusion *diffusion, svx_diffusion_result *result)
{
    double sample = svx_sample_voxels(diffusion->grid);
    double porosity = result->effective_fraction = diffusion->effective_fraction;
    double relative = result->d_eff / diffusion->units.conductivity;
    bool open = result->unknowns > 0;
    result->tortuosity = open ? porosity / relative : INFINITY;
    result->percolating_tortuosity =
        open ? result->effective_percolating_fraction / relative : INFINITY;
    result->formation_factor = open ? 1 / relative : INFINITY;
    result->bruggeman_exponent = open && porosity < 1 ? log(relative) / log(porosity) : NAN;
    result->volume_fraction = (double)svx_grid_size(diffusion->grid) / sample;
    result->percolating_fraction = (double)result->unknowns / sample;
    result->specific_surface = diffusion->specific_surface;
}

/* The second solve, which starts from the first one's solution. */
static svx_status solve_smooth(svx_diffusion *diffusion, svx_system *system, svx_axis axis,
                               double tolerance)
{
    svx_diffusion_result *first = &diffusion->result, *smooth = &diffusion->smooth;
    *smooth = *first;
    smooth->history = diffusion->smooth_history;
    double began = svx_now();
    if (first->unknowns > 0) SVX_TRY(svx_system_smooth(system, diffusion->relative));
    smooth->setup_seconds = svx_now() - began;
    if (first->unknowns > 0)
        SVX_TRY(iterate(diffusion, system, axis,
                        (svx_errors){.energy = svx_second_tolerance(tolerance)},
                        diffusion->smooth_history, smooth));
    derive_numbers(diffusion, smooth);
    first->smooth = smooth;
    first->resolution_error = svx_resolution_error(first->d_eff, smooth->d_eff);
    return SVX_OK;
}

/* The tortuosity assumes that the largest diffusivity is the pore fluid's. No phase can then
 * conduct more than its porosity times that. */
static void warn_of_porosities(svx_diffusion *diffusion)
{
    for (size_t phase = 0; phase < diffusion->grid->phases; phase++)
        if (diffusion->porosity[phase] < (1 - 1e-9) * diffusion->relative[phase])
            svx_warn(&diffusion->result.warnings, SVX_WARN_FASTER_FLUID);
}

static svx_status solve(svx_diffusion *diffusion, svx_axis axis, double tolerance,
                        const svx_diffusion_extras *extras)
{
    const svx_grid *grid = diffusion->grid;
    svx_context *ctx = grid->ctx;
    SVX_TRY(svx_check_axis(grid, diffusion->version, axis));
    SVX_TRY(svx_check_tolerance(ctx, tolerance));
    svx_field *const *flux = extras->flux;
    SVX_TRY(svx_flux_check(grid, flux, extras->concentration));
    SVX_TRY(svx_require_same(ctx, extras->profile, "the ranks ask for different extras"));
    bool wants_extras =
        extras->profile || extras->concentration || flux[SVX_Z] || flux[SVX_Y] || flux[SVX_X];
    SVX_TIMED(ctx, SVX_SETTING_UP);
    svx_errors goal = {.energy = tolerance};
    if (wants_extras) {
        /* E's error sums the squared flux errors over the diffusivities, so allow for contrast. */
        goal.energy = fmax(tolerance * tolerance / diffusion->contrast, LEAST_DECREASE);
        goal.solution = tolerance;
    }

    double began = svx_now();
    svx_diffusion_result *result = &diffusion->result;
    *result = (svx_diffusion_result){
        .history = diffusion->history, .warnings = diffusion->warnings, .resolution_error = NAN};
    svx_warn_of_axes(&result->warnings, grid, 1U << axis);
    warn_of_porosities(diffusion);
    SVX_ON_RETURN(svx_system_release) svx_system system = {0};
    svx_progress(ctx, "setting up", 0);
    SVX_TRY(connect(diffusion, axis, &system));
    result->setup_seconds = svx_now() - began;
    if (result->unknowns > 0) {
        svx_progress(ctx, "setting up", 1.0 / 3);
        bool floats_will_do = system.network.colours->form == SVX_UNIFORM && !wants_extras;
        SVX_TRY(svx_system_prepare(&system, floats_will_do ? SVX_F32 : SVX_F64));
        SVX_TRY(svx_agree(ctx, svx_synchronize(ctx)));
        if (diffusion->walls == SVX_WALLS_SMOOTH)
            SVX_TRY(svx_system_smooth(&system, diffusion->relative));
        guess_linear_profile(grid, axis, &system);
        result->setup_seconds = svx_now() - began;
        SVX_TRY(iterate(diffusion, &system, axis, goal, diffusion->history, result));
    }
    derive_numbers(diffusion, result);

    /* Memory is at its peak here, so each part of the solver goes as soon as it can. */
    bool solves_again = diffusion->walls == SVX_WALLS_BOTH;
    if (!solves_again) svx_multigrid_release(&system.multigrid);
    SVX_SCRATCH(scratch, ctx);
    svx_field *solution =
        wants_extras ? svx_field_scratch(&scratch, diffusion->grid, SVX_F64, NAN) : NULL;
    SVX_TRY(scratch.status);
    if (solution && result->unknowns > 0)
        svx_system_scatter(&system, 1, svx_field_overwrite(solution));
    if (solves_again) SVX_TRY(solve_smooth(diffusion, &system, axis, tolerance));
    svx_system_release(&system);
    return solution ? svx_diffusion_extras_write(diffusion, axis, solution, extras) : SVX_OK;
}

svx_status svx_diffusion_solve(svx_diffusion *diffusion, svx_axis axis, double tolerance,
                               const svx_diffusion_extras *extras, const svx_diffusion_result **out)
{
    const svx_diffusion_extras none = {0};
    svx_status status =
        svx_agree(diffusion->grid->ctx, solve(diffusion, axis, tolerance, extras ? extras : &none));
    *out = status == SVX_OK ? &diffusion->result : NULL;
    return status;
}
