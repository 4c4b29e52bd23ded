/* sparvox/scan.h: running sums, minima and maxima, and stable compaction.
 *
 * Arrays are in back-end memory and may be empty. `out` may be `in`, but may not overlap it
 * otherwise. Calls are queued on the context's stream unless they say that they synchronise.
 * sparvox/scan.cuh adds scans with any operator, and the parts to build single-pass kernels. */
#ifndef SVX_SCAN_H
#define SVX_SCAN_H

#include <sparvox/core.h>
#include <sparvox/types.h>

SVX_BEGIN_DECLS

/** Whether an item's result covers the item itself, or only those before it. The first result of an
 * exclusive scan is 0 for a sum, the type's largest value for a minimum and its smallest for a
 * maximum; for floats those two are infinite. */
typedef enum svx_scan_kind { SVX_INCLUSIVE, SVX_EXCLUSIVE } svx_scan_kind;

/** Scans with SVX_SUM, SVX_MIN or SVX_MAX, over any type but SVX_U8. Integer sums wrap around;
 * minima and maxima skip NaN. On one back end the same input always gives the same bits. */
SVX_API svx_status svx_scan(svx_context *ctx, svx_scan_kind kind, svx_operator op, svx_type type,
                            size_t n, const void *in, void *out);

/** Writes n + 1 offsets: the sum of the counts before each count, and then the sum of them all. */
SVX_API svx_status svx_scan_offsets(svx_context *ctx, size_t n, const uint32_t *counts,
                                    uint64_t *offsets);

/** Copies, in order, the items whose byte in `keep` is not 0, and writes their number to host
 * memory. The rest of `out` is not touched. Synchronises. */
SVX_API svx_status svx_compact(svx_context *ctx, svx_type type, size_t n, const void *in,
                               const uint8_t *keep, void *out, size_t *kept);

/** Like svx_compact for the items 0, 1, 2 and so on. SVX_ERR_LIMIT if `n` is above 2^32. */
SVX_API svx_status svx_compact_indices(svx_context *ctx, size_t n, const uint8_t *keep,
                                       uint32_t *indices, size_t *kept);

/** Like svx_scan for the ranks' arrays laid end to end. Collective. Synchronises.
 * SVX_ERR_ARGUMENT if the ranks differ in `kind`, `op` or `type`. */
SVX_API svx_status svx_scan_global(svx_context *ctx, svx_scan_kind kind, svx_operator op,
                                   svx_type type, size_t n, const void *in, void *out);

/** Like svx_compact for the ranks' arrays laid end to end. Items stay on their rank. Collective.
 * SVX_ERR_ARGUMENT if the ranks differ in `type`. */
SVX_API svx_status svx_compact_global(svx_context *ctx, svx_type type, size_t n, const void *in,
                                      const uint8_t *keep, void *out, svx_range *kept);

SVX_END_DECLS
#endif
