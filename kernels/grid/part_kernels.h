/* A grid of some of another's voxels. */
#ifndef SVX_KERNELS_GRID_PART_KERNELS_H
#define SVX_KERNELS_GRID_PART_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/point_shared.h"
#include "kernels/grid/word_shared.h"

/* Per owned word of the part, whose blocks the same rank owns in the whole. */
SVX_MAP(inherit_phases, const uint64_t *keys, *whole_keys; size_t whole_blocks;
        svx_numbering_view voxels, whole; const uint8_t *of_whole; uint8_t * phase;)
{
    size_t block = svx_find_block(a.whole_keys, a.whole_blocks, a.keys[i / SVX_BLOCK_WORDS]);
    size_t word = block * SVX_BLOCK_WORDS + i % SVX_BLOCK_WORDS, next = a.voxels.offsets[i];
    for (uint64_t rest = a.voxels.masks[i]; rest; rest &= rest - 1)
        a.phase[next++] = a.of_whole[svx_number_of(a.whole, word, svx_lowest_bit(rest))];
}

#endif
