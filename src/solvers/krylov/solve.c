#include <inttypes.h>
#include <math.h>

#include "src/solvers/krylov/krylov.h"
#include "src/solvers/matrix/matrix.h"

svx_status svx_linear_operator_solve(svx_context *ctx, const svx_linear_operator *a,
                                     const svx_solve_options *options, const double *b, double *x,
                                     svx_solve_result *result)
{
    svx_krylov_problem problem = {.a = *a, .b = b, .x = x};
    if (options) problem.options = *options;
    return svx_krylov_solve(ctx, &problem, result ? result : &(svx_solve_result){0});
}

static svx_status multiply(void *matrix, const double *in, double *out)
{
    return svx_matrix_multiply(matrix, in, out);
}

static svx_status solve(const svx_matrix *matrix, const svx_solve_options *options, const double *b,
                        double *x, svx_solve_result *result)
{
    svx_context *ctx = matrix->memory.ctx;
    SVX_REQUIRE(ctx, matrix->rows.total == matrix->halo.total,
                "only a square matrix can be solved, and this one has %" PRId64 " rows and %" PRId64
                " columns",
                matrix->rows.total, matrix->halo.total);
    SVX_SCRATCH(scratch, ctx);
    double *diagonal = SVX_NEW(&scratch, double, matrix->rows.count);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_matrix_diagonal(matrix, diagonal));
    svx_linear_operator a = {matrix->rows.count, {multiply, (void *)matrix}, diagonal};
    return svx_linear_operator_solve(ctx, &a, options, b, x, result);
}

svx_status svx_matrix_solve(const svx_matrix *matrix, const svx_solve_options *options,
                            const double *b, double *x, svx_solve_result *result)
{
    if (result) *result = (svx_solve_result){.residual = NAN};
    return svx_agree(matrix->memory.ctx, solve(matrix, options, b, x, result));
}
