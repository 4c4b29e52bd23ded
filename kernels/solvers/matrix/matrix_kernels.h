/* Tabulating a stencil, and filling and reading the two parts of a distributed matrix. */
#ifndef SVX_KERNELS_SOLVERS_MATRIX_MATRIX_KERNELS_H
#define SVX_KERNELS_SOLVERS_MATRIX_MATRIX_KERNELS_H

#include <sparvox/detail/links.h>
#include <sparvox/local_matrix.h>

#include "kernels/backend/value_shared.h"
#include "kernels/solvers/matrix/table_shared.h"

/* One part takes the table's entries in the `count` columns from `first`. */
typedef struct svx_matrix_part {
    svx_matrix_table table;
    uint32_t first, count;
    const uint32_t *rows; /* which of the table's; NULL for all */
} svx_matrix_part;

/* The column within the part, or SVX_NO_COLUMN. */
SVX_FN uint32_t svx_part_column(svx_matrix_part part, size_t row, size_t k)
{
    uint32_t column = part.table.columns[k * part.table.rows + row] - part.first;
    return column < part.count ? column : SVX_NO_COLUMN;
}

SVX_MAP(measure_matrix_part, svx_matrix_part part; uint32_t * lengths; uint8_t * in_use;)
{
    size_t row = a.part.rows ? a.part.rows[i] : i;
    uint32_t length = 0;
    for (size_t k = 0; k < a.part.table.width; k++)
        length += svx_part_column(a.part, row, k) != SVX_NO_COLUMN;
    if (a.lengths) a.lengths[i] = length;
    if (a.in_use) a.in_use[i] = length > 0;
}

SVX_MAP(fill_matrix_part, svx_matrix_part part; svx_segments_view segments; uint32_t * columns;
        double *values;)
{
    size_t row = a.part.rows ? a.part.rows[i] : i;
    svx_segment segment = svx_segments_row(a.segments, i);
    uint32_t length = 0;
    for (size_t k = 0; k < a.part.table.width; k++) {
        uint32_t column = svx_part_column(a.part, row, k);
        if (column == SVX_NO_COLUMN) continue;
        size_t slot = svx_segment_slot(segment, length++);
        a.columns[slot] = column;
        a.values[slot] = a.part.table.values[k * a.part.table.rows + row];
    }
}

/* Runs over the slots, and counts the entries and those among them that are not finite. */
SVX_TOTAL(count_matrix_entries, const uint32_t *columns; const double *values;)
{
    return svx_terms(a.columns[i] != SVX_NO_COLUMN, a.values[i] - a.values[i] != 0, 0);
}

SVX_MAP(find_matrix_diagonal, svx_local_matrix_view matrix; double *diagonal;)
{
    svx_segment segment = svx_segments_row(a.matrix.segments, i);
    double found = 0;
    SVX_UNROLL for (int group = 0; group < SVX_STRIP_GROUPS; group++)
    {
        svx_slot_run run = svx_segment_run(segment, group);
        for (size_t j = 0, slot = run.first; j < run.count; j++, slot += run.step)
            if (a.matrix.columns[slot] == i) found = ((const double *)a.matrix.values)[slot];
    }
    a.diagonal[i] = found;
}

SVX_MAP(add_border_rows, const uint32_t *rows; const double *terms; double *y;)
{
    a.y[a.rows[i]] += a.terms[i];
}

typedef struct svx_term_view {
    int step;
    bool reflects;
    double weight;
    svx_type type;
    const void *factor; /* may be NULL */
} svx_term_view;

SVX_MAP(tabulate_terms, svx_links_view links; size_t count; const svx_term_view *terms;
        svx_matrix_table table;)
{
    uint32_t row = (uint32_t)i;
    svx_table_start_row(a.table, row);
    for (size_t k = 0; k < a.count; k++) {
        svx_term_view term = a.terms[k];
        uint32_t column = term.step ? svx_follow(&a.links, row, term.step) : row;
        if (column == a.links.absent && !term.reflects) continue;
        double factor = term.factor ? svx_value_load(term.type, term.factor, row) : 1;
        svx_table_add(a.table, row, column == a.links.absent ? row : column, term.weight * factor);
    }
}

#endif
