/* A matrix from rows that are on their owners' back ends already. */
#include <sparvox/scan.h>

#include "kernels/solvers/matrix/matrix_kernels.h"
#include "mpi/renumber.h"
#include "src/solvers/matrix/matrix.h"

svx_status svx_matrix_table_create(svx_arena *arena, size_t rows, size_t width,
                                   svx_matrix_table *out)
{
    *out = (svx_matrix_table){rows, width, SVX_NEW(arena, uint32_t, (rows * width)),
                              SVX_NEW(arena, double, (rows * width))};
    return arena->status;
}

static svx_status pack(svx_context *ctx, svx_matrix_part part, size_t rows, svx_local_matrix **out)
{
    SVX_SCRATCH(scratch, ctx);
    uint32_t *lengths = SVX_NEW(&scratch, uint32_t, rows);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, measure_matrix_part, rows, part, lengths, NULL);
    svx_local_shape shape = {rows, part.count, SVX_F64, NULL};
    SVX_TRY(svx_local_matrix_create(ctx, shape, lengths, out));
    svx_local_matrix_view view = svx_local_matrix_get_view(*out);
    SVX_LAUNCH(ctx, fill_matrix_part, rows, part, view.segments, svx_local_matrix_edit_begin(*out),
               view.values);
    return svx_local_matrix_edit_end(*out);
}

static svx_status find_border(svx_matrix *matrix, svx_matrix_part ghosts)
{
    svx_context *ctx = matrix->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t rows = ghosts.table.rows;
    uint8_t *in_use = SVX_NEW(&scratch, uint8_t, rows);
    uint32_t *found = SVX_NEW(&scratch, uint32_t, rows);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, measure_matrix_part, rows, ghosts, NULL, in_use);
    SVX_TRY(svx_compact_indices(ctx, rows, in_use, found, &matrix->border));
    return SVX_UPLOAD(&matrix->memory, found, matrix->border, &matrix->border_rows);
}

static svx_status assemble(const svx_exchange *halo, svx_matrix_table table, svx_matrix **out)
{
    svx_context *ctx = halo->ctx;
    SVX_TRY(svx_matrix_start(ctx, out));
    svx_matrix *matrix = *out;
    matrix->rows = (svx_range){halo->first, halo->owned, halo->total};
    SVX_TRY(svx_exchange_copy(&matrix->memory, halo, NULL, &matrix->halo));
    SVX_TRY(svx_exchange_name_ghosts(&matrix->memory, &matrix->halo));

    svx_matrix_part own = {table, 0, (uint32_t)halo->owned, NULL};
    svx_matrix_part ghosts = {table, own.count, (uint32_t)halo->ghosts, NULL};
    SVX_TRY(pack(ctx, own, table.rows, &matrix->own));
    if (halo->ghosts > 0) SVX_TRY(find_border(matrix, ghosts));
    ghosts.rows = matrix->border_rows;
    return pack(ctx, ghosts, matrix->border, &matrix->ghost);
}

svx_status svx_matrix_from_table(const svx_exchange *halo, svx_matrix_table table, svx_matrix **out)
{
    svx_matrix *matrix = NULL;
    svx_status status = assemble(halo, table, &matrix);
    return svx_matrix_finish(halo->ctx, status, matrix, out);
}
