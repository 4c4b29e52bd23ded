/* Scans and compaction on either back end. Arguments have been checked. */
#ifndef SVX_KERNELS_CONTAINERS_SCAN_SCAN_H
#define SVX_KERNELS_CONTAINERS_SCAN_SCAN_H

#include "core/context.h"
#include "core/types.h"

SVX_BEGIN_DECLS

/* One value of any svx_type. */
typedef union svx_scalar {
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
} svx_scalar;

typedef struct svx_scan_job {
    svx_operator op;
    svx_type type;
    bool exclusive;
    size_t n;
    const void *in;
    void *out;          /* NULL if only the total is wanted */
    svx_scalar initial; /* precedes the first item */
} svx_scan_job;

/* `total` and `kept` are in host memory. A call synchronises unless they are NULL. */
typedef struct svx_scan_ops {
    svx_status (*scan)(svx_context *ctx, svx_scan_job job, svx_scalar *total);
    /* These two write n + 1 offsets. The total has 64 bits even where the offsets wrap around. */
    svx_status (*offsets_32)(svx_context *ctx, size_t n, const uint32_t *counts, uint32_t *offsets,
                             uint64_t *total);
    svx_status (*offsets_64)(svx_context *ctx, size_t n, const uint32_t *counts, uint64_t *offsets,
                             uint64_t *total);
    /* Items have 1, 4 or 8 bytes. If `in` is NULL, they are their own 4-byte indices. */
    svx_status (*compact)(svx_context *ctx, size_t item_bytes, size_t n, const void *in,
                          const uint8_t *keep, void *out, uint64_t *kept);
} svx_scan_ops;

extern const svx_scan_ops svx_scan_cpu, svx_scan_cuda;

SVX_END_DECLS
#endif
