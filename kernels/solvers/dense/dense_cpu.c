#include <string.h>

#include "kernels/backend/launch/emit_cpu.h"
#include "kernels/solvers/dense/dense_shared.h"

enum { ROWS_WORTH_A_THREAD = 128 };

static void eliminate(svx_context *ctx, size_t n, size_t pivot, double *matrix)
{
    double *own = matrix + pivot * n, inverse = 1 / own[pivot];
    own[pivot] = 1;
    for (size_t k = 0; k < n; k++) own[k] *= inverse;
    SVX_PARALLEL(ctx, n / ROWS_WORTH_A_THREAD)
    for (size_t row = 0; row < n; row++) {
        double *entries = matrix + row * n;
        if (row == pivot || entries[pivot] == 0) continue;
        double share = entries[pivot];
        entries[pivot] = 0;
#pragma omp simd
        for (size_t k = 0; k < n; k++) entries[k] -= share * own[k];
    }
}

void svx_dense_pivots_cpu(svx_context *ctx, size_t n, size_t first, const double *before,
                          double *after)
{
    memcpy(after, before, n * n * sizeof *after);
    for (size_t pivot = first; pivot < svx_min_size(first + SVX_PIVOTS_AT_ONCE, n); pivot++)
        eliminate(ctx, n, pivot, after);
}

SVX_FN double dot(size_t n, const double *row, svx_type type, const void *x)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t k = 0; k < n; k++) sum += row[k] * svx_value_load(type, x, k);
    return sum;
}

void svx_dense_multiply_cpu(svx_context *ctx, size_t n, const double *matrix, svx_type type,
                            const void *x, void *y)
{
    SVX_PARALLEL(ctx, n / ROWS_WORTH_A_THREAD)
    for (size_t row = 0; row < n; row++) {
        const double *entries = matrix + row * n;
        svx_value_store(type, y, row,
                        type == SVX_F32 ? dot(n, entries, SVX_F32, x)
                                        : dot(n, entries, SVX_F64, x));
    }
}
