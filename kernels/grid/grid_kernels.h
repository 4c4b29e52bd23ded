/* Setting up a grid's blocks, and counting and numbering its voxels. */
#ifndef SVX_KERNELS_GRID_KERNELS_H
#define SVX_KERNELS_GRID_KERNELS_H

#include <sparvox/detail/atomic.h>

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

/* Per word. Cuts the ghosts' masks down to the rim. */
SVX_MAP(count_voxels, uint64_t *masks; size_t owned_words, ghost_words; const uint64_t *rim;
        uint32_t * counts;)
{
    if (i >= a.owned_words)
        a.masks[i] = i - a.owned_words < a.ghost_words ? a.masks[i] & a.rim[i - a.owned_words] : 0;
    a.counts[i] = svx_popcount(a.masks[i]);
}

/* Per word of the `sent` blocks: lists the numbers of the voxels that are `wanted` of it. */
SVX_MAP(list_wanted_voxels, svx_numbering_view wanted; const uint32_t *sent;
        svx_numbering_view voxels; uint32_t * numbers;)
{
    size_t word = (size_t)a.sent[i / SVX_BLOCK_WORDS] * SVX_BLOCK_WORDS + i % SVX_BLOCK_WORDS;
    size_t next = a.wanted.offsets[i];
    for (uint64_t rest = a.wanted.masks[i]; rest; rest &= rest - 1)
        a.numbers[next++] = svx_number_of(a.voxels, word, svx_lowest_bit(rest));
}

/* Per word: copies a field's values for some of its voxels. */
SVX_MAP(narrow_bytes, svx_numbering_view all, some; const uint8_t *from; uint8_t * to;)
{
    size_t next = a.some.offsets[i];
    for (uint64_t rest = a.some.masks[i]; rest; rest &= rest - 1)
        a.to[next++] = a.from[svx_number_of(a.all, i, svx_lowest_bit(rest))];
}

/* Per layer of a block: adds its voxels to those of the box's layer across `axis`. */
SVX_MAP(count_in_layers, const uint64_t *keys, *masks; int axis; uint64_t * layers;)
{
    size_t block = i / SVX_BLOCK_EDGE;
    int within = (int)(i % SVX_BLOCK_EDGE);
    uint32_t voxels = 0;
    for (int z = 0; z < SVX_BLOCK_WORDS; z++)
        voxels += svx_popcount(a.masks[block * SVX_BLOCK_WORDS + (size_t)z] &
                               svx_layer_of_block(z, a.axis, within));
    if (voxels)
        svx_atomic_add_64(&a.layers[svx_block_origin(a.keys[block], a.axis) + within], voxels);
}

#endif
