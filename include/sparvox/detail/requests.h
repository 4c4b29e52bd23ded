/* The inserts and removals that kernels ask for until the next commit, as bits that each owned
 * block keeps. Bits can be set in any order, and repeated requests take no more memory. */
#ifndef SVX_DETAIL_REQUESTS_H
#define SVX_DETAIL_REQUESTS_H

#include <sparvox/detail/atomic.h>
#include <sparvox/detail/block.h>

/* Inserts may lie one voxel outside the block, so theirs is a cube of 10 x 10 x 10 bits. */
enum { SVX_REACH_EDGE = SVX_BLOCK_EDGE + 2, SVX_REACH_WORDS = 16 };

typedef struct svx_block_requests {
    uint64_t removals[SVX_BLOCK_WORDS]; /* like the block's mask */
    uint64_t inserts[SVX_REACH_WORDS];
} svx_block_requests;

/* The bit of `inserts` for the voxel at (z, y, x) from the block's first, each from -1 to 8. */
SVX_FN uint32_t svx_reach_bit(int z, int y, int x)
{
    return (uint32_t)(((z + 1) * SVX_REACH_EDGE + y + 1) * SVX_REACH_EDGE + x + 1);
}

#endif
