/* Finding the places beside an absent voxel. */
#ifndef SVX_KERNELS_ERODE_KERNELS_H
#define SVX_KERNELS_ERODE_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/around_shared.h"

/* Per word, those of ghosts and of the empty block too. Where a periodic axis ends inside a block,
 * the rest of that block does not count as absent. */
SVX_MAP(find_holes, svx_blocks_view blocks; size_t keyed_blocks; const uint64_t *masks;
        uint64_t * holes;)
{
    size_t block = i / SVX_BLOCK_WORDS;
    a.holes[i] = ~a.masks[i];
    if (block >= a.keyed_blocks) return;
    uint64_t columns = SVX_FIRST_ROW >> (7 - svx_seam(a.blocks, block, SVX_UP_X));
    a.holes[i] &= columns * SVX_FIRST_COLUMN >> 8 * (7 - svx_seam(a.blocks, block, SVX_UP_Y));
}

/* Per owned word. Without `around`, only faces count. */
SVX_MAP(mark_beside_holes, svx_blocks_view blocks; const uint32_t *around; const uint64_t *holes;
        uint64_t * marked;)
{
    size_t block = i / SVX_BLOCK_WORDS;
    if (a.around) {
        a.marked[i] = svx_reached_in_box(a.blocks, a.around + block * SVX_AROUND, a.holes, i);
        return;
    }
    uint64_t marked = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        marked |= svx_facing_within(a.holes[i], dir) |
                  svx_facing_across(a.holes[svx_word_beside(a.blocks, i, dir)], dir,
                                    svx_seam(a.blocks, block, dir));
    }
    a.marked[i] = marked;
}

#endif
