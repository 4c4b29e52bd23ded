/* The coarsest level's direct solve, on a small square matrix stored row by row. */
#ifndef SVX_KERNELS_SOLVERS_DENSE_DENSE_SHARED_H
#define SVX_KERNELS_SOLVERS_DENSE_DENSE_SHARED_H

#include "kernels/backend/launch/launch.h"

enum { SVX_PIVOTS_AT_ONCE = 16 };

/* The steps of Gauss-Jordan inversion for SVX_PIVOTS_AT_ONCE pivots from `first` on, or as many as
 * there are. After all `n` the matrix is its inverse. It must be positive definite, since no pivot
 * is chosen. */
SVX_DECLARE_TWINS(dense_pivots, size_t n, size_t first, const double *before, double *after)
/* `x` and `y` are of the `type`. */
SVX_DECLARE_TWINS(dense_multiply, size_t n, const double *matrix, svx_type type, const void *x,
                  void *y)

#endif
