/* A scan of which only the end is wanted. */
#ifndef SVX_CONTAINERS_REDUCE_H
#define SVX_CONTAINERS_REDUCE_H

#include "kernels/backend/launch/launch.h"
#include "kernels/containers/scan/scan.h"

/* The SVX_MAX, or the SVX_SUM modulo 2^64, of `n` items in back-end memory, each read as a
 * uint64_t. `*result` is in host memory, and 0 if there are none. Synchronises. */
static inline svx_status svx_reduce_words(svx_context *ctx, svx_operator op, size_t n,
                                          const void *items, uint64_t *result)
{
    svx_scalar total = {.u64 = 0};
    svx_scan_job job = {.op = op, .type = SVX_U64, .n = n, .in = items, .initial = total};
    SVX_TRY(SVX_TWIN(ctx, svx_scan)->scan(ctx, job, &total));
    *result = total.u64;
    return SVX_OK;
}

#endif
