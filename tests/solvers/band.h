/* Small banded systems for the Krylov methods, and plain loops to judge their solutions. */
#ifndef SVX_TESTS_BAND_H
#define SVX_TESTS_BAND_H

#include <math.h>
#include <string.h>

#include <sparvox/matrix.h>
#include <sparvox/solve.h>

#include "core/context.h"
#include "support/ranks.h"

enum { N = 60 };

/* A tridiagonal matrix between two diagonal scalings, which Jacobi undoes. */
typedef struct band {
    double below, middle, above, spread;
} band;

static const band definite = {-1, 2.2, -1, 3}, negative = {1, -2.2, 1, 3};
static const band indefinite = {-1, 1.3, -1, 3}, advective = {-1.7, 2.1, -0.3, 3};
static const band skew = {-1, 0, 1, 0};

static inline double entry(band a, int64_t row, int64_t column)
{
    double value = row == column ? a.middle : row > column ? a.below : a.above;
    return value * (1 + a.spread * (double)(row % 5)) * (1 + a.spread * (double)(column % 5));
}

static inline double b_at(int64_t row)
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

static inline problem pose(svx_context *ctx, band a, double b_scale)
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

static inline void gather(const problem *p, const double *vector, double whole[N])
{
    memset(whole, 0, N * sizeof *whole);
    assert_ok(p->ctx,
              svx_copy(p->ctx, whole + p->rows.first, vector, p->rows.count * sizeof *whole));
    test_all_reduce(p->ctx, SVX_SUM, SVX_F64, N, whole);
}

static inline double row_times(band a, int64_t row, const double x[N])
{
    double sum = 0;
    for (int64_t column = row - (row > 0); column <= row + (row + 1 < N); column++)
        sum += entry(a, row, column) * x[column];
    return sum;
}

typedef struct measured {
    double residual, stationary;
} measured;

static inline measured measure(const problem *p)
{
    double x[N], squares = 0, b_squares = 0, stationary = 0;
    gather(p, p->x, x);
    for (int64_t row = 0; row < N; row++) {
        double product = row_times(p->a, row, x) / p->b_scale;
        squares += pow(b_at(row) - product, 2);
        b_squares += pow(b_at(row), 2);
        stationary += x[row] * (2 * b_at(row) - product) * p->b_scale;
    }
    return (measured){.residual = sqrt(squares / b_squares), .stationary = stationary};
}

static inline svx_status put(problem *p, const double whole[N], double *out)
{
    if (++p->calls == p->failing_call) return SVX_ERR_FULL;
    return svx_copy(p->ctx, out, whole + p->rows.first, p->rows.count * sizeof *out);
}

static inline svx_status multiply_by_hand(void *user, const double *in, double *out)
{
    double x[N], y[N];
    gather(user, in, x);
    for (int64_t row = 0; row < N; row++) y[row] = row_times(((problem *)user)->a, row, x);
    return put(user, y, out);
}

#endif
