#include <sparvox/vector.h>

#include <math.h>

#include "kernels/grid/field/field_kernels.h"
#include "kernels/solvers/krylov/krylov_kernels.h"
#include "mpi/sums.h"

svx_status svx_vector_create(svx_context *ctx, size_t count, double value, double **out)
{
    SVX_SCRATCH(fresh, ctx);
    double *vector = SVX_NEW(&fresh, double, count);
    *out = NULL;
    SVX_TRY(svx_agree(ctx, fresh.status));
    SVX_LAUNCH(ctx, fill_values, count, SVX_F64, value, vector);
    svx_arena_move(&fresh, &ctx->user_memory, vector);
    *out = vector;
    return SVX_OK;
}

static svx_status measure(svx_context *ctx, size_t count, const double *vector, double *norm)
{
    SVX_REQUIRE(ctx, count == 0 || vector, "a vector of %zu entries is NULL", count);
    SVX_SCRATCH(scratch, ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1), squares;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, vector_squares, count, sums, vector);
    SVX_TRY(svx_sums_over_ranks(ctx, sums, &squares));
    *norm = hypot(hypot(sqrt(squares.of[0]) * 0x1p-600, sqrt(squares.of[1])),
                  sqrt(squares.of[2]) * 0x1p600);
    return SVX_OK;
}

svx_status svx_vector_norm(svx_context *ctx, size_t count, const double *vector, double *norm)
{
    return svx_agree(ctx, measure(ctx, count, vector, norm));
}
