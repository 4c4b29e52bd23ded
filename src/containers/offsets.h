/* Two scans for the library's own use: counts into 32-bit offsets, and a plain reduction. */
#ifndef SVX_CONTAINERS_OFFSETS_H
#define SVX_CONTAINERS_OFFSETS_H

#include <sparvox/core.h>
#include <sparvox/types.h>

/* Turns counts[0..n) in back-end memory into exclusive offsets in place, and writes their sum to
 * counts[n] and to `*total` (host). Synchronises. SVX_ERR_LIMIT if the sum does not fit 32 bits.
 * `n` may be 0. */
svx_status svx_counts_to_offsets(svx_context *ctx, size_t n, uint32_t *counts, size_t *total);

/* The SVX_MAX, or the SVX_SUM modulo 2^64, of `n` items in back-end memory, each read as a
 * uint64_t. `*result` is in host memory, and 0 if there are none. Synchronises. */
svx_status svx_reduce_words(svx_context *ctx, svx_operator op, size_t n, const void *items,
                            uint64_t *result);

#endif
