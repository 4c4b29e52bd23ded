/* Blocks that belong to no grid yet: sorting them, merging their parts, and sending them on. */
#ifndef SVX_GRID_BLOCK_ACCUMULATOR_H
#define SVX_GRID_BLOCK_ACCUMULATOR_H

#include <sparvox/sparse_vector.h>

#include "core/context.h"

/* Keys and records of `planes` masks, as in voxels.h, in back-end memory. It owns nothing. */
typedef struct svx_block_set {
    size_t count, planes;
    const uint64_t *keys, *records;
} svx_block_set;

/* Sorted blocks, of which rank r owns the keys from splitters[r] up to splitters[r + 1]. */
typedef struct svx_spread_blocks {
    svx_block_set own;
    const int64_t *splitters; /* in host memory */
} svx_spread_blocks;

/* A sparse vector in which records under the same key merge, bit by bit. NULL is an empty one. */
typedef svx_sparse_vector svx_accumulator;

svx_status svx_accumulator_add(svx_context *ctx, svx_accumulator **accumulator,
                               svx_block_set blocks);
/* Gives all that was added, once per key and in key order. That lasts until the next sort. */
svx_status svx_accumulator_sort(svx_accumulator *accumulator, svx_block_set *out);
void svx_accumulator_release(svx_accumulator **accumulator);

/* Copies a set, which may also lie in host memory, to the back end. */
svx_status svx_block_set_copy(svx_arena *arena, svx_block_set from, svx_block_set *out);
/* Sends `sorted` blocks to the ranks that own their keys under `splitters`. What arrives, in the
 * order of the senders, lies in `arena`; on one rank it is `sorted` itself. Collective. */
svx_status svx_block_set_send(svx_arena *arena, const int64_t *splitters, svx_block_set sorted,
                              svx_block_set *arrived);

#endif
