/* Searching a rank's ascending keys where they lie, so that only the answers reach the host. */
#ifndef SVX_KERNELS_BACKEND_PARTITION_KERNELS_H
#define SVX_KERNELS_BACKEND_PARTITION_KERNELS_H

#include <sparvox/detail/search.h>

#include "kernels/backend/launch/launch.h"

/* Replaces each of the `sought` keys with the weight of those below it. Without the running sums
 * `before`, each weighs 1. */
SVX_MAP(weigh_below, size_t count; const uint64_t *keys; const int64_t *before; int64_t * sought;)
{
    size_t below = svx_lower_bound(a.keys, a.count, (uint64_t)a.sought[i]);
    a.sought[i] = a.before ? a.before[below] : (int64_t)below;
}

#endif
