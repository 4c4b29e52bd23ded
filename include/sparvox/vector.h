/* sparvox/vector.h: dense vectors, spread over the ranks.
 *
 * A vector is no object: each rank passes its own stretch of entries as a plain array of doubles in
 * back-end memory. So the values of an SVX_F64 field are one too. */
#ifndef SVX_VECTOR_H
#define SVX_VECTOR_H

#include <sparvox/core.h>

SVX_BEGIN_DECLS

/** A rank's stretch of a vector. The stretches follow one another in the order of the ranks. */
typedef struct svx_range {
    int64_t first; /**< Counted from 0. */
    size_t count;  /**< May be 0. */
    int64_t total; /**< Over all ranks. */
} svx_range;

/** Takes room for this rank's `count` entries, and sets each to `value`. Collective. Give it back
 * with svx_free. On failure `*out` is NULL. */
SVX_API svx_status svx_vector_create(svx_context *ctx, size_t count, double value, double **out);

/** Gives every rank the 2-norm, which overflows only if the result must. Collective. */
SVX_API svx_status svx_vector_norm(svx_context *ctx, size_t count, const double *vector,
                                   double *norm);

SVX_END_DECLS
#endif
