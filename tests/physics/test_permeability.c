#include <math.h>
#include <string.h>

#include <sparvox/permeability.h>

#include "core/context.h"
#include "physics/exact.h"
#include "physics/steps.h"
#include "support/ranks.h"

static svx_status try_solve(svx_grid *grid, int axis, double tolerance,
                            const svx_permeability_extras *extras, svx_permeability_result *out)
{
    svx_permeability *permeability = NULL;
    const svx_permeability_result *result = NULL;
    svx_status status = svx_permeability_create(grid, &permeability);
    if (status == SVX_OK)
        status = svx_permeability_solve(permeability, axis, tolerance, extras, &result);
    *out = result ? *result : (svx_permeability_result){0};
    if (out->profile)
        out->profile = memcpy(test_host(out->layers * sizeof(svx_layer)), out->profile,
                              out->layers * sizeof(svx_layer));
    size_t bytes = (size_t)out->iterations * sizeof *out->history;
    if (bytes) out->history = memcpy(test_host(bytes), out->history, bytes);
    svx_permeability_destroy(permeability);
    return status;
}

static svx_permeability_result solve(svx_context *ctx, box b, int axis, double tolerance)
{
    svx_grid *grid = box_grid(ctx, b);
    svx_permeability_result result;
    assert_ok(ctx, try_solve(grid, axis, tolerance, NULL, &result));
    svx_grid_destroy(grid);
    assert_true(result.error_estimate <= tolerance);
    return result;
}

/* The equations on the box mirrored for ever, in a banded matrix. There are four unknowns at each
 * place up to and with the shape: the velocities on its low faces, and its pressure. */
typedef struct mirrored {
    box box;
    int axis;
    bool *is_fluid;
    bool is_smooth;        /* then the box has one phase */
    size_t count, *number; /* from 1; 0 for what is no unknown */
    size_t band;        /* a row reaches so far to the left, and with pivoting twice to the right */
    double *matrix, *x; /* the latter starts as the right-hand side */
} mirrored;

enum { PRESSURE = 3 };

static size_t *number_at(const mirrored *m, const int64_t at[3], int part)
{
    const int64_t *shape = m->box.shape;
    return &m->number[4 * ((at[0] * (shape[1] + 1) + at[1]) * (shape[2] + 1) + at[2]) + part];
}

static double *row_of(const mirrored *m, size_t unknown)
{
    return m->matrix + (3 * unknown + 1) * m->band;
}

/* Adds `weight` times a part, one `step` from `at` along `axis`, to an equation. False if that is
 * no unknown. A vector changes sign in the mirror across it, and the whole flow in those at its
 * ends. */
static bool add_term(const mirrored *m, size_t own, const int64_t at[3], int axis, int step,
                     int part, double weight)
{
    int64_t to[3] = {at[0], at[1], at[2]}, length = m->box.shape[axis];
    to[axis] += step;
    bool is_normal = part == axis;
    if (to[axis] < 0 || to[axis] >= length + is_normal) {
        if (part == PRESSURE && to[axis] < 0) m->x[own] -= 2 * weight;
        to[axis] = (to[axis] < 0 ? 0 : 2 * length) - to[axis] - !is_normal;
        if (is_normal != (axis == m->axis)) weight = -weight;
    }
    size_t column = *number_at(m, to, part);
    if (column) row_of(m, own)[column] += weight;
    return column;
}

static void place_of_slot(const mirrored *m, size_t slot, int64_t at[3])
{
    int64_t rest = (int64_t)slot / 4;
    for (int axis = 2; axis >= 0; rest /= m->box.shape[axis--] + 1)
        at[axis] = rest % (m->box.shape[axis] + 1);
}

static bool is_unknown(const mirrored *m, const int64_t at[3], int part)
{
    for (int back = 0; back <= (part != PRESSURE); back++) {
        int64_t to[3];
        for (int axis = 0; axis < 3; axis++) {
            int64_t last = m->box.shape[axis] - 1;
            to[axis] = at[axis] - (axis == part ? back : 0);
            if (to[axis] >= 0 && to[axis] <= last) continue;
            if (axis != part || axis != m->axis) return false;
            to[axis] = to[axis] < 0 ? 0 : last;
        }
        if (!m->is_fluid[box_index(m->box, to[0], to[1], to[2])]) return false;
    }
    return true;
}

/* What the face below `at` carries for each unit of its velocity. */
static double flux_share(const mirrored *m, const int64_t at[3], int part)
{
    int buried[2] = {0, 0};
    for (int nth = 0; nth < 4 && m->is_smooth; nth++)
        buried[nth / 2] +=
            pores_at(m->box, face_beside((place){{at[0], at[1], at[2]}}, part, nth), part) == 0;
    return 1 - fmax(buried[0], buried[1]) / 6;
}

static void write_equation(const mirrored *m, const int64_t at[3], int part)
{
    size_t own = *number_at(m, at, part);
    place here = {{at[0], at[1], at[2]}};
    for (int axis = 0; axis < 3; axis++) {
        double edge = box_edge(m->box, axis), link = 1 / edge / edge;
        if (part == PRESSURE || part == axis) {
            int other = part == PRESSURE ? axis : PRESSURE, up = part == PRESSURE;
            add_term(m, own, at, axis, up, other,
                     flux_share(m, moved(here, axis, up).at, axis) / edge);
            add_term(m, own, at, axis, up - 1, other, -flux_share(m, at, axis) / edge);
        }
        for (int step = -1; step <= 1 && part != PRESSURE; step += 2) {
            double drag = m->is_smooth && is_step(m->box, moved(here, axis, step), part) ? 0.75 : 2;
            row_of(m, own)[own] +=
                add_term(m, own, at, axis, step, part, -link) || axis == part ? link : drag * link;
        }
    }
}

static void swap(double *one, double *other)
{
    double kept = *one;
    *one = *other;
    *other = kept;
}

static size_t last_within(const mirrored *m, size_t unknown, size_t bands)
{
    size_t last = unknown + bands * m->band;
    return last < m->count ? last : m->count;
}

static void eliminate(const mirrored *m)
{
    for (size_t k = 1; k <= m->count; k++) {
        size_t best = k, last_row = last_within(m, k, 1), last_column = last_within(m, k, 2);
        for (size_t r = k; r <= last_row; r++)
            if (fabs(row_of(m, r)[k]) > fabs(row_of(m, best)[k])) best = r;
        double *pivot = row_of(m, k);
        for (size_t c = k; c <= last_column; c++) swap(&pivot[c], &row_of(m, best)[c]);
        swap(&m->x[k], &m->x[best]);
        for (size_t r = k + 1; r <= last_row; r++) {
            double *row = row_of(m, r), factor = row[k] / pivot[k];
            if (factor == 0) continue;
            for (size_t c = k; c <= last_column; c++) row[c] -= factor * pivot[c];
            m->x[r] -= factor * m->x[k];
        }
    }
    for (size_t k = m->count; k > 0; k--) {
        const double *row = row_of(m, k);
        for (size_t c = k + 1; c <= last_within(m, k, 2); c++) m->x[k] -= row[c] * m->x[c];
        m->x[k] /= row[k];
    }
}

static mirrored solve_densely_with(box b, int axis, bool is_smooth)
{
    size_t slots = 4 * (size_t)((b.shape[0] + 1) * (b.shape[1] + 1) * (b.shape[2] + 1));
    mirrored m = {b, axis, test_host(b.volume), is_smooth,
                  .number = test_host(slots * sizeof(size_t))};
    const size_t *component = box_components(b);
    const unsigned *faces = box_faces(b, component);
    for (size_t v = 0; v < b.volume; v++)
        m.is_fluid[v] = b.label[v] && (faces[component[v]] >> 2 * axis & 3) == 3;
    int64_t at[3];
    size_t reach = slots / (size_t)(b.shape[0] + 1) + 4, within_reach = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        place_of_slot(&m, slot, at);
        if (is_unknown(&m, at, (int)(slot % 4))) m.number[slot] = ++m.count;
        within_reach += m.number[slot] > 0;
        within_reach -= slot >= reach && m.number[slot - reach] > 0;
        if (within_reach > m.band) m.band = within_reach;
    }
    m.matrix = test_host((m.count + 1) * (3 * m.band + 1) * sizeof(double));
    m.x = test_host((m.count + 1) * sizeof(double));
    for (size_t slot = 0; slot < slots; slot++) {
        place_of_slot(&m, slot, at);
        if (m.number[slot]) write_equation(&m, at, (int)(slot % 4));
    }
    eliminate(&m);
    return m;
}

static mirrored solve_densely(box b, int axis)
{
    return solve_densely_with(b, axis, false);
}

/* A part at each voxel, or with `step` at the next one along its axis. */
static double *dense_values(const mirrored *m, int part, int step)
{
    double *values = test_host(m->box.volume * sizeof *values);
    for (size_t v = 0; v < m->box.volume; v++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = box_coordinate(m->box, v, axis) + (axis == part ? step : 0);
        values[v] =
            m->x[*number_at(m, at, part)] * (part == PRESSURE ? 1 : flux_share(m, at, part));
    }
    return values;
}

static double dense_k(const mirrored *m)
{
    const double *velocity = dense_values(m, m->axis, 0);
    double sum = 0;
    for (size_t v = 0; v < m->box.volume; v++) sum += velocity[v];
    return sum / (double)m->box.volume * (double)m->box.shape[m->axis] * box_edge(m->box, m->axis);
}

static void noise_matches_elimination_at_each_tolerance(void **state)
{
    const int64_t shapes[][3] = {{8, 3, 9}, {3, 16, 4}, {9, 3, 8}, {1, 9, 7}, {2, 1, 3}};
    int open = 0;
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++)
        for (int axis = 0; axis < 3; axis++) {
            box b = box_noise(box_empty(shapes[k][0], shapes[k][1], shapes[k][2], 2), 0.7, k);
            b.label[0] = 0;
            mirrored m = solve_densely(b, axis);
            double tolerance = (const double[]){1e-2, 1e-4, 1e-10}[(k + (size_t)axis) % 3];
            assert_close(solve(*state, b, axis, tolerance).k, dense_k(&m), tolerance);
            open += m.count > 0;
            test_free_all(state);
        }
    assert_true(open >= 12);
}

static void check_fields(svx_context *ctx, box b, int axis)
{
    svx_grid *grid = box_grid(ctx, b);
    svx_permeability_extras extras = {.profile = true};
    assert_ok(ctx, svx_field_create(grid, "p", SVX_F64, -7, &extras.pressure));
    assert_ok(ctx, svx_field_create(grid, "v", SVX_F64, NAN, &extras.velocity[SVX_Y]));
    assert_ok(ctx, svx_face_field_create(grid, "u", SVX_F64, NAN, &extras.face_velocity));
    assert_ptr_equal(svx_field_find(grid, "u y+"), extras.face_velocity.on[SVX_Y][1]);
    svx_permeability_result result;
    assert_ok(ctx, try_solve(grid, axis, 1e-6, &extras, &result));
    mirrored m = solve_densely(b, axis);
    assert_close(result.k, dense_k(&m), 1e-11);
    for (int dir = 0; dir < 6; dir++)
        assert_true(box_error(b, box_values(extras.face_velocity.on[dir / 2][dir % 2], b),
                              dense_values(&m, dir / 2, dir % 2)) < 1e-5);

    double *mean = dense_values(&m, SVX_Y, 0), *pressure = dense_values(&m, PRESSURE, 0);
    const double *high = dense_values(&m, SVX_Y, 1);
    const size_t *component = box_components(b);
    const unsigned *faces = box_faces(b, component);
    double in_layer = 0, voxels = 0;
    for (size_t v = 0; v < b.volume; v++) {
        mean[v] = (mean[v] + high[v]) / 2;
        if (b.label[v] && !m.is_fluid[v])
            pressure[v] = (const double[]){-7, 1, 0, NAN}[faces[component[v]] >> 2 * axis & 3];
        if (!m.is_fluid[v] || box_coordinate(b, v, axis) != 1) continue;
        in_layer += pressure[v];
        voxels++;
    }
    assert_true(box_error(b, box_values(extras.velocity[SVX_Y], b), mean) < 1e-5);
    assert_true(box_error(b, box_values(extras.pressure, b), pressure) < 1e-5);
    assert_close(result.profile[1].mean, in_layer / voxels, 1e-5);
    svx_grid_destroy(grid);
}

/* At the loosest tolerance, MINRES leaves a divergence of about 1e-3. */
static void face_velocities_have_no_divergence_at_any_tolerance(void **state)
{
    box b = box_balls(box_noise(box_empty(24, 17, 20, 1), 0.9, 1), 0, 25, 3.5, 2);
    memcpy(b.spacing, (const double[]){2e-6, 1e-6, 3e-6}, sizeof b.spacing);
    svx_grid *grid = box_grid(*state, b);
    svx_permeability_extras extras = {0};
    assert_ok(*state, svx_face_field_create(grid, "u", SVX_F64, 0, &extras.face_velocity));
    for (int axis = 0; axis < 3; axis++) {
        svx_permeability_result result;
        double tolerance = (const double[]){0.1, 1e-2, 1e-6}[axis], fastest = 0, flow = 0, *u[6];
        assert_ok(*state, try_solve(grid, axis, tolerance, &extras, &result));
        for (int dir = 0; dir < 6; dir++)
            u[dir] = box_values(extras.face_velocity.on[dir / 2][dir % 2], b);
        double worst = 0;
        for (size_t v = 0; v < b.volume; v++) {
            if (!b.label[v]) continue;
            double divergence = 0;
            for (int dir = 0; dir < 6; dir++) {
                size_t other = box_beside(b, v, dir);
                if (other != SIZE_MAX && b.label[other])
                    assert_true(u[dir][v] == u[dir ^ 1][other]);
                else if (other != SIZE_MAX || dir / 2 != axis)
                    assert_true(u[dir][v] == 0);
                else if (dir % 2)
                    flow += u[dir][v];
                divergence += (dir % 2 ? 1 : -1) * u[dir][v] / b.spacing[dir / 2];
                fastest = fmax(fastest, fabs(u[dir][v]));
            }
            worst = fmax(worst, fabs(divergence));
        }
        assert_true(worst <= 2e-15 * fastest / b.spacing[SVX_Y]);
        double depth = (double)b.shape[axis];
        assert_close(flow * depth * depth * b.spacing[axis] / (double)b.volume, result.k,
                     tolerance);
    }
    svx_grid_destroy(grid);
}

static void fields_match_elimination_with_unequal_edges(void **state)
{
    box b = box_noise(box_empty(8, 9, 5, 1), 0.55, 3);
    memcpy(b.spacing, (const double[]){0.6, 0.3, 0.4}, sizeof b.spacing);
    for (int axis = 0; axis < 3; axis++) check_fields(*state, b, axis);
}

/* On the grid, a slit of width h gives (h^2 + 2) / 12 where the continuum has h^2 / 12. */
static void slits_follow_the_closed_form_and_the_narrow_ones_are_found(void **state)
{
    for (int64_t width = 1; width < 20; width += 1 + width / 4 * 8) {
        box b = box_empty(16, width + 8, 11, 1);
        for (size_t v = 0; v < b.volume; v++)
            b.label[v] =
                box_coordinate(b, v, SVX_Y) >= 7 && box_coordinate(b, v, SVX_Y) < 7 + width;
        double h = (double)width;
        svx_permeability_result along = solve(*state, b, width % 2 ? SVX_Z : SVX_X, 1e-8);
        assert_close(along.k, h / (h + 8) * (h * h + 2) / 12, 1e-8);
        assert_true(along.narrow_share == (width <= 2));
        svx_permeability_result across = solve(*state, b, SVX_Y, 1e-8);
        assert_true(across.k == 0 && across.unknowns == 0 && isnan(across.narrow_share));
    }
}

static box inverted(box b)
{
    for (size_t v = 0; v < b.volume; v++) b.label[v] = !b.label[v];
    return b;
}

static void mirroring_changes_neither_the_answer_nor_much_the_iterations(void **state)
{
    box b = inverted(box_balls(box_empty(20, 17, 16, 1), 1, 30, 3.5, 1));
    svx_permeability_result once = solve(*state, b, SVX_Y, 1e-9);
    svx_permeability_result tiled = solve(*state, box_mirrored(b, 2), SVX_Y, 1e-4);
    assert_true(once.k > 0);
    assert_close(tiled.k, once.k, 1e-4);
    assert_in_range(tiled.iterations, 1, 40);
}

/* Nearly all of the pressure falls at the hole, which the first guess knows nothing of. */
static void a_pinhole_between_wide_chambers_is_within_each_tolerance(void **state)
{
    box b = box_empty(24, 15, 14, 1);
    for (size_t v = 0; v < b.volume; v++) b.label[v] = box_coordinate(b, v, SVX_Z) / 3 != 5;
    for (int64_t z = 15; z < 18; z++) b.label[box_index(b, z, 8, 3)] = 1;
    svx_permeability_result tight = solve(*state, b, SVX_Z, 1e-10);
    assert_true(tight.narrow_share > 0.8);
    assert_close(solve(*state, b, SVX_Z, 1e-1).k, tight.k, 1e-1);
    assert_close(solve(*state, b, SVX_Z, 1e-4).k, tight.k, 1e-4);
}

static int64_t draw(uint64_t *seed, int64_t least, int64_t most)
{
    return least + (int64_t)(test_random(seed) % (uint64_t)(most - least + 1));
}

/* Chambers along z, some of them flat, behind walls with one hole each. */
static box chambers(uint64_t seed)
{
    bool is_slice = seed % 4 > 0;
    int64_t height = is_slice ? 1 : draw(&seed, 3, 5), width = draw(&seed, 20, 50) / height;
    box b = box_empty(draw(&seed, 20, is_slice ? 70 : 40), height, width, 1);
    memset(b.label, 1, b.volume);
    int64_t deepest = draw(&seed, 2, 20);
    for (int64_t z = draw(&seed, 1, deepest); z + 3 < b.shape[0]; z += draw(&seed, 1, deepest)) {
        int64_t y = draw(&seed, 0, height - 1), x = draw(&seed, 0, width - 2);
        size_t hole = (size_t)draw(&seed, 1, 2);
        for (int64_t end = z + draw(&seed, 1, 3); z < end; z++) {
            memset(b.label + box_index(b, z, 0, 0), 0, (size_t)(height * width));
            memset(b.label + box_index(b, z, y, x), 1, hole);
        }
    }
    for (int axis = 0; axis < 3; axis++) b.spacing[axis] = (double)(1 << draw(&seed, 0, 2));
    return b;
}

/* A looser tolerance would have stopped at one of the iterates, so this tries them all. */
static void check_estimates(svx_context *ctx, box b)
{
    mirrored m = solve_densely(b, SVX_Z);
    double k = dense_k(&m);
    svx_permeability_result result = solve(ctx, b, SVX_Z, 1e-8);
    assert_true(k > 0 && result.iterations > 0);
    for (int i = 0; i < result.iterations; i++)
        if (result.history[i].error_estimate <= 0.1)
            assert_close(result.history[i].k, k, result.history[i].error_estimate);
}

/* Ranks that share cores are slow to iterate, so they take a sample. */
static void no_estimate_understates_the_error_behind_pinholes(void **state)
{
    svx_context *ctx = *state;
    for (uint64_t seed = 0; seed < (ctx->ranks == 1 ? 48 : 2); seed++) {
        check_estimates(ctx, chambers(seed));
        test_free_all(state);
    }
}

/* Were the holes given the mobility of the chambers, no margin on the energy would do. */
static void nor_behind_pinholes_in_wide_walls_with_long_voxels(void **state)
{
    box b = box_empty(63, 1, 64, 1);
    memcpy(b.spacing, (const double[]){8, 1, 1}, sizeof b.spacing);
    for (size_t v = 0; v < b.volume; v++) {
        int64_t z = box_coordinate(b, v, SVX_Z);
        b.label[v] = z % 16 < 15 || box_coordinate(b, v, SVX_X) == 7 * z % 64;
    }
    check_estimates(*state, b);
}

static void bad_arguments_are_refused_on_every_rank(void **state)
{
    svx_context *ctx = *state;
    svx_permeability_result result;
    box open = box_noise(box_empty(4, 4, 4, 1), 1, 0), b = box_noise(box_empty(4, 4, 4, 1), 0.8, 0);
    const box unfit[] = {open, box_wrapped(b, 2)};
    for (size_t k = 0; k < sizeof unfit / sizeof *unfit; k++) {
        svx_grid *grid = box_grid(ctx, unfit[k]);
        assert_status(ctx, try_solve(grid, SVX_Z, 1e-4, NULL, &result), SVX_ERR_ARGUMENT);
        svx_grid_destroy(grid);
    }
    svx_grid *grid = box_grid(ctx, b);
    assert_status(ctx, try_solve(grid, 3, 1e-4, NULL, &result), SVX_ERR_ARGUMENT);
    assert_status(ctx, try_solve(grid, SVX_Z, ctx->rank == 0 ? NAN : 1e-4, NULL, &result),
                  SVX_ERR_ARGUMENT);
    svx_permeability_extras extras = {0};
    assert_ok(ctx, svx_field_create(grid, "u x-", SVX_F32, 0, &extras.pressure));
    assert_status(ctx, svx_face_field_create(grid, "u", SVX_F32, 0, &extras.face_velocity),
                  SVX_ERR_ARGUMENT);
    assert_null(svx_field_find(grid, "u z-"));
    svx_permeability_extras partless = {0};
    assert_ok(ctx,
              svx_field_create_array(grid, "six", 6, SVX_F64, 0, &partless.face_velocity.whole));
    assert_status(ctx, try_solve(grid, SVX_Z, 1e-4, &partless, &result), SVX_ERR_ARGUMENT);
    extras.face_velocity.on[SVX_X][1] = extras.pressure;
    assert_status(ctx, try_solve(grid, SVX_Z, 1e-4, &extras, &result), SVX_ERR_ARGUMENT);
    svx_grid_destroy(grid);
}

static void each_allocation_may_fail_on_one_rank_without_a_hang_or_a_leak(void **state)
{
    svx_context *ctx = *state;
    box b = box_noise(box_empty(8, 2, 17, 1), 0.8, 2);
    svx_grid *grid = box_grid(ctx, b);
    svx_permeability_extras extras = {.profile = true};
    assert_ok(ctx, svx_field_create(grid, "v", SVX_F32, 0, &extras.face_velocity.on[SVX_Z][0]));
    svx_permeability_result result;
    size_t held = ctx->allocations, failures = 0;
    for (uint8_t failed = true; failed; failures++) {
        ctx->failing_allocation = ctx->rank == ctx->ranks / 2 ? failures + 1 : 0;
        svx_status status = try_solve(grid, SVX_Z, 0.1, &extras, &result);
        failed = ctx->failing_allocation == 0;
        ctx->failing_allocation = 0;
        test_all_reduce(ctx, SVX_MIN, SVX_U8, 1, &failed);
        assert_status(ctx, status, failed ? SVX_ERR_MEMORY : SVX_OK);
        assert_int_equal(ctx->allocations, held);
    }
    assert_true(failures > 100 && result.k > 0);
    svx_grid_destroy(grid);
}

static void smooth_walls_match_elimination(void **state)
{
    svx_context *ctx = *state;
    const int64_t shapes[][3] = {{8, 5, 6}, {5, 16, 4}, {6, 4, 9}};
    for (int k = 0; k < 6; k++) {
        int axis = k % 3;
        const int64_t *shape = shapes[(k + k / 3) % 3];
        box b = box_noise(box_empty(shape[0], shape[1], shape[2], 1), 0.9, (uint64_t)k);
        b = box_balls(b, 0, 2, 2.1, (uint64_t)k);
        if (k == 4) memcpy(b.spacing, (double[]){2, 1, 1.5}, sizeof b.spacing);
        mirrored m = solve_densely_with(b, axis, true), bare = solve_densely(b, axis);
        assert_true(m.count > 0);
        svx_grid *grid = box_grid(ctx, b);
        svx_permeability_extras extras = {0};
        svx_field *velocity = box_field(grid, b, "u", NULL);
        /* Face velocities take a way of their own, through the projection. */
        *(k % 2 ? &extras.velocity[axis] : &extras.face_velocity.on[axis][0]) = velocity;
        for (svx_walls walls = SVX_WALLS_SMOOTH; walls <= SVX_WALLS_BOTH; walls++) {
            const mirrored *first = walls == SVX_WALLS_SMOOTH ? &m : &bare;
            svx_permeability *permeability = NULL;
            const svx_permeability_result *r = NULL;
            assert_ok(ctx, svx_permeability_create_for(grid, walls, &permeability));
            assert_ok(ctx, svx_permeability_solve(permeability, axis, 1e-6, &extras, &r));
            assert_close(r->k, dense_k(first), 1e-9);
            double *want = dense_values(first, axis, 0), *high = dense_values(first, axis, 1);
            for (size_t v = 0; v < b.volume && k % 2; v++) want[v] = (want[v] + high[v]) / 2;
            assert_true(box_error(b, box_values(velocity, b), want) < 1e-5);
            if (walls == SVX_WALLS_BOTH) assert_close(r->smooth->k, dense_k(&m), 1e-3);
            svx_permeability_destroy(permeability);
        }
        svx_grid_destroy(grid);
    }
}

TEST_MAIN(TEST(smooth_walls_match_elimination), TEST(noise_matches_elimination_at_each_tolerance),
          TEST(fields_match_elimination_with_unequal_edges),
          TEST(face_velocities_have_no_divergence_at_any_tolerance),
          TEST(slits_follow_the_closed_form_and_the_narrow_ones_are_found),
          TEST(mirroring_changes_neither_the_answer_nor_much_the_iterations),
          TEST(a_pinhole_between_wide_chambers_is_within_each_tolerance),
          TEST(no_estimate_understates_the_error_behind_pinholes),
          TEST(nor_behind_pinholes_in_wide_walls_with_long_voxels),
          TEST(bad_arguments_are_refused_on_every_rank),
          TEST(each_allocation_may_fail_on_one_rank_without_a_hang_or_a_leak))
