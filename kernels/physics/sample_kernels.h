#ifndef SVX_KERNELS_PHYSICS_SAMPLE_KERNELS_H
#define SVX_KERNELS_PHYSICS_SAMPLE_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_part_shared.h"

/* Per part of a word: the first guess, which falls linearly from 1 on the low face to 0 on the high
 * one. */
SVX_MAP(linear_profile, svx_blocks_view blocks; svx_numbering_view voxels; int axis; double slope;
        double *concentration;)
{
    svx_word_part part = svx_word_part_of(a.voxels, i);
    SVX_EACH_IN_PART (part) {
        int64_t depth = svx_coordinate_of(a.blocks, part.word, svx_lowest_bit(part.rest), a.axis);
        a.concentration[part.number] = 1 + a.slope * ((double)depth + 0.5);
    }
}

/* Per word: counts the voxels in `masks`, and sums the `weights` of their phases if given. */
SVX_TOTAL(weigh_voxels, svx_numbering_view voxels; const uint64_t *masks; const uint8_t *phase;
          const double *weights;)
{
    double sum = 0;
    for (uint64_t rest = a.weights ? a.masks[i] : 0; rest; rest &= rest - 1)
        sum += a.weights[a.phase[svx_number_of(a.voxels, i, svx_lowest_bit(rest))]];
    return svx_terms(svx_popcount(a.masks[i]), sum, 0);
}

/* Per word: gives `value` to the voxels in `masks`, but for any in `spared`. */
SVX_MAP(set_voxel_values, svx_numbering_view voxels; const uint64_t *masks, *spared; double value;
        double *values;)
{
    for (uint64_t rest = a.masks[i] & ~(a.spared ? a.spared[i] : 0); rest; rest &= rest - 1)
        a.values[svx_number_of(a.voxels, i, svx_lowest_bit(rest))] = a.value;
}

/* In integers, whose sums do not depend on their order. */
typedef struct svx_layer_tally {
    uint64_t voxels, percolating, concentration;
} svx_layer_tally;

/* Per layer of a block. A concentration of 1 counts as `unit`. */
SVX_MAP(tally_layers, svx_blocks_view blocks; svx_numbering_view voxels;
        const uint64_t *percolating; int axis; const double *concentration; double unit;
        svx_layer_tally * layers;)
{
    size_t first = i - i % SVX_BLOCK_EDGE;
    int64_t layer = svx_coordinate_of(a.blocks, first, 0, a.axis) + (int64_t)(i % SVX_BLOCK_EDGE);
    uint32_t voxels = 0, percolating = 0;
    double sum = 0;
    for (size_t word = first; word < first + SVX_BLOCK_WORDS; word++) {
        uint64_t places = svx_in_layer(a.blocks, word, a.axis, layer);
        voxels += svx_popcount(places & a.voxels.masks[word]);
        for (places &= a.percolating[word]; places; places &= places - 1, percolating++)
            sum += a.concentration[svx_number_of(a.voxels, word, svx_lowest_bit(places))];
    }
    if (voxels == 0) return;
    svx_atomic_add_64(&a.layers[layer].voxels, voxels);
    svx_atomic_add_64(&a.layers[layer].percolating, percolating);
    svx_atomic_add_64(&a.layers[layer].concentration, (uint64_t)(int64_t)(sum * a.unit));
}

#endif
