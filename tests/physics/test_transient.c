#include <math.h>
#include <string.h>

#include <sparvox/transient.h>

#include "grid/model.h"
#include "physics/exact.h"
#include "src/grid/field.h"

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
        (svx_transient_problem){.diffusivity = ONE, .decay = decay, .faces[SVX_Z] = {EMPTY, EMPTY}},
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
    double coarse = error_of_a_mode(*state, 10), middle = error_of_a_mode(*state, 20);
    assert_close(coarse / middle, 4, 0.03);
    assert_close(middle / error_of_a_mode(*state, 40), 4, 0.015);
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

/* The same two stages, each by elimination, on the voxels that conduct. */
static double *naive_step(box all, const double *before, double dt)
{
    const double gamma = 1 - sqrt(0.5);
    svx_transient_problem problem = everything();
    box b = all;
    b.label = test_host(b.volume);
    for (size_t v = 0; v < b.volume; v++) b.label[v] = all.label[v] <= 2 ? all.label[v] : 0;
    equation e = {b, .a = box_lookup(b, DIFFUSIVITY), box_lookup(b, DIFFUSIVITY),
                  box_lookup(b, DIFFUSIVITY)};
    memcpy(e.faces, problem.faces, sizeof e.faces);
    for (size_t v = 0; v < b.volume; v++) {
        e.b[v] = 1 / (gamma * dt) + problem.decay;
        e.f[v] = before[v] / (gamma * dt);
        for (int dir = 0; dir < 6 && b.label[v]; dir++) {
            size_t next = box_beside(b, v, dir);
            double h = box_edge(b, dir / 2);
            if (next != SIZE_MAX && all.label[next] == 3)
                e.b[v] += 1 / (1 / SURFACE_RATE[2] + h / (2 * e.a[v])) / h;
        }
    }
    const double *first = exact_solve(&e, before);
    for (size_t v = 0; v < b.volume; v++)
        e.f[v] += (1 - gamma) / gamma * (first[v] - before[v]) / (gamma * dt);
    return exact_solve(&e, before);
}

static void steps_match_elimination_with_all_terms_at_once(void **state)
{
    for (unsigned rings = 0; rings < 8; rings += 6) {
        box b = box_wrapped(box_noise(box_empty(18, 7, 6, 4), 0.9, rings), rings);
        memcpy(b.spacing, (double[]){1, 0.5, 2}, sizeof b.spacing);
        run r = begin(*state, b, everything(), 0.5);
        const double *want = box_lookup(b, (double[]){0.5, 0.5, 0, 0});
        for (int step = 0; step < 3; step++) {
            advance(&r, 1, step < 2 ? 40 : 0.3);
            want = naive_step(b, want, step < 2 ? 40 : 0.3);
        }
        const double *got = box_values(r.concentration, b);
        double sum = 0, count = 0;
        for (size_t v = 0; v < b.volume; v++) {
            bool conducts = b.label[v] == 1 || b.label[v] == 2;
            assert_true(conducts ? fabs(got[v] - want[v]) < 1e-7 : isnan(got[v]));
            sum += want[v], count += conducts;
        }
        assert_close(end(&r).mean, sum / count, 1e-7);
    }
}

static void a_resumed_run_has_the_bits_of_one_never_stopped(void **state)
{
    box b = box_noise(box_empty(24, 19, 17, 4), 0.95, 1);
    run whole = begin(*state, b, everything(), 0.5), resumed = begin(*state, b, everything(), 7);
    advance(&whole, 2, 30);
    advance(&resumed, 1, 30); /* leaves other values in whatever is kept between steps */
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
    if (status == SVX_OK) status = svx_transient_step(transient, 1, r->concentration, &r->state);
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
          TEST(steps_match_elimination_with_all_terms_at_once),
          TEST(a_resumed_run_has_the_bits_of_one_never_stopped),
          TEST(the_mass_balance_shows_tampering),
          TEST(a_step_that_runs_out_of_memory_is_not_counted),
          TEST(bad_arguments_are_refused_and_change_nothing))
