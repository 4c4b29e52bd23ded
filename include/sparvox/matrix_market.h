/* sparvox/matrix_market.h: matrices and vectors as Matrix Market files.
 * docs/reference/matrices.md lists what is read.
 *
 * All calls are collective, and none depends on the locale. Each rank reads its share of a file,
 * and SVX_ERR_INPUT names the line at fault. A file changes only once the whole of the new one is
 * on disk, and its numbers read back to the last bit. */
#ifndef SVX_MATRIX_MARKET_H
#define SVX_MATRIX_MARKET_H

#include <sparvox/matrix.h>

SVX_BEGIN_DECLS

/** Whether the file's start or its name says that it is meant as Matrix Market. */
SVX_API bool svx_matrix_market_recognize(svx_context *ctx, const char *path);

/** The ranks get equal shares of the rows. Borrows `ctx`. On failure `*out` is NULL. */
SVX_API svx_status svx_matrix_read(svx_context *ctx, const char *path, svx_matrix **out);
SVX_API svx_status svx_matrix_write(const svx_matrix *matrix, const char *path);

/** Fills this rank's `count` entries from a file of one column or one row, which must be as long as
 * the ranks' counts together. */
SVX_API svx_status svx_vector_read(svx_context *ctx, const char *path, size_t count,
                                   double *vector);
SVX_API svx_status svx_vector_write(svx_context *ctx, const char *path, size_t count,
                                    const double *vector);

SVX_END_DECLS
#endif
