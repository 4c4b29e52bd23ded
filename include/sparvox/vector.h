/* sparvox/vector.h: dense vectors, spread over the ranks.
 *
 * There is no vector type: each rank passes its own entries as a plain array of doubles in back-end
 * memory. So the values of an SVX_F64 field are one too. */
#ifndef SVX_VECTOR_H
#define SVX_VECTOR_H

#include <sparvox/core.h>
#include <sparvox/types.h>

SVX_BEGIN_DECLS

/** Allocates this rank's `count` entries, and sets each to `value`. Collective. Give it back with
 *  svx_free. On failure `*out` is NULL. */
SVX_API svx_status svx_vector_create(svx_context *ctx, size_t count, double value, double **out);

/** Gives every rank the 2-norm, which overflows only if the result must. Collective. */
SVX_API svx_status svx_vector_norm(svx_context *ctx, size_t count, const double *vector,
                                   double *norm);

SVX_END_DECLS
#endif
