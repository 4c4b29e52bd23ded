#include "solvers/band.h"
#include "src/solvers/krylov/krylov.h"

static bool watch(void *user, svx_krylov_step step)
{
    measured truth = measure(user);
    assert_close(step.stationary, truth.stationary, 1e-9);
    return step.iterations == 25;
}

static void a_monitor_sees_each_step_of_minres_and_ends_it(void **state)
{
    problem p = pose(*state, indefinite, 7);
    double *diagonal = test_backend(p.ctx, N * sizeof *diagonal);
    assert_ok(p.ctx, svx_matrix_diagonal(p.matrix, diagonal));
    svx_krylov_problem posed = {.a = {p.rows.count, {multiply_by_hand, &p}, diagonal},
                                .options.method = SVX_METHOD_MINRES,
                                .monitor = {watch, &p},
                                .b = p.b,
                                .x = p.x};
    svx_solve_result result;
    assert_ok(p.ctx, svx_krylov_solve(p.ctx, &posed, &result));
    assert_int_equal(result.iterations, 25);
    assert_close(result.residual, measure(&p).residual, 1e-12);
    svx_matrix_destroy(p.matrix);
}

/* The operator, or without `a` the identity, with the rounding of floats. */
static void apply_to_floats(problem *p, const band *a, const float *in, float *out)
{
    float own[N];
    double x[N] = {0};
    assert_ok(p->ctx, svx_copy(p->ctx, own, in, p->rows.count * sizeof *own));
    for (size_t i = 0; i < p->rows.count; i++) x[p->rows.first + (int64_t)i] = own[i];
    test_all_reduce(p->ctx, SVX_SUM, SVX_F64, N, x);
    for (size_t i = 0; a && i < p->rows.count; i++)
        own[i] = (float)row_times(*a, p->rows.first + (int64_t)i, x);
    assert_ok(p->ctx, svx_copy(p->ctx, out, own, p->rows.count * sizeof *own));
}

static void multiply_floats(void *user, const float *in, float *out)
{
    apply_to_floats(user, &((problem *)user)->a, in, out);
}

static void copy_floats(void *user, const float *in, float *out)
{
    apply_to_floats(user, NULL, in, out);
}

static bool has_vanished(void *user, svx_krylov_step step)
{
    (void)user;
    return step.energy < 1e-24;
}

static void floats_reach_the_accuracy_of_doubles(void **state)
{
    problem p = pose(*state, (band){-1, 1.3, -1, 0}, 1);
    svx_krylov_problem posed = {
        .a = {.rows = p.rows.count, {multiply_by_hand, &p}},
        .options = {.method = SVX_METHOD_MINRES, .tolerance = 1e-100, .max_iterations = 1000},
        .monitor = {has_vanished, NULL},
        .in_floats = {multiply_floats, copy_floats, &p},
        .b = p.b,
        .x = p.x};
    svx_solve_result result;
    assert_ok(p.ctx, svx_krylov_solve(p.ctx, &posed, &result));
    assert_true(measure(&p).residual < 1e-12);
    assert_true(p.calls > 2 && p.calls < 10); /* doubles serve only the restarts */
    svx_matrix_destroy(p.matrix);
}

TEST_MAIN(TEST(a_monitor_sees_each_step_of_minres_and_ends_it),
          TEST(floats_reach_the_accuracy_of_doubles))
