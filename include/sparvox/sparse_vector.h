/* sparvox/sparse_vector.h: records under sorted 64-bit keys, changed in batches.
 *
 * Inserts and removals are queued, and take effect together at the next flush. Every call is local
 * to the rank. Arrays of keys, records and positions lie in back-end memory. */
#ifndef SVX_SPARSE_VECTOR_H
#define SVX_SPARSE_VECTOR_H

#include <sparvox/core.h>
#include <sparvox/sparse_vector_view.h>
#include <sparvox/types.h>

SVX_BEGIN_DECLS

typedef struct svx_sparse_vector svx_sparse_vector;

/** A field gives every key a record of `width` elements. */
typedef struct svx_sparse_field {
    svx_type type;
    size_t width;    /**< From 1 to SVX_SPARSE_MAX_WIDTH. */
    svx_operator op; /**< Combines records element by element. SVX_OR needs integers; SVX_MIN and
                        SVX_MAX skip NaN. */
    const void
        *background; /**< What absent keys read as: a record in host memory, or NULL for 0. */
} svx_sparse_field;

/** Makes an empty vector, which with no fields is a sorted set. Borrows `ctx`. On failure `*out` is
 * NULL. */
SVX_API svx_status svx_sparse_vector_create(svx_context *ctx, size_t field_count,
                                            const svx_sparse_field *fields,
                                            svx_sparse_vector **out);
SVX_API void svx_sparse_vector_destroy(svx_sparse_vector *vector); /**< Accepts NULL. */

SVX_API size_t svx_sparse_vector_size(const svx_sparse_vector *vector);
/** The keys in ascending order. Stale after a flush, like the next two. */
SVX_API const uint64_t *svx_sparse_vector_keys(const svx_sparse_vector *vector);
/** A field's records in key order and then its background; NULL if there is no such field. */
SVX_API void *svx_sparse_vector_field(const svx_sparse_vector *vector, size_t field);
SVX_API svx_sparse_view svx_sparse_vector_get_view(const svx_sparse_vector *vector);

/** Writes each key's position. That of an absent key is the size, where the background lies. */
SVX_API svx_status svx_sparse_vector_find(const svx_sparse_vector *vector, size_t n,
                                          const uint64_t *keys, size_t *positions);

/** Queues copies of `n` keys and their records. `records` is a host array of one pointer per field;
 * where it or one of them is NULL, the records are the background. */
SVX_API svx_status svx_sparse_vector_insert(svx_sparse_vector *vector, size_t n,
                                            const uint64_t *keys, const void *const *records);
/** Queues `n` removals. Absent and repeated keys are harmless. */
SVX_API svx_status svx_sparse_vector_remove(svx_sparse_vector *vector, size_t n,
                                            const uint64_t *keys);
/** Makes the queue that kernels fill until the next flush: `blocks` blocks, each with room for
 * `inserts` inserts and `removals` removals. One is open at a time. */
SVX_API svx_status svx_sparse_vector_open_queue(svx_sparse_vector *vector, size_t blocks,
                                                size_t inserts, size_t removals,
                                                svx_sparse_queue *out);

/** Applies the removals, then the inserts. A key's inserts are combined in order: those of bulk
 * calls as given, then those of kernels by sequence number. If the key is still stored, the result
 * is op(stored, new). Synchronises, but may return with its last kernels queued.
 *
 * Empties the queue and frees its memory, whatever the outcome. After SVX_ERR_FULL (a block
 * overflowed), SVX_ERR_LIMIT or SVX_ERR_MEMORY the vector is as it was. */
SVX_API svx_status svx_sparse_vector_flush(svx_sparse_vector *vector);

SVX_END_DECLS
#endif
