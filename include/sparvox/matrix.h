/* sparvox/matrix.h: a sparse matrix of doubles whose rows are spread over the ranks.
 *
 * Rows and columns count from 0. The calls that make a matrix are collective, borrow the context
 * and nothing else, and leave `*out` NULL on failure. sparvox/solve.h solves systems. */
#ifndef SVX_MATRIX_H
#define SVX_MATRIX_H

#include <sparvox/field.h>
#include <sparvox/vector.h>

SVX_BEGIN_DECLS

typedef struct svx_matrix svx_matrix;

typedef struct svx_matrix_shape {
    int64_t rows, columns;
    /** How many of the rows this rank is to own; or 0 on all ranks, for equal shares. */
    size_t own_rows;
} svx_matrix_shape;

typedef struct svx_triplet {
    int64_t row, column;
    double value;
} svx_triplet;

/** Each rank brings `count` finite triplets in host memory, of any rows and in any order. Those at
 * one place are added up, in the order of the ranks and then as given. Zeros are stored. */
SVX_API svx_status svx_matrix_from_triplets(svx_context *ctx, svx_matrix_shape shape, size_t count,
                                            const svx_triplet *triplets, svx_matrix **out);

/** In each voxel's row, `weight` times the value at the voxel that lies `step` away. */
typedef struct svx_stencil_term {
    svx_point step; /**< From -1 to 1 along each axis; it wraps around a periodic one. */
    double weight;
    const svx_field *factor; /**< If given, its value at the row's voxel multiplies the weight. */
    bool reflects; /**< An absent voxel has the row's own value (no flux), instead of 0. */
} svx_stencil_term;

/** The sum of `count` terms, with a row and a column for each active voxel in the grid's present
 * order. So svx_field_edit gives the vectors of SVX_F64 fields. The diagonal is always stored. */
SVX_API svx_status svx_matrix_from_stencil(svx_grid *grid, size_t count,
                                           const svx_stencil_term *terms, svx_matrix **out);

SVX_API void svx_matrix_destroy(svx_matrix *matrix); /**< Accepts NULL. */

/** This rank's rows, and so its part of y in y = A x. */
SVX_API svx_range svx_matrix_rows(const svx_matrix *matrix);
/** This rank's part of x: the same as its rows if the matrix is square, or else an equal share. */
SVX_API svx_range svx_matrix_columns(const svx_matrix *matrix);
/** The stored entries of all ranks. */
SVX_API int64_t svx_matrix_nonzeros(const svx_matrix *matrix);

/** Queues y = A x. The vectors must not overlap. All ranks call it, but only neighbours talk, so
 * only the rank with a bad argument hears of it. */
SVX_API svx_status svx_matrix_multiply(const svx_matrix *matrix, const double *x, double *y);
/** Queues a copy of the diagonal in this rank's rows of a square matrix. */
SVX_API svx_status svx_matrix_diagonal(const svx_matrix *matrix, double *diagonal);

SVX_END_DECLS
#endif
