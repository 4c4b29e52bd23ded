/* Working out new masks for a rank's own blocks. */
#ifndef SVX_KERNELS_MASKS_KERNELS_H
#define SVX_KERNELS_MASKS_KERNELS_H

#include <sparvox/detail/requests.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/around_shared.h"
#include "kernels/grid/point_shared.h"

/* Per owned word. */
SVX_MAP(take_removals, const svx_block_requests *requests; uint64_t * masks;)
{
    a.masks[i] = a.requests[i / SVX_BLOCK_WORDS].removals[i % SVX_BLOCK_WORDS];
}

/* Per word: `chosen` becomes the active voxels that were in it, or with `invert` those outside. */
SVX_MAP(choose_voxels, const uint64_t *active; bool invert; uint64_t * chosen;)
{
    a.chosen[i] = a.active[i] & (a.invert ? ~a.chosen[i] : a.chosen[i]);
}

/* Per block of a set: sets its voxels in `masks`, or counts them if no owned block has its key. */
SVX_TOTAL(overlay_blocks, const uint64_t *keys, *records; size_t owned; const uint64_t *owned_keys;
          uint64_t * masks;)
{
    size_t block = svx_find_block(a.owned_keys, a.owned, a.keys[i]);
    const uint64_t *mask = a.records + i * SVX_BLOCK_WORDS;
    if (block == SVX_NONE) return svx_terms(svx_mask_voxels(mask), 0, 0);
    for (size_t z = 0; z < SVX_BLOCK_WORDS; z++)
        if (mask[z]) svx_atomic_or_64(&a.masks[block * SVX_BLOCK_WORDS + z], mask[z]);
    return svx_terms(0, 0, 0);
}

/* Per word: the voxels gained, and those lost. */
SVX_TOTAL(compare_masks, const uint64_t *older, *newer;)
{
    return svx_terms(svx_popcount(a.newer[i] & ~a.older[i]), svx_popcount(a.older[i] & ~a.newer[i]),
                     0);
}

/* Per block. */
SVX_MAP(mark_occupied, const uint64_t *masks; uint8_t * is_occupied;)
{
    a.is_occupied[i] = svx_mask_voxels(a.masks + i * SVX_BLOCK_WORDS) > 0;
}

/* Per word of the blocks that `index` picks. */
SVX_MAP(pick_blocks, const uint32_t *index; const uint64_t *keys, *masks;
        uint64_t * picked_keys, *picked_masks;)
{
    size_t block = a.index[i / SVX_BLOCK_WORDS], z = i % SVX_BLOCK_WORDS;
    a.picked_masks[i] = a.masks[block * SVX_BLOCK_WORDS + z];
    if (z == 0) a.picked_keys[i / SVX_BLOCK_WORDS] = a.keys[block];
}

/* Per newer block. */
SVX_MAP(match_blocks, const uint64_t *newer, *older; size_t older_count; uint32_t absent;
        uint32_t * sources;)
{
    uint32_t block = svx_find_block(a.older, a.older_count, a.newer[i]);
    a.sources[i] = block == SVX_NONE ? a.absent : block;
}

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
        marked |= svx_facing(a.blocks, a.holes, i, dir);
    }
    a.marked[i] = marked;
}

#endif
