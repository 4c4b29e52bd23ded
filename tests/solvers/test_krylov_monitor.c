#include "solvers/band.h"
#include "src/solvers/krylov/krylov.h"

static bool watch(void *user, svx_krylov_step step)
{
    measured truth = measure(user);
    assert_close(step.residual, truth.residual, 1e-9);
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

TEST_MAIN(TEST(a_monitor_sees_each_step_of_minres_and_ends_it))
