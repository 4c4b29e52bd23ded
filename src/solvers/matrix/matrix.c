#include "src/solvers/matrix/matrix.h"

#include "kernels/solvers/matrix/matrix_kernels.h"

svx_status svx_matrix_start(svx_context *ctx, svx_matrix **out)
{
    svx_arena memory = svx_arena_on(ctx);
    *out = SVX_NEW_HOST(&memory, svx_matrix, 1);
    if (*out) (*out)->memory = memory;
    return memory.status;
}

static svx_status complete(svx_matrix *matrix)
{
    svx_context *ctx = matrix->memory.ctx;
    matrix->ghost_x = SVX_NEW(&matrix->memory, double, matrix->halo.ghosts);
    matrix->border_y = SVX_NEW(&matrix->memory, double, matrix->border);
    SVX_TRY(matrix->memory.status);

    SVX_SCRATCH(scratch, ctx);
    svx_local_matrix *parts[] = {matrix->own, matrix->ghost};
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 2), found[2];
    SVX_TRY(scratch.status);
    for (int part = 0; part < 2; part++) {
        svx_local_matrix_view view = svx_local_matrix_get_view(parts[part]);
        SVX_LAUNCH(ctx, count_matrix_entries, view.slots, &sums[part], view.columns, view.values);
    }
    SVX_TRY(svx_copy(ctx, found, sums, sizeof found));
    SVX_REQUIRE(ctx, found[0].of[1] + found[1].of[1] == 0, "an entry of the matrix is not finite");
    matrix->nonzeros = (int64_t)(found[0].of[0] + found[1].of[0]);
    return svx_all_reduce(ctx, SVX_SUM, SVX_I64, 1, &matrix->nonzeros);
}

svx_status svx_matrix_finish(svx_context *ctx, svx_status status, svx_matrix *matrix,
                             svx_matrix **out)
{
    status = svx_agree(ctx, status == SVX_OK ? complete(matrix) : status);
    if (status != SVX_OK) svx_matrix_destroy(matrix);
    *out = status == SVX_OK ? matrix : NULL;
    return status;
}

void svx_matrix_destroy(svx_matrix *matrix)
{
    if (!matrix) return;
    svx_local_matrix_destroy(matrix->own);
    svx_local_matrix_destroy(matrix->ghost);
    svx_arena_release(&matrix->memory);
}

svx_range svx_matrix_rows(const svx_matrix *matrix)
{
    return matrix->rows;
}

svx_range svx_matrix_columns(const svx_matrix *matrix)
{
    return (svx_range){matrix->halo.first, matrix->halo.owned, matrix->halo.total};
}

int64_t svx_matrix_nonzeros(const svx_matrix *matrix)
{
    return matrix->nonzeros;
}

svx_status svx_matrix_multiply(const svx_matrix *matrix, const double *x, double *y)
{
    svx_context *ctx = matrix->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    /* A rank without its x sends NaN, since its neighbours would otherwise wait for ever. */
    double *stand_in = x ? NULL : SVX_NEW(&scratch, double, matrix->halo.owned);
    SVX_TRY(scratch.status);
    if (stand_in) svx_fill(ctx, stand_in, 0xff, matrix->halo.owned * sizeof *x);

    svx_exchange_queue(&matrix->halo, sizeof *x, x ? x : stand_in);
    svx_status status = svx_local_matrix_multiply(matrix->own, x, y);
    svx_exchange arrivals = matrix->halo;
    arrivals.owned = 0; /* x has no room for the ghosts, so they go to an array of their own */
    svx_exchange_end(&arrivals, sizeof *x, matrix->ghost_x);
    SVX_TRY(status);
    SVX_TRY(svx_local_matrix_multiply(matrix->ghost, matrix->ghost_x, matrix->border_y));
    SVX_LAUNCH(ctx, add_border_rows, matrix->border, matrix->border_rows, matrix->border_y, y);
    return SVX_OK;
}

svx_status svx_matrix_diagonal(const svx_matrix *matrix, double *diagonal)
{
    svx_context *ctx = matrix->memory.ctx;
    SVX_REQUIRE(ctx, matrix->rows.total == matrix->halo.total,
                "only a square matrix has a diagonal");
    SVX_REQUIRE(ctx, diagonal || matrix->rows.count == 0, "the vector for the diagonal is NULL");
    SVX_LAUNCH(ctx, find_matrix_diagonal, matrix->rows.count,
               svx_local_matrix_get_view(matrix->own), diagonal);
    return SVX_OK;
}
