#include "src/solvers/krylov/run.h"

#include <stdio.h>
#include <string.h>

#include "mpi/collective.h"

/* CG's residual may grow by the root of the condition number on its way down, but not by this. */
static const double diverged = 1e12;

double *svx_krylov_new_vector(const svx_krylov *k, svx_arena *arena)
{
    size_t padding = k->problem.padding;
    double *vector = SVX_NEW(arena, double, k->rows + padding);
    if (vector && padding > 0) svx_fill(k->ctx, vector + k->rows, 0, padding * sizeof *vector);
    return vector;
}

static svx_status reserve(svx_krylov *k, size_t vectors, size_t sums)
{
    if (sums > k->sum_count) {
        svx_sums *more = SVX_NEW_PINNED(&k->memory, svx_sums, 1 + sums);
        SVX_TRY(k->memory.status);
        k->sums = (svx_sums *)memset(more, 0, (1 + sums) * sizeof *more) + 1;
        k->sum_count = sums;
    }
    if (vectors <= k->vector_count) return SVX_OK;
    double **more = SVX_NEW_HOST(&k->memory, double *, vectors);
    SVX_TRY(k->memory.status);
    for (size_t v = 0; v < vectors; v++)
        more[v] = v < k->vector_count ? k->vectors[v] : svx_krylov_new_vector(k, &k->memory);
    k->vectors = more;
    k->vector_count = vectors;
    return k->memory.status;
}

svx_status svx_krylov_reserve(svx_krylov *k, size_t vectors, size_t sums)
{
    if (vectors <= k->vector_count && sums <= k->sum_count) return SVX_OK;
    return svx_agree(k->ctx, reserve(k, vectors, sums));
}

/* A rank that has failed goes on calling, since the others may wait for it in there. */
static void call(svx_krylov *k, svx_linear_map map, const char *name, const double *in, double *out)
{
    char *cause = k->ctx->message;
    cause[0] = '\0';
    svx_status status = map.apply(map.user, in, out);
    if (status == SVX_OK || k->failure != SVX_OK) return;
    k->failure = status;
    snprintf(k->failure_message, sizeof k->failure_message, "the %s failed on rank %d%s%.1900s",
             name, k->ctx->rank, *cause ? ": " : "", cause);
}

void svx_krylov_apply(svx_krylov *k, const double *in, double *out)
{
    call(k, k->problem.a.product, "operator", in, out);
}

void svx_krylov_precondition(svx_krylov *k, const double *in, double *out)
{
    svx_linear_map own = k->problem.options.preconditioner;
    if (own.apply)
        call(k, own, "preconditioner", in, out);
    else if (k->weights)
        SVX_LAUNCH(k->ctx, krylov_jacobi, k->rows, k->weights, in, out);
    else
        svx_krylov_copy(k, out, in);
}

void svx_krylov_clear(const svx_krylov *k, double *vector)
{
    svx_fill(k->ctx, vector, 0, k->rows * sizeof *vector);
}

void svx_krylov_copy(const svx_krylov *k, double *to, const double *from)
{
    svx_copy_async(k->ctx, to, from, k->rows * sizeof *to);
}

void svx_krylov_maxpy(const svx_krylov *k, size_t count, double *const *vectors,
                      const double *weights, double factor, double *sum)
{
    for (size_t first = 0; first < count; first += SVX_MAXPY_WIDTH) {
        svx_maxpy terms;
        for (size_t t = 0; t < SVX_MAXPY_WIDTH; t++) {
            terms.vectors[t] = vectors[svx_min_size(first + t, count - 1)];
            terms.weights[t] = first + t < count ? weights[first + t] : 0;
        }
        bool last = first + SVX_MAXPY_WIDTH >= count;
        SVX_LAUNCH(k->ctx, krylov_maxpy, k->rows, terms, last ? factor : 1, sum);
    }
}

svx_status svx_krylov_collect(svx_krylov *k, size_t count)
{
    svx_status status = svx_synchronize(k->ctx);
    if (status == SVX_OK && k->failure != SVX_OK)
        status = svx_fail(k->ctx, k->failure, "%s", k->failure_message);
    if (status == SVX_OK) status = svx_poll(k->ctx);
    svx_sums *failures = k->sums - 1;
    failures->of[0] = status != SVX_OK;
    svx_sum_unchecked(k->ctx, 3 * (1 + count), (double *)failures);
    return failures->of[0] == 0 ? SVX_OK : svx_agree(k->ctx, status);
}

bool svx_krylov_continues(svx_krylov *k, double square)
{
    double residual = sqrt(square) * (k->unit / k->b_norm);
    k->iterations++;
    k->least_estimate = fmin(k->least_estimate, residual);
    double done = log(k->least_estimate) / log(k->problem.options.tolerance);
    if (!k->problem.monitor.is_done) svx_progress(k->ctx, "solving", fmin(done, 1));
    if (residual < k->halved_residual / 2) {
        k->halved_residual = residual;
        k->halved_at = k->iterations;
    }
    if (k->stagnation_limit > 0 && k->iterations - k->halved_at >= k->stagnation_limit)
        k->limit = k->iterations;

    if (!(sqrt(square) < diverged))
        k->reason = SVX_STOP_BROKE_DOWN;
    else if (residual <= k->goal)
        k->reason = SVX_STOP_CONVERGED;
    else if (k->iterations >= k->limit)
        k->reason = SVX_STOP_AT_LIMIT;
    else
        return true;
    return false;
}
