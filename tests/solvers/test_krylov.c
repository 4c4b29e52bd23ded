#include "solvers/band.h"

/* Solves, checks the reported residual against a plain loop, and ends the problem. */
static svx_solve_result finish(problem p, svx_solve_options options, const char *failure)
{
    svx_solve_result result;
    assert_status(p.ctx, svx_matrix_solve(p.matrix, &options, p.b, p.x, &result),
                  failure ? SVX_ERR_CONVERGENCE : SVX_OK);
    if (failure && !strstr(p.ctx->message, failure)) fail_msg("%s", p.ctx->message);
    if (failure) assert_non_null(strstr(p.ctx->message, "true residual"));
    assert_true(fabs(measure(&p).residual - result.residual) < 1e-12);
    assert_true(result.residual <= (failure ? 1 : options.tolerance ? options.tolerance : 1e-8));
    svx_matrix_destroy(p.matrix);
    return result;
}

static void every_method_solves_what_it_is_for(void **state)
{
    const struct {
        band a;
        svx_method first, chosen;
    } cases[] = {{definite, SVX_METHOD_CG, SVX_METHOD_CG},
                 {negative, SVX_METHOD_CG, SVX_METHOD_CG},
                 {indefinite, SVX_METHOD_MINRES, SVX_METHOD_MINRES},
                 {advective, SVX_METHOD_BICGSTAB, SVX_METHOD_BICGSTAB}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        svx_solve_result result = finish(pose(*state, cases[i].a, 1), (svx_solve_options){0}, NULL);
        assert_int_equal(result.method, cases[i].chosen);
        for (svx_method method = cases[i].first; method <= SVX_METHOD_GMRES; method++) {
            svx_solve_options options = {.method = method, .tolerance = 1e-10};
            finish(pose(*state, cases[i].a, 1), options, NULL);
            options.no_preconditioner = true;
            finish(pose(*state, cases[i].a, 1), options, NULL);
        }
    }
}

/* In exact arithmetic these take at most N steps. Restarts would hide a wrong recurrence. */
static void optimal_methods_end_within_the_size(void **state)
{
    for (svx_method method = SVX_METHOD_CG; method <= SVX_METHOD_GMRES; method++) {
        svx_solve_options options = {.method = method, .restart = N, .max_iterations = N};
        finish(pose(*state, (band){-1, 2, -1, 3}, 1), options,
               method == SVX_METHOD_BICGSTAB ? "BiCGStab had not converged after 60" : NULL);
    }
    svx_solve_options options = {
        .method = SVX_METHOD_GMRES, .no_preconditioner = true, .restart = N};
    assert_int_equal(finish(pose(*state, skew, 1), options, NULL).iterations, N);
    options = (svx_solve_options){.no_preconditioner = true};
    assert_int_equal(finish(pose(*state, skew, 1), options, NULL).method, SVX_METHOD_GMRES);
}

static void a_diagonal_matrix_takes_one_step_at_any_scale(void **state)
{
    static const double scales[] = {1e-250, 1, 1e250};
    for (svx_method method = SVX_METHOD_CG; method <= SVX_METHOD_GMRES; method++)
        for (size_t i = 0; i < 3; i++) {
            svx_solve_options options = {.method = method};
            assert_int_equal(
                finish(pose(*state, (band){0, 4, 0, 3}, scales[i]), options, NULL).iterations, 1);
            finish(pose(*state, definite, scales[i]), options, NULL);
        }
}

static void a_solution_or_a_zero_right_side_takes_none(void **state)
{
    problem p = pose(*state, definite, 1);
    svx_solve_result result;
    assert_ok(p.ctx, svx_matrix_solve(p.matrix, NULL, p.b, p.x, &result));
    assert_ok(p.ctx, svx_matrix_solve(p.matrix, NULL, p.b, p.x, &result));
    assert_int_equal(result.iterations, 0);
    assert_ok(p.ctx, svx_matrix_solve(p.matrix, NULL, p.b, p.x, NULL));
    double x[N], *zero = test_upload(p.ctx, test_host(sizeof x), sizeof x);
    assert_ok(p.ctx, svx_matrix_solve(p.matrix, NULL, zero, p.x, &result));
    gather(&p, p.x, x);
    for (int i = 0; i < N; i++) assert_true(x[i] == 0 && result.residual == 0);
    svx_matrix_destroy(p.matrix);
}

static void failures_name_their_cause_and_keep_the_best(void **state)
{
    const struct {
        band a;
        svx_solve_options options;
        const char *says;
    } cases[] = {{skew, {0}, "the diagonal is zero in 60 of the 60 rows"},
                 {indefinite, {.method = SVX_METHOD_CG}, "not definite: use MINRES"},
                 {advective, {.method = SVX_METHOD_CG, .max_iterations = 50}, "not symmetric"},
                 {advective, {.method = SVX_METHOD_MINRES, .max_iterations = 50}, "not symmetric"},
                 {definite, {.max_iterations = 3}, "CG had not converged after 3 iterations"},
                 {definite, {.tolerance = 1e-30}, "raise the tolerance"},
                 {skew,
                  {.method = SVX_METHOD_GMRES, .no_preconditioner = true, .restart = 1},
                  "longer restart"},
                 {{0, 0, 0, 0}, {.no_preconditioner = true}, "singular"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        finish(pose(*state, cases[i].a, 1), cases[i].options, cases[i].says);
}

static void a_method_for_symmetric_matrices_soon_gives_up_on_others(void **state)
{
    svx_solve_options cg = {.method = SVX_METHOD_CG};
    const band drifting = {-1.2, 2.1, -0.8, 3}, all_but_symmetric = {-1.001, 2.2, -1, 3};
    assert_in_range(finish(pose(*state, drifting, 1), cg, "not symmetric").iterations, 1000, 1100);
    finish(pose(*state, all_but_symmetric, 1), cg, NULL);
    cg.max_iterations = 1200;
    assert_int_equal(finish(pose(*state, drifting, 1), cg, "not symmetric").iterations, 1200);
}

/* The exact inverse of the definite matrix, by elimination. */
static svx_status invert_definite(void *user, const double *in, double *out)
{
    double x[N], pivot[N] = {entry(definite, 0, 0)};
    gather(user, in, x);
    for (int i = 1; i < N; i++) {
        double factor = entry(definite, i, i - 1) / pivot[i - 1];
        pivot[i] = entry(definite, i, i) - factor * entry(definite, i - 1, i);
        x[i] -= factor * x[i - 1];
    }
    for (int i = N; i-- > 0;)
        x[i] = (x[i] - (i + 1 < N ? entry(definite, i, i + 1) * x[i + 1] : 0)) / pivot[i];
    return put(user, x, out);
}

static void users_bring_operators_and_preconditioners(void **state)
{
    for (svx_method method = SVX_METHOD_AUTO; method <= SVX_METHOD_GMRES; method++)
        for (int exact = 0; exact < 2; exact++) {
            problem p = pose(*state, exact ? definite : (band){-1, 2.5, -1, 3}, 1);
            svx_linear_operator a = {p.rows.count, {multiply_by_hand, &p}, NULL};
            svx_solve_options options = {.method = method, .preconditioner = {invert_definite, &p}};
            svx_solve_result result;
            assert_ok(p.ctx, svx_linear_operator_solve(p.ctx, &a, &options, p.b, p.x, &result));
            assert_true(measure(&p).residual <= 1e-8);
            assert_in_range(result.iterations, 1, exact ? 1 : 13); /* a condition number of 2.3 */
            svx_matrix_destroy(p.matrix);
        }
    for (svx_method method = SVX_METHOD_CG; method <= SVX_METHOD_MINRES; method++) {
        problem other = pose(*state, negative, 1);
        svx_solve_options options = {.method = method,
                                     .preconditioner = {multiply_by_hand, &other}};
        finish(pose(*state, definite, 1), options, "preconditioner is not positive definite");
        svx_matrix_destroy(other.matrix);
    }
}

static void a_users_failure_on_one_rank_ends_all(void **state)
{
    for (svx_method method = SVX_METHOD_CG; method <= SVX_METHOD_GMRES; method++)
        for (int call = 1; call <= 5; call++) {
            problem p = pose(*state, (band){-1, 2.5, -1, 3}, 1);
            p.failing_call = p.ctx->rank == p.ctx->ranks - 1 ? call : 0;
            svx_linear_operator a = {p.rows.count, {multiply_by_hand, &p}, NULL};
            svx_solve_options options = {.method = method, .preconditioner = {invert_definite, &p}};
            options.max_iterations = N; /* so that no product goes to a test of symmetry */
            svx_solve_result result;
            assert_status(p.ctx, svx_linear_operator_solve(p.ctx, &a, &options, p.b, p.x, &result),
                          SVX_ERR_FULL);
            assert_non_null(
                strstr(p.ctx->message, call % 2 ? "operator failed" : "preconditioner failed"));
            svx_matrix_destroy(p.matrix);
        }
}

static void bad_arguments_are_refused(void **state)
{
    problem p = pose(*state, definite, 1), infinite = pose(*state, definite, INFINITY);
    const svx_solve_options bad[] = {{.method = 9},
                                     {.tolerance = NAN},
                                     {.tolerance = 1},
                                     {.restart = -1},
                                     {.max_iterations = p.ctx->ranks == 1 ? -1 : p.ctx->rank}};
    svx_solve_result result;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_status(p.ctx, svx_matrix_solve(p.matrix, &bad[i], p.b, p.x, &result),
                      SVX_ERR_ARGUMENT);
    const double *b[] = {p.b, NULL, infinite.b, p.b};
    double *x[] = {p.b, p.x, p.x, infinite.b};
    for (size_t i = 0; i < 4; i++)
        assert_status(p.ctx, svx_matrix_solve(p.matrix, NULL, b[i], x[i], &result),
                      SVX_ERR_ARGUMENT);
    svx_matrix_destroy(infinite.matrix);
    svx_matrix_destroy(p.matrix);
}

TEST_MAIN(TEST(every_method_solves_what_it_is_for), TEST(optimal_methods_end_within_the_size),
          TEST(a_diagonal_matrix_takes_one_step_at_any_scale),
          TEST(a_solution_or_a_zero_right_side_takes_none),
          TEST(a_method_for_symmetric_matrices_soon_gives_up_on_others),
          TEST(failures_name_their_cause_and_keep_the_best),
          TEST(users_bring_operators_and_preconditioners),
          TEST(a_users_failure_on_one_rank_ends_all), TEST(bad_arguments_are_refused))
