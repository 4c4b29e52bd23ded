/* The rows of a matrix on a grid, before they are packed. */
#ifndef SVX_KERNELS_SOLVERS_MATRIX_TABLE_SHARED_H
#define SVX_KERNELS_SOLVERS_MATRIX_TABLE_SHARED_H

#include "kernels/backend/launch/launch.h"

/* Row i's k-th entry is at k rows + i. Columns are local numbers, ghosts included, or SVX_NONE. No
 * row has a column twice. */
typedef struct svx_matrix_table {
    size_t rows, width;
    uint32_t *columns;
    double *values;
} svx_matrix_table;

/* A row begins with a zero on its diagonal. */
SVX_FN void svx_table_start_row(svx_matrix_table table, uint32_t row)
{
    for (size_t k = 0; k < table.width; k++) {
        table.columns[k * table.rows + row] = k == 0 ? row : SVX_NONE;
        table.values[k * table.rows + row] = 0;
    }
}

/* The table must be wide enough. */
SVX_FN void svx_table_add(svx_matrix_table table, uint32_t row, uint32_t column, double value)
{
    size_t at = row;
    while (table.columns[at] != column && table.columns[at] != SVX_NONE) at += table.rows;
    table.columns[at] = column;
    table.values[at] += value;
}

#endif
