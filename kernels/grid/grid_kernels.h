/* Setting up a grid's blocks, and numbering its voxels. */
#ifndef SVX_KERNELS_GRID_KERNELS_H
#define SVX_KERNELS_GRID_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_shared.h"

/* Per block, whose record is `planes` masks. */
SVX_MAP(weigh_blocks, const uint64_t *records; size_t planes; int64_t * weights;)
{
    a.weights[i] = svx_mask_voxels(a.records + i * a.planes * SVX_BLOCK_WORDS);
}

/* Per word. */
SVX_MAP(take_masks, const uint64_t *records; size_t planes; uint64_t * masks;)
{
    a.masks[i] = a.records[i / SVX_BLOCK_WORDS * a.planes * SVX_BLOCK_WORDS + i % SVX_BLOCK_WORDS];
}

/* Per word. */
SVX_MAP(take_phases, const uint64_t *records; size_t planes, bits; svx_numbering_view voxels;
        uint8_t * phase;)
{
    const uint64_t *word =
        a.records + i / SVX_BLOCK_WORDS * a.planes * SVX_BLOCK_WORDS + i % SVX_BLOCK_WORDS;
    size_t next = a.voxels.offsets[i];
    for (uint64_t rest = *word; rest; rest &= rest - 1) {
        uint64_t phase = 0;
        for (size_t plane = 1; plane <= a.bits; plane++)
            phase |= (word[plane * SVX_BLOCK_WORDS] >> svx_lowest_bit(rest) & 1) << (plane - 1);
        a.phase[next++] = (uint8_t)phase;
    }
}

/* Per word. A record holds the mask, the `bits` of the phases, and their complements. */
SVX_TOTAL(count_phase_clashes, const uint64_t *records; size_t bits;)
{
    const uint64_t *word =
        a.records + i / SVX_BLOCK_WORDS * (1 + 2 * a.bits) * SVX_BLOCK_WORDS + i % SVX_BLOCK_WORDS;
    uint64_t clashes = 0;
    for (size_t plane = 1; plane <= a.bits; plane++)
        clashes |= word[plane * SVX_BLOCK_WORDS] & word[(plane + a.bits) * SVX_BLOCK_WORDS];
    return svx_terms(svx_popcount(clashes), 0, 0);
}

#endif
