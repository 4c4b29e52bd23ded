#include <math.h>
#include <string.h>

#include "mpi/collective.h"
#include "src/solvers/krylov/krylov.h"
#include "support/test.h"

enum { N = 60 };

/* A tridiagonal matrix between two diagonal scalings, which Jacobi undoes. */
typedef struct band {
    double below, middle, above, spread;
} band;

static const band definite = {-1, 2.2, -1, 3}, negative = {1, -2.2, 1, 3};
static const band indefinite = {-1, 1.3, -1, 3}, advective = {-1.7, 2.1, -0.3, 3};
static const band skew = {-1, 0, 1, 0};

static double entry(band a, int64_t row, int64_t column)
{
    double value = row == column ? a.middle : row > column ? a.below : a.above;
    return value * (1 + a.spread * (double)(row % 5)) * (1 + a.spread * (double)(column % 5));
}

static double b_at(int64_t row)
{
    return 1 + sin((double)row);
}

typedef struct problem {
    svx_context *ctx;
    band a;
    double b_scale;
    svx_matrix *matrix;
    svx_range rows;
    double *b, *x;
    int calls, failing_call;
} problem;

static problem pose(svx_context *ctx, band a, double b_scale)
{
    problem p = {.ctx = ctx, .a = a, .b_scale = b_scale};
    svx_triplet triplets[3 * N];
    size_t count = 0;
    for (int64_t row = 0; row < N && ctx->rank == 0; row++)
        for (int64_t column = row - (row > 0); column <= row + (row + 1 < N); column++)
            triplets[count++] = (svx_triplet){row, column, entry(a, row, column)};
    /* Of three ranks, the middle one has no rows. */
    svx_matrix_shape shape = {N, N, ctx->ranks == 3 && ctx->rank != 1 ? N / 2 : 0};
    assert_ok(ctx, svx_matrix_from_triplets(ctx, shape, count, triplets, &p.matrix));
    p.rows = svx_matrix_rows(p.matrix);
    double b[N] = {0}, x[N] = {0};
    for (size_t i = 0; i < p.rows.count; i++) b[i] = b_scale * b_at(p.rows.first + (int64_t)i);
    p.b = test_upload(ctx, b, sizeof b);
    p.x = test_upload(ctx, x, sizeof x);
    return p;
}

static void gather(const problem *p, const double *vector, double whole[N])
{
    memset(whole, 0, N * sizeof *whole);
    assert_ok(p->ctx,
              svx_copy(p->ctx, whole + p->rows.first, vector, p->rows.count * sizeof *whole));
    assert_ok(p->ctx, svx_all_reduce(p->ctx, SVX_SUM, SVX_F64, N, whole));
}

static double row_times(band a, int64_t row, const double x[N])
{
    double sum = 0;
    for (int64_t column = row - (row > 0); column <= row + (row + 1 < N); column++)
        sum += entry(a, row, column) * x[column];
    return sum;
}

static svx_krylov_step measure(const problem *p)
{
    double x[N], squares = 0, b_squares = 0, stationary = 0;
    gather(p, p->x, x);
    for (int64_t row = 0; row < N; row++) {
        double product = row_times(p->a, row, x) / p->b_scale;
        squares += pow(b_at(row) - product, 2);
        b_squares += pow(b_at(row), 2);
        stationary += x[row] * (2 * b_at(row) - product) * p->b_scale;
    }
    return (svx_krylov_step){.residual = sqrt(squares / b_squares), .stationary = stationary};
}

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

static svx_status put(problem *p, const double whole[N], double *out)
{
    if (++p->calls == p->failing_call) return SVX_ERR_FULL;
    return svx_copy(p->ctx, out, whole + p->rows.first, p->rows.count * sizeof *out);
}

static svx_status multiply_by_hand(void *user, const double *in, double *out)
{
    double x[N], y[N];
    gather(user, in, x);
    for (int64_t row = 0; row < N; row++) y[row] = row_times(((problem *)user)->a, row, x);
    return put(user, y, out);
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

static bool watch(void *user, svx_krylov_step step)
{
    svx_krylov_step truth = measure(user);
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
          TEST(a_users_failure_on_one_rank_ends_all),
          TEST(a_monitor_sees_each_step_of_minres_and_ends_it), TEST(bad_arguments_are_refused))
