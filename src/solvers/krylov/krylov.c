/* The driver of a solve: it chooses a method, checks each run against the true residual, and
 * explains a failure. */
#include <inttypes.h>

#include <sparvox/detail/bits.h>

#include "core/timers.h"
#include "mpi/collective.h"
#include "src/solvers/krylov/run.h"
#include "src/solvers/poisson/cycle.h"

enum {
    FEWEST_BY_DEFAULT = 10000,
    MOST_BY_DEFAULT = 100000,
    STALLED_RUNS = 3,        /* in a row, before a method is given up */
    STAGNATION_LIMIT = 1000, /* iterations, for CG or MINRES on a matrix that is not symmetric */
    FIRST_RESTART = 30,
    LONGEST_RESTART = 1000,
    LARGEST_BASIS = 1 << 25 /* entries over all ranks, up to which the restart length grows */
};

/* The asymmetry to allow for rounding in a product, and for entries that were printed as text. */
static const double rounded = 1e-12, printed = 1e-6;

static const struct method {
    const char *name, *title;
    svx_status (*run)(svx_krylov *k);
    bool needs_symmetry;
    svx_method fallback;
} methods[] = {
    [SVX_METHOD_AUTO] = {.name = "auto"},
    [SVX_METHOD_CG] = {"cg", "CG", svx_krylov_cg, true, SVX_METHOD_MINRES},
    [SVX_METHOD_MINRES] = {"minres", "MINRES", svx_krylov_minres, true, SVX_METHOD_GMRES},
    [SVX_METHOD_BICGSTAB] = {"bicgstab", "BiCGStab", svx_krylov_bicgstab, false, SVX_METHOD_GMRES},
    [SVX_METHOD_GMRES] = {"gmres", "GMRES", svx_krylov_gmres, false, SVX_METHOD_AUTO}};

const char *svx_method_name(svx_method method)
{
    return (unsigned)method <= SVX_METHOD_GMRES ? methods[method].name : NULL;
}

typedef struct driver {
    svx_krylov k;
    svx_range rows;
    int usual_limit;
    double *best; /* the x of the least residual so far; NULL under a monitor */
    svx_solve_result *result;
} driver;

static svx_status check_problem(svx_context *ctx, const svx_krylov_problem *problem)
{
    const svx_solve_options *o = &problem->options;
    size_t rows = problem->a.rows;
    SVX_REQUIRE(ctx, problem->a.product.apply, "the operator's product is NULL");
    SVX_REQUIRE(ctx, rows == 0 || (problem->b && problem->x), "b or x is NULL");
    uintptr_t b = (uintptr_t)problem->b, x = (uintptr_t)problem->x;
    size_t lower_rows = b < x && problem->b_places ? problem->b_count : rows;
    SVX_REQUIRE(ctx, (b < x ? x - b : b - x) >= lower_rows * sizeof(double), "b and x overlap");
    SVX_REQUIRE(ctx, svx_method_name(o->method), "there is no method %d", o->method);
    SVX_REQUIRE(ctx, o->tolerance >= 0 && o->tolerance < 1,
                "the tolerance must lie between 0 and 1, not at %g", o->tolerance);
    SVX_REQUIRE(ctx, o->max_iterations >= 0 && o->restart >= 0,
                "the iteration limit and the restart length cannot be negative");
    SVX_REQUIRE(ctx, !o->cycle || !o->preconditioner.apply,
                "give a cycle or a preconditioner of your own, but not both");
    int64_t same[] = {
        (int64_t)svx_bits_of(o->tolerance), (int64_t)o->max_iterations << 32 | o->restart,
        o->method << 3 | !o->cycle << 2 | o->no_preconditioner << 1 | !o->preconditioner.apply};
    for (size_t s = 0; s < sizeof same / sizeof *same; s++)
        SVX_TRY(svx_require_same(ctx, same[s], "the ranks pass different options to the solver"));
    return SVX_OK;
}

static svx_status prepare(driver *c)
{
    svx_krylov *k = &c->k;
    svx_solve_options *o = &k->problem.options;
    if (o->cycle) SVX_TRY(svx_poisson_cycle_as_map(o->cycle, k->ctx, k->rows, &o->preconditioner));
    int64_t *firsts = NULL;
    SVX_TRY(svx_number_globally(&k->memory, k->rows, &firsts));
    c->rows = (svx_range){firsts[k->ctx->rank], k->rows, firsts[k->ctx->ranks]};
    double total = (double)c->rows.total;
    c->usual_limit = (int)fmin(fmax(10 * total, FEWEST_BY_DEFAULT), MOST_BY_DEFAULT);
    if (o->tolerance == 0) o->tolerance = 1e-8;
    if (o->max_iterations == 0) o->max_iterations = c->usual_limit;
    k->restart = (int)fmin(o->restart ? o->restart : FIRST_RESTART, fmin(total, o->max_iterations));

    int32_t lacks_diagonal = k->rows > 0 && !k->problem.a.diagonal;
    SVX_TRY(svx_all_reduce(k->ctx, SVX_MAX, SVX_I32, 1, &lacks_diagonal));
    if (!lacks_diagonal && !o->no_preconditioner && !o->preconditioner.apply)
        k->weights = SVX_NEW(&k->memory, double, k->rows);
    if (!k->problem.monitor.is_done) c->best = SVX_NEW(&k->memory, double, k->rows);
    SVX_TRY(k->memory.status);
    return svx_krylov_reserve(k, 1, 2);
}

/* Leaves the true residual, scaled, for the next run. */
static svx_status check_residual(svx_krylov *k, double *relative)
{
    double *r = k->vectors[0];
    svx_krylov_apply(k, k->problem.x, r);
    SVX_LAUNCH(k->ctx, krylov_subtract, k->b_rows, k->problem.b, k->problem.b_places, r);
    SVX_TRY(svx_krylov_collect(k, 0));
    SVX_TRY(svx_vector_norm(k->ctx, k->rows, r, &k->unit));
    SVX_LAUNCH(k->ctx, krylov_divide, k->rows, -k->unit, r);
    *relative = k->unit / k->b_norm;
    return SVX_OK;
}

/* The methods for symmetric matrices need a positive preconditioner. */
static svx_status invert_diagonal(driver *c, bool absolute)
{
    svx_krylov *k = &c->k;
    if (!k->weights) return SVX_OK;
    SVX_LAUNCH(k->ctx, krylov_invert, k->rows, k->sums, k->problem.a.diagonal, absolute,
               k->weights);
    SVX_TRY(svx_krylov_collect(k, 1));
    double zeros = k->sums->of[0];
    if (zeros == 0) return SVX_OK;
    return svx_fail(k->ctx, SVX_ERR_CONVERGENCE,
                    "the diagonal is zero in %.0f of the %" PRId64 " rows, and the Jacobi "
                    "preconditioner divides by it; the true residual stays at %.3g. Solve without "
                    "a preconditioner, or reorder the rows",
                    zeros, c->rows.total, c->result->residual);
}

/* Compares u . Av with v . Au for random vectors, scaled so that huge rows do not hide the rest. */
static svx_status probe_symmetry(driver *c, double slack, bool *symmetric)
{
    svx_krylov *k = &c->k;
    SVX_SCRATCH(scratch, k->ctx);
    double *noise[2], *product[2];
    for (int side = 0; side < 2; side++) {
        noise[side] = svx_krylov_new_vector(k, &scratch);
        product[side] = svx_krylov_new_vector(k, &scratch);
    }
    SVX_TRY(svx_agree(k->ctx, scratch.status));
    for (int side = 0; side < 2; side++) {
        uint64_t first = (uint64_t)(c->rows.first + side * c->rows.total);
        SVX_LAUNCH(k->ctx, krylov_noise, k->rows, first, k->weights, noise[side]);
        svx_krylov_apply(k, noise[side], product[side]);
    }
    SVX_LAUNCH(k->ctx, krylov_asymmetry, k->rows, k->sums, noise[0], noise[1], product[0],
               product[1]);
    SVX_TRY(svx_krylov_collect(k, 1));
    *symmetric = fabs(k->sums->of[0]) <= slack * sqrt(k->sums->of[1]);
    return SVX_OK;
}

/* Doubles GMRES's basis, unless the caller has fixed it or it is large already. */
static bool lengthen_restart(driver *c)
{
    svx_krylov *k = &c->k;
    double rows = (double)c->rows.total;
    int longer =
        (int)fmin(fmin(2.0 * k->restart, LONGEST_RESTART), fmin(LARGEST_BASIS / rows, rows));
    if (k->problem.options.restart || longer <= k->restart) return false;
    k->restart = longer;
    return true;
}

/* Whether runs like the last, from `before` to `after` in `steps`, would reach the tolerance. */
static bool is_promising(const driver *c, double before, double after, int steps)
{
    const svx_solve_options *o = &c->k.problem.options;
    double runs = fmax(o->max_iterations, MOST_BY_DEFAULT) / fmax(steps, FIRST_RESTART);
    return after * pow(after / before, runs) <= o->tolerance;
}

static bool is_solved(const driver *c)
{
    return c->k.reason == SVX_STOP_MONITOR || c->result->residual <= c->k.problem.options.tolerance;
}

/* Runs one method until it succeeds or is given up. Leaves x at the best, and its residual. */
static svx_status run_method(driver *c, svx_method method)
{
    svx_krylov *k = &c->k;
    double *least = &c->result->residual, now = *least, tolerance = k->problem.options.tolerance;
    c->result->method = method;
    SVX_TRY(invert_diagonal(c, methods[method].needs_symmetry));
    k->goal = tolerance;
    for (int stalled = 0; stalled < STALLED_RUNS;) {
        int began = k->iterations;
        SVX_TRY(methods[method].run(k));
        c->result->iterations = k->iterations;
        if (k->reason == SVX_STOP_MONITOR) break; /* it has seen the true residual */
        SVX_TRY(check_residual(k, &now));
        stalled = is_promising(c, *least, now, k->iterations - began) ? 0 : stalled + 1;
        if (k->reason == SVX_STOP_RESTART && now > 0.1 * *least && lengthen_restart(c)) stalled = 0;
        /* The recurrence may have drifted from the true residual, so the next run aims lower. */
        if (k->reason == SVX_STOP_CONVERGED) k->goal = tolerance / 4;
        if (now < *least && c->best) svx_krylov_copy(k, c->best, k->problem.x);
        if (now < *least || !c->best) *least = now;
        bool can_restart = k->reason == SVX_STOP_CONVERGED || k->reason == SVX_STOP_RESTART ||
                           (k->reason == SVX_STOP_BROKE_DOWN && stalled == 0);
        if (is_solved(c) || !can_restart || k->iterations >= k->limit) break;
    }
    if (now == *least || !c->best) return SVX_OK;
    svx_krylov_copy(k, k->problem.x, c->best);
    return check_residual(k, least);
}

static svx_status run_automatic(driver *c)
{
    svx_krylov *k = &c->k;
    const svx_solve_options *o = &k->problem.options;
    int limit = o->max_iterations;
    bool symmetric = false;
    SVX_TRY(invert_diagonal(c, true));
    if (o->cycle || !o->preconditioner.apply) SVX_TRY(probe_symmetry(c, rounded, &symmetric));
    svx_method method = symmetric ? SVX_METHOD_CG : SVX_METHOD_BICGSTAB;
    for (; method != SVX_METHOD_AUTO; method = methods[method].fallback) {
        /* BiCGStab may wander for ever without breaking down. */
        int share = method == SVX_METHOD_BICGSTAB ? (int)fmax(limit, c->usual_limit) / 2 : limit;
        k->limit = share < limit ? share : limit;
        SVX_TRY(run_method(c, method));
        if (is_solved(c) || k->reason == SVX_STOP_CONVERGED || k->iterations >= limit) break;
    }
    return SVX_OK;
}

/* CG and MINRES do solve some matrices that are not symmetric, such as those whose only fault is
 * rows for fixed values. So they get their chance, but not the whole of the default limit. */
static svx_status run_requested(driver *c, bool has_own_limit)
{
    svx_krylov *k = &c->k;
    svx_method method = k->problem.options.method;
    bool symmetric = true;
    if (methods[method].needs_symmetry && !has_own_limit) {
        SVX_TRY(invert_diagonal(c, true));
        SVX_TRY(probe_symmetry(c, printed, &symmetric));
    }
    k->limit = k->problem.options.max_iterations;
    k->stagnation_limit = symmetric ? 0 : STAGNATION_LIMIT;
    return run_method(c, method);
}

static svx_status explain(driver *c)
{
    static const struct {
        const char *what, *advice;
    } words[] = {[SVX_STOP_CONVERGED] = {"stalled",
                                         "Rounding errors allow no less for this matrix, or it is "
                                         "singular: raise the tolerance"},
                 [SVX_STOP_AT_LIMIT] = {"had not converged",
                                        "Allow more iterations, raise the tolerance or "
                                        "try another method; or the matrix is singular"},
                 [SVX_STOP_RESTART] = {"stalled",
                                       "Try a longer restart length or another preconditioner; or "
                                       "the matrix is singular"},
                 [SVX_STOP_INDEFINITE] = {"broke down", "The matrix is not definite: use MINRES"},
                 [SVX_STOP_BAD_PRECONDITIONER] = {"broke down",
                                                  "The preconditioner is not positive "
                                                  "definite: use BiCGStab or GMRES"},
                 [SVX_STOP_BROKE_DOWN] = {"broke down",
                                          "The matrix may be singular or badly scaled; if not, "
                                          "try another method or preconditioner"}};
    svx_krylov *k = &c->k;
    const struct method *method = &methods[c->result->method];
    bool symmetric = true;
    if (method->needs_symmetry) SVX_TRY(probe_symmetry(c, rounded, &symmetric));
    svx_stop_reason reason = k->iterations >= k->limit ? SVX_STOP_AT_LIMIT : k->reason;
    return svx_fail(k->ctx, SVX_ERR_CONVERGENCE,
                    "%s %s after %d iteration%s: the true residual is %.3g, above the tolerance "
                    "%g. %s",
                    method->title, words[reason].what, k->iterations, k->iterations == 1 ? "" : "s",
                    c->result->residual, k->problem.options.tolerance,
                    symmetric ? words[reason].advice
                              : "The matrix is not symmetric: use BiCGStab or GMRES");
}

static svx_status solve(driver *c)
{
    svx_krylov *k = &c->k;
    SVX_TRY(check_problem(k->ctx, &k->problem));
    bool has_own_limit = k->problem.options.max_iterations > 0;
    SVX_TRY(prepare(c));
    SVX_TRY(svx_vector_norm(k->ctx, k->b_rows, k->problem.b, &k->b_norm));
    SVX_REQUIRE(k->ctx, isfinite(k->b_norm), "the right-hand side is not finite");
    if (k->b_norm == 0) {
        svx_krylov_clear(k, k->problem.x);
        c->result->residual = 0;
        return SVX_OK;
    }
    SVX_TRY(check_residual(k, &c->result->residual));
    SVX_REQUIRE(k->ctx, isfinite(c->result->residual),
                "the first residual is not finite: look for an infinity or NaN in the matrix or "
                "the first guess");
    if (is_solved(c)) return SVX_OK;
    if (c->best) svx_krylov_copy(k, c->best, k->problem.x);

    bool chooses = k->problem.options.method == SVX_METHOD_AUTO;
    SVX_TRY(chooses ? run_automatic(c) : run_requested(c, has_own_limit));
    return is_solved(c) ? SVX_OK : explain(c);
}

svx_status svx_krylov_solve(svx_context *ctx, const svx_krylov_problem *problem,
                            svx_solve_result *result)
{
    SVX_TIMED(ctx, SVX_SOLVING);
    *result = (svx_solve_result){problem->options.method, 0, NAN};
    driver c = {.k = {.ctx = ctx,
                      .memory = svx_arena_on(ctx),
                      .problem = *problem,
                      .rows = problem->a.rows,
                      .b_rows = problem->b_places ? problem->b_count : problem->a.rows,
                      .least_estimate = 1,
                      .halved_residual = INFINITY},
                .result = result};
    svx_status status = svx_agree(ctx, solve(&c));
    svx_arena_release(&c.k.memory);
    return status;
}
