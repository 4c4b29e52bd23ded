#include <math.h>
#include <string.h>

#include <sparvox/transient.h>

#include "grid/model.h"
#include "physics/exact.h"
#include "src/grid/field/field.h"

static const double ONE[] = {1};
static const svx_face FULL = {true, 1}, EMPTY = {true, 0};

typedef struct run {
    svx_context *ctx;
    box box;
    svx_grid *grid;
    svx_transient *transient;
    svx_field *concentration;
    svx_transient_state state;
} run;

static run begin(svx_context *ctx, box b, svx_transient_problem problem, double initial)
{
    run r = {ctx, b, .grid = box_grid(ctx, b)};
    problem.phases = b.phases;
    assert_ok(ctx, svx_field_create(r.grid, "c", SVX_F64, NAN, &r.concentration));
    assert_ok(ctx, svx_transient_create(r.grid, &problem, &r.transient));
    assert_ok(ctx, svx_transient_start(r.transient, (svx_quantity){.constant = initial},
                                       r.concentration, &r.state));
    return r;
}

static void advance(run *r, int steps, double dt)
{
    for (int step = 0; step < steps; step++)
        assert_ok(r->ctx, svx_transient_step(r->transient, dt, r->concentration, &r->state));
    assert_true(r->state.mass_balance_error < 1e-6);
}

static svx_transient_state end(run *r)
{
    svx_transient_destroy(r->transient);
    svx_grid_destroy(r->grid);
    return r->state;
}

static box slab(int64_t depth, size_t phases)
{
    box b = box_empty(depth, 3, 2, phases);
    memset(b.label, 1, b.volume);
    return b;
}

/* Crank's series, which the grid meets to second order; a plane sheet in metres and seconds. */
static void a_slab_fills_as_the_series_says(void **state)
{
    box b = slab(100, 1);
    memcpy(b.spacing, (double[]){2e-6, 5e-6, 3e-6}, sizeof b.spacing);
    double diffusivity = 1e-9, length = 2e-4, time = 4, mean = 1;
    for (int k = 0; k < 50; k++) {
        double wave = pow((k + 0.5) * M_PI, 2);
        mean -= 2 / wave * exp(-diffusivity * time * wave / (length * length));
    }
    run r = begin(*state, b,
                  (svx_transient_problem){.diffusivity = &diffusivity, .faces[SVX_Z][0] = FULL}, 0);
    advance(&r, 33, 0.12);
    advance(&r, 1, 0.04);
    svx_transient_state last = end(&r);
    assert_int_equal(last.steps, 34);
    assert_close(last.time, time, 1e-14);
    assert_close(last.mean, mean, 3e-4);
    assert_close(last.uptake, mean * length * 15e-6 * 6e-6, 3e-4);
    assert_close(last.inflow, last.uptake, 1e-6);
}

/* A sine between two empty faces is an exact mode of the grid, so all its error is the steps'. */
static double error_of_a_mode(svx_context *ctx, int steps)
{
    enum { DEPTH = 20 };
    box b = slab(DEPTH, 1);
    double *mode = test_host(b.volume * sizeof *mode), decay = 0.01, time = 60;
    for (size_t v = 0; v < b.volume; v++)
        mode[v] = sin(M_PI * ((double)box_coordinate(b, v, SVX_Z) + 0.5) / DEPTH);
    run r = begin(
        ctx, b,
        (svx_transient_problem){
            .diffusivity = ONE, .decay = decay, .faces[SVX_Z] = {EMPTY, EMPTY}, .tolerance = 1e-10},
        0);
    svx_quantity initial = {.field = box_field(r.grid, b, "mode", mode)};
    assert_ok(ctx, svx_transient_start(r.transient, initial, r.concentration, &r.state));
    advance(&r, steps, time / steps);
    double rate = 2 - 2 * cos(M_PI / DEPTH);
    for (size_t v = 0; v < b.volume; v++) mode[v] *= exp(-(rate + decay) * time);
    double error = box_error(b, box_values(r.concentration, b), mode);
    assert_close(r.state.outflow / r.state.decayed, rate / decay, 1e-6);
    end(&r);
    return error;
}

static void halving_the_step_quarters_the_error(void **state)
{
    double coarse = error_of_a_mode(*state, 40), middle = error_of_a_mode(*state, 80);
    assert_close(coarse / middle, 4, 0.03);
    assert_close(middle / error_of_a_mode(*state, 160), 4, 0.015);
}

static void isolated_clusters_decay_too(void **state)
{
    box b = box_wrapped(box_noise(box_empty(17, 12, 9, 1), 0.2, 1), 5);
    run r = begin(*state, b, (svx_transient_problem){.diffusivity = ONE, .decay = 0.01}, 1e-200);
    advance(&r, 20, 5);
    svx_transient_state last = end(&r);
    assert_close(last.mean, 1e-200 * exp(-1), 2e-4);
    assert_close(last.decayed, -last.uptake, 1e-7);
}

/* A reacting wall behind a slab: the slab and the reaction lie in series. */
static void one_huge_step_lands_on_the_steady_state(void **state)
{
    box b = slab(31, 2);
    memcpy(b.spacing, (double[]){0.5, 2, 1}, sizeof b.spacing);
    memset(b.label + box_index(b, 30, 0, 0), 2, box_index(b, 1, 0, 0));
    const double diffusivity[] = {3, 0}, surface_rate[] = {0, 0.1}, dt = 1e9;
    run r = begin(*state, b,
                  (svx_transient_problem){.diffusivity = diffusivity,
                                          .surface_rate = surface_rate,
                                          .faces[SVX_Z] = {FULL, FULL}},
                  0);
    advance(&r, 1, dt);
    double flux = 1 / (15 / diffusivity[0] + 1 / surface_rate[1]);
    assert_true(isnan(box_values(r.concentration, b)[b.volume - 1]));
    svx_field *along_z = NULL;
    assert_ok(r.ctx, svx_field_create(r.grid, "flux", SVX_F64, -7, &along_z));
    assert_ok(r.ctx, svx_transient_flux(r.transient, r.concentration, (svx_field *[3]){along_z}));
    const double *got = box_values(along_z, b);
    for (size_t v = 0; v < b.volume; v++) assert_close(got[v], b.label[v] == 1 ? flux : -7, 1e-5);
    assert_status(
        r.ctx, svx_transient_flux(r.transient, r.concentration, (svx_field *[3]){r.concentration}),
        SVX_ERR_ARGUMENT);
    svx_transient_state last = end(&r);
    assert_close(last.mean, 1 - flux * 7.5 / diffusivity[0], 1e-6);
    assert_close(last.reacted, flux * 12 * dt, 1e-6);
}

static const double DIFFUSIVITY[] = {1, 1e-3, 0, 0}, SURFACE_RATE[] = {0, 0, 0.3, 0};

static svx_transient_problem everything(void)
{
    return (svx_transient_problem){4, .diffusivity = DIFFUSIVITY, SURFACE_RATE, 2e-3,
                                   .faces[SVX_Z] = {FULL, {true, 0.2}}};
}

/* With a last entry of 1 for the fixed faces, the equation is dc/dt = A c. */
enum { PLACES = 9 * 3 * 2, ORDER = PLACES + 1 };
typedef struct matrix {
    long double at[ORDER][ORDER];
} matrix;

static double porosity_at(box b, const svx_transient_problem *problem, size_t v)
{
    if (!b.label[v] || problem->diffusivity[b.label[v] - 1] == 0) return 0;
    return problem->porosity ? problem->porosity[b.label[v] - 1] : 1;
}

static matrix naive_rates(box b, const svx_transient_problem *problem)
{
    matrix a = {0};
    const double *d = box_lookup(b, problem->diffusivity);
    for (size_t v = 0; v < PLACES; v++) {
        for (int dir = 0; dir < 6 && d[v] > 0; dir++) {
            size_t next = box_beside(b, v, dir);
            double h = box_edge(b, dir / 2), half = h / (2 * d[v]), speed = 0;
            svx_face face = problem->faces[dir / 2][dir % 2];
            if (next == SIZE_MAX)
                speed = face.fixed / half;
            else if (d[next] > 0)
                speed = 1 / (half + h / (2 * d[next]));
            else if (b.label[next] && problem->surface_rate)
                speed = 1 / (half + 1 / problem->surface_rate[b.label[next] - 1]);
            long double rate = speed / h / porosity_at(b, problem, v);
            a.at[v][v] -= rate;
            if (next == SIZE_MAX) a.at[v][PLACES] += rate * face.value;
            if (next != SIZE_MAX && d[next] > 0) a.at[v][next] += rate;
        }
        a.at[v][v] -= problem->decay;
    }
    return a;
}

/* exp(A dt) - I, by doubling a step so short that Euler's method is exact. */
static matrix naive_change(matrix a, double dt)
{
    double fastest = 0;
    for (int i = 0; i < ORDER; i++) fastest = fmax(fastest, (double)-a.at[i][i]);
    int doublings = 24 + ilogb(fmax(fastest * dt, 1));
    for (int i = 0; i < ORDER * ORDER; i++) a.at[i / ORDER][i % ORDER] *= ldexp(dt, -doublings);
    while (doublings-- > 0) {
        const matrix half = a;
        for (int i = 0; i < ORDER; i++)
            for (int k = 0; k < ORDER; k++)
                for (int j = 0; j < ORDER && half.at[i][k] != 0; j++)
                    a.at[i][j] += half.at[i][k] * (half.at[k][j] + (j == k));
    }
    return a;
}

static void naive_step(const matrix *change, long double c[ORDER])
{
    long double by[ORDER] = {0};
    for (int i = 0; i < ORDER; i++)
        for (int j = 0; j < ORDER; j++) by[i] += change->at[i][j] * c[j];
    for (int i = 0; i < ORDER; i++) c[i] += by[i];
}

typedef struct trial {
    svx_transient_problem problem;
    double initial, low, high;
} trial;

/* Gives the worst error of any value, over the range. The mean is held to the promise. With a `dt`
 * of 0 it takes the suggested steps. */
static double follow(svx_context *ctx, box b, const trial *t, int steps, double dt)
{
    svx_transient_problem problem = t->problem;
    problem.walls = SVX_WALLS_VOXEL; /* as in naive_rates */
    run r = begin(ctx, b, problem, t->initial);
    matrix change = {0};
    long double want[ORDER];
    for (int v = 0; v < ORDER; v++) want[v] = v < PLACES ? t->initial : 1;
    double worst = 0, allowed = 1e-3 * (t->high - t->low);
    double length = dt, earlier = 0, time = 0;
    for (int step = 0; step < steps; step++) {
        if (dt == 0) svx_transient_suggest_step(r.transient, step, &length, &time);
        if (length != earlier) change = naive_change(naive_rates(b, &t->problem), earlier = length);
        advance(&r, 1, length);
        naive_step(&change, want);
        const double *got = box_values(r.concentration, b);
        double amount = 0, storage = 0;
        for (size_t v = 0; v < PLACES; v++) {
            double porosity = porosity_at(b, &t->problem, v);
            if (porosity == 0) continue;
            assert_true(got[v] >= t->low - allowed && got[v] <= t->high + allowed);
            worst = fmax(worst, fabs(got[v] - (double)want[v]));
            amount += porosity * (double)want[v], storage += porosity;
        }
        assert_true(fabs(r.state.mean - amount / storage) <= allowed);
        assert_true(fabs(r.state.uptake - (amount - t->initial * storage)) <= allowed * storage);
    }
    end(&r);
    return worst / (t->high - t->low);
}

static void any_steps_stay_close_to_the_exponential(void **state)
{
    const double contrast[] = {1, 1e-6, 0, 0}, fast[] = {0, 0, 1e4, 0};
    const double porosity[] = {0.7, 0.01, NAN, 0};
    const trial trials[] = {
        {everything(), 0.5, 0, 1},
        {{.diffusivity = DIFFUSIVITY,
          SURFACE_RATE,
          0.05,
          .faces[SVX_Z][0] = FULL,
          .porosity = porosity},
         0.5,
         0,
         1},
        {{.diffusivity = contrast, .faces[SVX_Z] = {FULL, {true, -1}}, .tolerance = 0.1}, 0, -1, 1},
        {{.diffusivity = DIFFUSIVITY, .faces[SVX_Z][1] = {true, 1e6 + 1}, .tolerance = 0.1},
         1e6,
         1e6,
         1e6 + 1},
        {{.diffusivity = DIFFUSIVITY, .decay = 3}, -2, -2, 0},
        {{.diffusivity = DIFFUSIVITY, fast}, 1, 0, 1}};
    uint64_t seed = 0;
    for (size_t k = 0; k < sizeof trials / sizeof *trials; k++) {
        for (int power = -2; power <= 4; power += 2) {
            box b = box_wrapped(box_noise(box_empty(9, 3, 2, 4), 0.95, ++seed), k % 2 * 2);
            memcpy(b.spacing, (double[]){1, 0.5, 2}, sizeof b.spacing);
            assert_true(follow(*state, b, &trials[k], 4, pow(10, power)) < 2e-3);
        }
    }
}

/* In cubes, one diffusivity takes a shorter way. The steps pass through every kind of cycle. */
static void suggested_steps_stay_close_to_the_exponential(void **state)
{
    const double alike[] = {1, 1, 0, 0}, half[] = {0.5, 0.5, 1, 1}, unlike[] = {1, 0.2, 1, 1};
    const trial trials[] = {
        {{.diffusivity = alike, .faces[SVX_Z][0] = FULL}, 0, 0, 1},
        {{.diffusivity = alike, .faces = {{FULL, {true, 0}}, {FULL}}, .porosity = half}, 0.5, 0, 1},
        {{.diffusivity = alike, .faces[SVX_Z][1] = FULL, .porosity = unlike}, 0, 0, 1},
        {{.diffusivity = alike, .decay = 0.02, .faces[SVX_Z][1] = FULL}, 0.5, 0, 1},
        {{.diffusivity = alike, SURFACE_RATE, .faces[SVX_Z][0] = FULL}, 1, 0, 1},
        {everything(), 0.5, 0, 1}};
    for (size_t k = 0; k < sizeof trials / sizeof *trials; k++) {
        box b = box_noise(box_empty(9, 3, 2, 4), 0.95, k + 1);
        for (size_t v = 0; v < PLACES; v++) b.label[v] = v % 7 ? 1 + v / 20 % 2 : b.label[v];
        assert_true(follow(*state, b, &trials[k], 90, 0) < 6e-4);
    }
}

/* With a large shift the multigrid has few levels or none. The box is so large that the last level
 * is still distributed, and unequal phases connect rows of one colour there. */
static void short_steps_keep_the_balance_on_any_number_of_levels(void **state)
{
    box b = box_noise(box_empty(40, 40, 40, 2), 0.9, 1);
    const double steps[] = {2, 2.5, 10};
    svx_transient_problem problem = {.diffusivity = (double[]){1, 0.01}, .faces[SVX_Z][0] = FULL};
    for (size_t k = 0; k < sizeof steps / sizeof *steps; k++) {
        run r = begin(*state, b, problem, 0);
        advance(&r, 8, steps[k]);
        int64_t before = r.state.iterations;
        advance(&r, 1, steps[k]);
        assert_true(r.state.iterations - before < 80 && r.state.mass_balance_error < 1e-7);
        end(&r);
    }
}

static void the_time_in_the_state_changes_no_step(void **state)
{
    svx_transient_problem problem = {.diffusivity = ONE, .faces[SVX_Z][0] = FULL};
    run kept = begin(*state, slab(20, 1), problem, 0),
        reset = begin(*state, slab(20, 1), problem, 0);
    for (int step = 0; step < 10; step++) {
        reset.state.time = 0;
        advance(&kept, 1, 1);
        advance(&reset, 1, 1);
    }
    assert_true(end(&kept).mean == end(&reset).mean);
}

/* Splitting one would take at least four more solves. A slab's steps would be whole anyway. */
static void later_suggested_steps_are_taken_whole(void **state)
{
    svx_transient_problem problem = {.diffusivity = ONE, .faces[SVX_Z][0] = FULL};
    run r = begin(*state, box_noise(box_empty(24, 12, 12, 1), 0.5, 1), problem, 0);
    int64_t before = 0, latest = INT32_MAX;
    for (int step = 0; step < 30; step++) {
        double dt = 0, time = 0;
        svx_transient_suggest_step(r.transient, step, &dt, &time);
        advance(&r, 1, dt);
        if (step >= 6) assert_true(r.state.iterations - before < 2 * latest);
        latest = r.state.iterations - before, before = r.state.iterations;
    }
    end(&r);
}

static void decay_leaves_nothing_negative(void **state)
{
    run r = begin(*state, slab(3, 1), (svx_transient_problem){.diffusivity = ONE, .decay = 1}, 1);
    for (int step = 1; step <= 6; step++) {
        advance(&r, 1, 10);
        assert_true(r.state.mean >= 0 && r.state.mean < 1e-3);
        assert_true(box_values(r.concentration, r.box)[0] >= 0);
    }
    end(&r);
}

static void suggested_steps_end_at_round_times(void **state)
{
    const double ends[][2] = {{1, 1e-3}, {3, 3e-3}, {11, 0.011}, {18, 0.025}, {30, 0.1}, {93, 140}};
    const svx_transient_problem problems[] = {{.diffusivity = (double[]){800}},
                                              {.diffusivity = ONE, .porosity = (double[]){1e-3}},
                                              {.diffusivity = ONE, .decay = 2000}};
    for (size_t k = 0; k < sizeof problems / sizeof *problems; k++) {
        run r = begin(*state, slab(3, 1), problems[k], 1);
        double dt = 0, last = 0, time = 0;
        for (int64_t steps = 0; steps < 100; steps++) {
            svx_transient_suggest_step(r.transient, steps, &dt, &last);
            assert_close(time += dt, last, 1e-14);
        }
        for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
            svx_transient_suggest_step(r.transient, (int64_t)ends[i][0] - 1, &dt, &last);
            assert_true(last == ends[i][1]);
        }
        end(&r);
    }
}

static void resume(svx_context *ctx, box b, svx_transient_problem problem)
{
    run whole = begin(ctx, b, problem, 0.5), resumed = begin(ctx, b, problem, 7);
    advance(&whole, 2, 30);
    advance(&resumed, 1, 5000); /* leaves other values in whatever is kept between steps */
    resumed.concentration =
        box_field(resumed.grid, b, "loaded", box_values(whole.concentration, b));
    resumed.state = whole.state;
    for (int step = 0; step < 3; step++) {
        advance(&whole, 1, step < 2 ? 30 : 11);
        advance(&resumed, 1, step < 2 ? 30 : 11);
    }
    const double *one = box_values(whole.concentration, b),
                 *other = box_values(resumed.concentration, b);
    for (size_t v = 0; v < b.volume; v++) assert_true(isnan(one[v]) || one[v] == other[v]);
    assert_memory_equal(&whole.state, &resumed.state, sizeof whole.state);
    end(&whole);
    end(&resumed);
}

static void a_resumed_run_has_the_bits_of_one_never_stopped(void **state)
{
    resume(*state, box_noise(box_empty(24, 19, 17, 4), 0.95, 1), everything());
    svx_transient_problem plain = {.diffusivity = ONE, .faces[SVX_Z][0] = FULL};
    for (int smooth = 0; smooth < 2; smooth++) {
        plain.walls = smooth ? SVX_WALLS_SMOOTH : SVX_WALLS_VOXEL;
        resume(*state, box_noise(box_empty(24, 19, 17, 1), 0.7, 1), plain);
    }
}

static void the_mass_balance_shows_tampering(void **state)
{
    box b = slab(10, 1);
    run r = begin(*state, b, (svx_transient_problem){.diffusivity = ONE}, 1);
    r.concentration = box_field(r.grid, b, "less", box_lookup(b, (double[]){0.75}));
    assert_ok(r.ctx, svx_transient_step(r.transient, 1, r.concentration, &r.state));
    assert_close(end(&r).mass_balance_error, 0.25, 1e-9);
}

static void bad_arguments_are_refused_and_change_nothing(void **state)
{
    svx_context *ctx = *state;
    box b = box_noise(box_empty(9, 5, 5, 4), 1, 1);
    run r = begin(ctx, b, everything(), 1);
    const svx_transient_problem bad[] = {
        {3, .diffusivity = DIFFUSIVITY},
        {4, .diffusivity = (double[]){1, -1, 1, 1}},
        {4, .diffusivity = (double[]){1, NAN, 1, 1}},
        {4, .diffusivity = (double[]){0, 0, 0, 0}},
        {4, .diffusivity = (double[]){1, 1e-10, 0, 0}},
        {4, .diffusivity = DIFFUSIVITY, (double[]){1, 0, 0, 0}},
        {4, .diffusivity = DIFFUSIVITY, (double[]){0, 0, -1, 0}},
        {4, .diffusivity = DIFFUSIVITY, .decay = -1},
        {4, .diffusivity = DIFFUSIVITY, .tolerance = 1},
        {4, .diffusivity = DIFFUSIVITY, .porosity = (double[]){1, 0, 1, 1}},
        {4, .diffusivity = DIFFUSIVITY, .porosity = (double[]){1.5, 1, 1, 1}},
        {4, .diffusivity = DIFFUSIVITY, .porosity = (double[]){NAN, 1, 1, 1}},
        {4, .diffusivity = DIFFUSIVITY, .faces[0][0] = {true, INFINITY}}};
    svx_transient *none = NULL;
    for (size_t k = 0; k < sizeof bad / sizeof *bad; k++)
        assert_status(ctx, svx_transient_create(r.grid, &bad[k], &none), SVX_ERR_ARGUMENT);

    const svx_transient_state before = r.state;
    const double steps[] = {0, -1, NAN, INFINITY, 1e-40};
    for (size_t k = 0; k < sizeof steps / sizeof *steps; k++)
        assert_status(ctx, svx_transient_step(r.transient, steps[k], r.concentration, &r.state),
                      SVX_ERR_ARGUMENT);
    svx_field *unset = NULL;
    assert_ok(ctx, svx_field_create(r.grid, "unset", SVX_F64, NAN, &unset));
    assert_status(ctx, svx_transient_step(r.transient, 1, unset, &r.state), SVX_ERR_ARGUMENT);
    assert_status(
        ctx,
        svx_transient_start(r.transient, (svx_quantity){.field = unset}, r.concentration, &r.state),
        SVX_ERR_ARGUMENT);
    assert_memory_equal(&before, &r.state, sizeof before);
    advance(&r, 1, 1);
    r.grid->version++;
    assert_status(ctx, svx_transient_step(r.transient, 1, r.concentration, &r.state),
                  SVX_ERR_ARGUMENT);
    end(&r);
}

static svx_status take_first_step(void *argument)
{
    run *r = argument;
    svx_transient_problem problem = everything();
    svx_transient *transient = NULL;
    problem.tolerance = SVX_MAX_TOLERANCE;
    svx_status status = svx_transient_create(r->grid, &problem, &transient);
    if (status == SVX_OK) status = svx_transient_step(transient, 0.3, r->concentration, &r->state);
    svx_transient_destroy(transient);
    return status;
}

static void a_step_that_runs_out_of_memory_is_not_counted(void **state)
{
    run r = begin(*state, box_noise(box_empty(17, 4, 4, 4), 1, 1), everything(), 1);
    assert_true(fail_each_allocation(r.ctx, take_first_step, NULL, &r) > 50);
    assert_int_equal(end(&r).steps, 1);
}

TEST_MAIN(TEST(a_slab_fills_as_the_series_says), TEST(halving_the_step_quarters_the_error),
          TEST(isolated_clusters_decay_too), TEST(one_huge_step_lands_on_the_steady_state),
          TEST(any_steps_stay_close_to_the_exponential), TEST(decay_leaves_nothing_negative),
          TEST(suggested_steps_end_at_round_times),
          TEST(suggested_steps_stay_close_to_the_exponential),
          TEST(later_suggested_steps_are_taken_whole),
          TEST(short_steps_keep_the_balance_on_any_number_of_levels),
          TEST(the_time_in_the_state_changes_no_step),
          TEST(a_resumed_run_has_the_bits_of_one_never_stopped),
          TEST(the_mass_balance_shows_tampering),
          TEST(a_step_that_runs_out_of_memory_is_not_counted),
          TEST(bad_arguments_are_refused_and_change_nothing))
