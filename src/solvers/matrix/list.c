/* A matrix's entries as triplets on the host. */
#include "src/solvers/matrix/matrix.h"

/* A view of the `matrix`, copied to host memory. */
static svx_status download(svx_arena *arena, svx_local_matrix *matrix, svx_local_matrix_view *out)
{
    svx_local_matrix_view view = svx_local_matrix_get_view(matrix);
    svx_strip *strips = NULL;
    uint8_t *ranks = NULL;
    uint32_t *columns = NULL;
    double *values = NULL;
    SVX_TRY(SVX_DOWNLOAD(arena, view.segments.strips, svx_segments_strips(view.segments), &strips));
    SVX_TRY(SVX_DOWNLOAD(arena, view.segments.ranks, view.segments.rows, &ranks));
    SVX_TRY(SVX_DOWNLOAD(arena, view.columns, view.slots, &columns));
    SVX_TRY(SVX_DOWNLOAD(arena, view.values, view.slots, &values));
    *out = (svx_local_matrix_view){view.segments, view.slots, columns, values};
    out->segments.strips = strips;
    out->segments.ranks = ranks;
    return SVX_OK;
}

/* Appends one of the part's rows as `row`. Its columns are looked up in `ids`, or else counted from
 * `first`. */
static void append(const svx_local_matrix_view *p, size_t index, int64_t row, const int64_t *ids,
                   int64_t first, svx_triplets *list)
{
    svx_segment segment = svx_segments_row(p->segments, index);
    for (uint32_t j = 0, size = svx_segment_size(segment); j < size; j++) {
        size_t slot = svx_segment_slot(segment, j);
        uint32_t column = p->columns[slot];
        if (column != SVX_NO_COLUMN)
            list->items[list->count++] = (svx_triplet){row, ids ? ids[column] : first + column,
                                                       ((const double *)p->values)[slot]};
    }
}

svx_status svx_matrix_list(svx_arena *arena, const svx_matrix *matrix, svx_triplets *out)
{
    SVX_SCRATCH(scratch, arena->ctx);
    svx_local_matrix_view own, ghost;
    uint32_t *border_rows = NULL;
    SVX_TRY(download(&scratch, matrix->own, &own));
    SVX_TRY(download(&scratch, matrix->ghost, &ghost));
    SVX_TRY(SVX_DOWNLOAD(&scratch, matrix->border_rows, matrix->border, &border_rows));
    *out = (svx_triplets){0, SVX_NEW_HOST(arena, svx_triplet, own.slots + ghost.slots)};
    SVX_TRY(arena->status);
    for (size_t i = 0, border = 0; i < matrix->rows.count; i++) {
        size_t begin = out->count;
        int64_t row = matrix->rows.first + (int64_t)i;
        append(&own, i, row, NULL, matrix->halo.first, out);
        if (border < matrix->border && border_rows[border] == i)
            append(&ghost, border++, row, matrix->halo.ghost_ids, 0, out);
        svx_triplets_sort((svx_triplets){out->count - begin, out->items + begin});
    }
    return SVX_OK;
}
