/* The rows of a matrix on a grid, before they are packed. */
#ifndef SVX_KERNELS_MATRIX_TABLE_SHARED_H
#define SVX_KERNELS_MATRIX_TABLE_SHARED_H

#include "kernels/launch/launch.h"

/* Row i's k-th entry is at k rows + i. Columns are local numbers, ghosts included, or SVX_NONE. No
 * row has a column twice. */
typedef struct svx_matrix_table {
    size_t rows, width;
    uint32_t *columns;
    double *values;
} svx_matrix_table;

#endif
