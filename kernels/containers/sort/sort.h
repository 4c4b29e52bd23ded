/* A stable radix sort of (key, item) pairs that skips the bits in which all keys agree. */
#ifndef SVX_KERNELS_CONTAINERS_SORT_SORT_H
#define SVX_KERNELS_CONTAINERS_SORT_SORT_H

#include "kernels/backend/launch/launch.h"

SVX_BEGIN_DECLS

typedef struct svx_pairs {
    uint64_t *keys;
    uint32_t *items;
} svx_pairs;

svx_status svx_sort_pairs_cpu(svx_arena *arena, size_t n, svx_pairs *pairs);
svx_status svx_sort_pairs_cuda(svx_arena *arena, size_t n, svx_pairs *pairs);

static inline svx_pairs svx_pairs_take(svx_arena *arena, size_t n)
{
    svx_pairs pairs = {SVX_NEW(arena, uint64_t, n), SVX_NEW(arena, uint32_t, n)};
    return pairs;
}

static inline void svx_pairs_drop(svx_arena *arena, svx_pairs pairs)
{
    svx_arena_drop(arena, pairs.keys);
    svx_arena_drop(arena, pairs.items);
}

/* Sorts fewer than 2^32 pairs. Their arrays belong to `arena` and may be replaced. Synchronises. */
static inline svx_status svx_sort_pairs(svx_arena *arena, size_t n, svx_pairs *pairs)
{
    return n < 2 ? SVX_OK : SVX_TWIN(arena->ctx, svx_sort_pairs)(arena, n, pairs);
}

SVX_END_DECLS
#endif
