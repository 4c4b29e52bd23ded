/* Permeability. With a pressure drop of 1, the flow rate equals 2 b.x - x.Mx for the Stokes system
 * M x = b. That form is stationary at the solution, so its error is quadratic in that of x. */
#include <sparvox/permeability.h>

#include <math.h>

#include "core/timers.h"
#include "src/physics/permeability/stokes.h"
#include "src/physics/sample.h"
#include "src/physics/smooth.h"
#include "src/physics/warnings.h"
#include "src/solvers/krylov/krylov.h"

enum { MOST_ITERATIONS = 2000, WINDOW = 5, FIELDS = 10 };
#define LEAST_GOAL 1e-12 /* k's own rounding error is not far below this */
#define MARGIN 30        /* on r . B r; see is_done */
/* Past this share of the pressure drop, the unresolved gaps decide the error of k. */
#define MOST_NARROW_SHARE 0.1

struct svx_permeability {
    svx_arena memory;
    const svx_grid *grid;
    uint64_t version; /* of the grid */
    svx_components components;
    svx_units units;
    svx_walls walls;
    svx_warnings warnings; /* of the sample */

    svx_permeability_result result, smooth;
    svx_permeability_iterate history[MOST_ITERATIONS], smooth_history[MOST_ITERATIONS];
    svx_layer *profile;
};

static svx_status prepare(const svx_grid *grid, svx_walls walls, svx_permeability **out)
{
    svx_context *ctx = grid->ctx;
    const bool *periodic = grid->domain.periodic;
    SVX_REQUIRE(ctx, svx_box_voxels(grid) > 0 && !periodic[0] && !periodic[1] && !periodic[2],
                "a permeability needs a domain with a shape along every axis, and none periodic");
    SVX_REQUIRE(ctx, (double)svx_grid_size(grid) < svx_box_voxels(grid),
                "every voxel is fluid, so nothing holds the flow back and the permeability is "
                "infinite; the box must hold some solid");
    svx_arena memory = svx_arena_on(ctx);
    svx_permeability *permeability = *out = SVX_NEW_HOST(&memory, svx_permeability, 1);
    SVX_TRY(memory.status);
    permeability->memory = memory;
    permeability->grid = grid;
    permeability->version = grid->version;
    SVX_TRY(svx_walls_choose(grid, walls, &permeability->walls));
    SVX_TRY(svx_units_choose(grid, 1, 1, &permeability->units));
    SVX_TRY(svx_warn_of_sample(&permeability->warnings, grid));
    svx_progress(ctx, "finding connected paths", 0);
    SVX_TRY(svx_components_create(&permeability->memory, grid, &permeability->components));
    return svx_synchronize(ctx);
}

svx_status svx_permeability_create_for(const svx_grid *grid, svx_walls walls,
                                       svx_permeability **out)
{
    svx_permeability *permeability = NULL;
    svx_status status = svx_agree(grid->ctx, prepare(grid, walls, &permeability));
    if (status != SVX_OK) svx_permeability_destroy(permeability);
    *out = status == SVX_OK ? permeability : NULL;
    return status;
}

svx_status svx_permeability_create(const svx_grid *grid, svx_permeability **out)
{
    return svx_permeability_create_for(grid, SVX_WALLS_DEFAULT, out);
}

void svx_permeability_destroy(svx_permeability *permeability)
{
    if (permeability) svx_arena_release(&permeability->memory);
}

typedef struct monitor {
    svx_context *ctx;
    svx_permeability_result *result;
    svx_permeability_iterate *history;
    svx_axis axis;
    double goal, k_per_flow;
    int seen, confirmed; /* iterations; those that the true residual has followed */
} monitor;

/* k oscillates about its limit, so its recent spread estimates the error. It can also stagnate
 * while MINRES has yet to find a mode. But the error is at most r . B r over the least magnitude of
 * an eigenvalue of B M, which is about 0.3 in rock and down to 0.04 behind pinholes. Ritz values
 * show that too late, so MARGIN is fixed. Once r . B r has all but vanished, as it does after a few
 * steps in a tiny box, the spread is not waited for. */
static bool is_done(void *user, svx_krylov_step step)
{
    monitor *w = user;
    svx_permeability_result *result = w->result;
    svx_permeability_iterate *history = w->history;
    int last = step.iterations - 1;
    double k = step.stationary * w->k_per_flow, spread = last < WINDOW ? INFINITY : 0;
    if (step.iterations == w->seen) {
        /* The true k. The recurrence's rounding is mostly from its first steps, so all share it. */
        for (; w->confirmed < last; w->confirmed++) history[w->confirmed].k += k - history[last].k;
        w->confirmed = step.iterations;
    }
    w->seen = step.iterations;
    for (int back = 1; back <= WINDOW && back <= last; back++)
        spread = fmax(spread, fabs(history[last - back].k / k - 1));
    double energy = fabs(step.energy / step.stationary);
    double error = k > 0 ? fmin(fmax(spread, MARGIN * energy), 1e6 * energy) : INFINITY;
    history[last] = (svx_permeability_iterate){k, fmax(error, LEAST_GOAL)};
    result->iterations = step.iterations;
    result->k = k;
    result->error_estimate = history[last].error_estimate;
    svx_progress(w->ctx, svx_solving_along(w->axis),
                 fmin(fmax(log(result->error_estimate) / log(w->goal), 0), 1));
    return error <= w->goal;
}

static svx_status iterate(svx_stokes *stokes, double goal, svx_permeability_iterate *history,
                          svx_permeability_result *result)
{
    const svx_grid *grid = stokes->grid;
    double length = (double)grid->blocks.shape[stokes->axis] * stokes->units.edge[stokes->axis];
    monitor w = {grid->ctx, result,
                 history,   (svx_axis)stokes->axis,
                 goal,      .k_per_flow = length * length / svx_sample_voxels(grid)};
    svx_krylov_problem problem = {.a = {.rows = stokes->rows, {svx_stokes_multiply, stokes}},
                                  .options = {.method = SVX_METHOD_MINRES,
                                              .tolerance = 1e-100, /* the monitor decides */
                                              .max_iterations = MOST_ITERATIONS,
                                              .preconditioner = {svx_stokes_precondition, stokes}},
                                  .monitor = {is_done, &w},
                                  .b = stokes->b,
                                  .b_places = stokes->inlet,
                                  .b_count = stokes->inlet_faces,
                                  .x = stokes->x};
    if (stokes->type == SVX_F32)
        problem.in_floats =
            (svx_float_maps){svx_stokes_multiply_floats, svx_stokes_precondition_floats, stokes};
    svx_solve_result solved;
    svx_status status = svx_krylov_solve(grid->ctx, &problem, &solved);
    if (status != SVX_ERR_CONVERGENCE) return status;
    return svx_fail(grid->ctx, status,
                    "the flow along %c had not converged after %d iterations: the estimated error "
                    "of k is %.1g, and the goal %.1g. Raise the tolerance",
                    "zyx"[stokes->axis], solved.iterations, result->error_estimate, goal);
}

static bool wants_faces(const svx_permeability_extras *extras)
{
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
        if (extras->face_velocity.on[dir / 2][dir % 2]) return true;
    return false;
}

/* Tells whether any is wanted. */
static svx_status check_extras(const svx_grid *grid, const svx_permeability_extras *extras,
                               bool *any)
{
    SVX_REQUIRE(grid->ctx, !extras->face_velocity.whole || wants_faces(extras),
                "face_velocity has its whole but not its parts; see svx_face_field_find");
    const svx_field *fields[FIELDS] = {extras->pressure};
    for (int axis = 0; axis < 3; axis++) {
        fields[1 + 3 * axis] = extras->velocity[axis];
        for (int end = 0; end < 2; end++)
            fields[2 + 3 * axis + end] = extras->face_velocity.on[axis][end];
    }
    *any = extras->profile;
    for (size_t k = 0; k < FIELDS; k++) *any = *any || fields[k];
    SVX_TRY(svx_check_result_fields(grid, FIELDS, fields));
    return svx_require_same(grid->ctx, extras->profile, "the ranks ask for different extras");
}

static svx_status write_extras(svx_permeability *permeability, svx_axis axis,
                               const svx_stokes *stokes, uint64_t *masks,
                               const svx_permeability_extras *extras)
{
    const svx_grid *grid = permeability->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    size_t voxels = svx_grid_owned(grid);
    double *values = SVX_NEW_ZEROS(&scratch, double, voxels);
    SVX_TRY(scratch.status);
    bool flows = permeability->result.unknowns > 0;

    double edge = 1 / sqrt(permeability->units.rate);
    for (int across = 0; across < 3; across++) {
        svx_field *const *faces = extras->face_velocity.on[across];
        svx_field *fields[] = {faces[0], extras->velocity[across], faces[1]};
        for (int halves = 0; halves <= 2; halves++) {
            double high = edge * halves / 2;
            if (!fields[halves]) continue;
            if (flows)
                SVX_TRY(svx_stokes_write_velocity(stokes, across, edge - high, high, values));
            svx_store_doubles(values, fields[halves]);
        }
    }

    svx_fill(grid->ctx, values, 0xff, voxels * sizeof *values); /* NaN */
    SVX_TRY(svx_fill_dead_ends(&permeability->components, axis, masks, values));
    if (flows) svx_stokes_unpad(stokes, stokes->x, values);
    if (extras->pressure) svx_store_doubles(values, extras->pressure);
    if (extras->profile) {
        SVX_TRY(svx_find_profile(&permeability->memory, grid, axis, masks, values,
                                 &permeability->profile));
        permeability->result.profile = permeability->profile;
        permeability->result.layers = (size_t)grid->blocks.shape[axis];
    }
    return svx_synchronize(grid->ctx);
}

/* Leaves the clusters that join both ends of `axis` in `masks`, and starts the result. */
static svx_status find_fluid(svx_permeability *permeability, svx_axis axis, uint64_t *masks)
{
    const svx_grid *grid = permeability->grid;
    svx_sums total;
    svx_components_select(&permeability->components, 3U << 2 * axis, masks);
    SVX_TRY(svx_count_voxels_in(grid, masks, NULL, &total));
    permeability->result = (svx_permeability_result){
        .narrow_share = NAN,
        .volume_fraction = (double)svx_grid_size(grid) / svx_sample_voxels(grid),
        .percolating_fraction = total.of[0] / svx_sample_voxels(grid),
        .unknowns = (int64_t)total.of[0],
        .history = permeability->history,
        .warnings = permeability->warnings,
        .resolution_error = NAN};
    svx_warn_of_axes(&permeability->result.warnings, grid, 1U << axis);
    return SVX_OK;
}

/* The second solve, which starts from the first one's solution. */
static svx_status solve_smooth(svx_permeability *permeability, svx_stokes *stokes, double tolerance)
{
    svx_context *ctx = permeability->grid->ctx;
    svx_permeability_result *first = &permeability->result, *smooth = &permeability->smooth;
    *smooth = *first;
    smooth->history = permeability->smooth_history;
    smooth->profile = NULL;
    smooth->layers = 0;
    smooth->iterations = 0;
    smooth->setup_seconds = 0;
    first->smooth = smooth;
    if (first->unknowns == 0) return SVX_OK;

    double began = svx_now();
    SVX_TRY(svx_stokes_smooth(stokes));
    SVX_TRY(svx_stokes_update(stokes));
    SVX_TRY(svx_agree(ctx, svx_synchronize(ctx)));
    smooth->setup_seconds = svx_now() - began;
    SVX_TRY(iterate(stokes, svx_second_tolerance(tolerance), permeability->smooth_history, smooth));
    smooth->solve_seconds = svx_now() - began - smooth->setup_seconds;
    first->resolution_error = svx_resolution_error(first->k, smooth->k);
    return SVX_OK;
}

static svx_status solve(svx_permeability *permeability, svx_axis axis, double tolerance,
                        const svx_permeability_extras *extras)
{
    SVX_TIMED(permeability->grid->ctx, SVX_SETTING_UP);
    const svx_grid *grid = permeability->grid;
    svx_context *ctx = grid->ctx;
    bool wants_extras = false;
    SVX_TRY(svx_check_axis(grid, permeability->version, axis));
    SVX_TRY(svx_check_tolerance(ctx, tolerance));
    SVX_TRY(check_extras(grid, extras, &wants_extras));
    double goal = wants_extras ? fmax(tolerance * tolerance, LEAST_GOAL) : tolerance;

    double began = svx_now();
    svx_permeability_result *result = &permeability->result;
    SVX_SCRATCH(scratch, ctx);
    SVX_ON_RETURN(svx_stokes_release) svx_stokes stokes = {0};
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    svx_progress(ctx, "setting up", 0);
    SVX_TRY(find_fluid(permeability, axis, masks));
    result->setup_seconds = svx_now() - began;
    if (result->unknowns > 0) {
        SVX_TRY(svx_stokes_connect(&stokes, grid, &permeability->units, axis, masks));
        if (permeability->walls == SVX_WALLS_SMOOTH) SVX_TRY(svx_stokes_smooth(&stokes));
        bool floats_will_do = svx_units_are_cubic(&permeability->units) && !wants_extras;
        SVX_TRY(svx_stokes_prepare(&stokes, floats_will_do ? SVX_F32 : SVX_F64));
        SVX_TRY(svx_agree(ctx, svx_synchronize(ctx)));
        result->setup_seconds = svx_now() - began;
        SVX_TRY(iterate(&stokes, goal, permeability->history, result));
        SVX_TRY(svx_stokes_find_narrow_share(&stokes, &result->narrow_share));
        if (result->narrow_share > MOST_NARROW_SHARE)
            svx_warn(&result->warnings, SVX_WARN_NARROW_THROATS);
        if (wants_faces(extras)) SVX_TRY(svx_stokes_project(&stokes));
        result->solve_seconds = svx_now() - began - result->setup_seconds;
    }
    if (wants_extras) SVX_TRY(write_extras(permeability, axis, &stokes, masks, extras));
    if (permeability->walls != SVX_WALLS_BOTH) return SVX_OK;
    return solve_smooth(permeability, &stokes, tolerance);
}

svx_status svx_permeability_solve(svx_permeability *permeability, svx_axis axis, double tolerance,
                                  const svx_permeability_extras *extras,
                                  const svx_permeability_result **out)
{
    const svx_permeability_extras none = {0};
    svx_status status = svx_agree(permeability->grid->ctx,
                                  solve(permeability, axis, tolerance, extras ? extras : &none));
    *out = status == SVX_OK ? &permeability->result : NULL;
    return status;
}
