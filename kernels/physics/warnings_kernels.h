#ifndef SVX_KERNELS_PHYSICS_WARNINGS_KERNELS_H
#define SVX_KERNELS_PHYSICS_WARNINGS_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/point_shared.h"
#include "kernels/physics/unlike_shared.h"

/* Per row of a lattice, whose coordinates are `z`, `y` and `x`: 1 + the phase at those of its
 * points that are voxels of the `count` blocks, and 0 at the others. `phase` is NULL if there is
 * one. */
SVX_MAP(probe_lattice, size_t count; const uint64_t *keys; svx_numbering_view voxels;
        const uint8_t *phase; const int32_t *z, *y, *x; size_t height, width; uint8_t * points;)
{
    uint32_t block = SVX_NONE;
    for (size_t k = 0; k < a.width; k++) {
        svx_point at = {a.z[i / a.height], a.y[i % a.height], a.x[k]};
        if (k == 0 || at.x >> 3 != a.x[k - 1] >> 3)
            block = svx_find_block(a.keys, a.count, svx_point_key(at));
        size_t word = svx_point_word(block, at);
        int bit = svx_point_bit(at);
        uint8_t label = block != SVX_NONE && a.voxels.masks[word] >> bit & 1;
        if (label && a.phase) label += a.phase[svx_number_of(a.voxels, word, bit)];
        a.points[i * a.width + k] = label;
    }
}

/* Per layer of a block, across a periodic `axis`: counts for each layer of the box the places
 * where it differs from the next. */
SVX_MAP(count_changes, svx_blocks_view blocks; svx_numbering_view voxels; const uint8_t *phase;
        int axis; uint64_t * changes;)
{
    size_t first = i - i % SVX_BLOCK_EDGE;
    int within = (int)(i % SVX_BLOCK_EDGE);
    uint32_t up = 0, down = 0;
    for (int z = 0; z < SVX_BLOCK_WORDS; z++) {
        uint64_t places = svx_layer_of_block(z, a.axis, within);
        size_t word = first + (size_t)z;
        if (!(places & a.voxels.masks[word])) continue;
        up += svx_popcount(
            svx_unlike_beside(a.blocks, a.voxels, a.phase, NULL, word, places, 2 * a.axis + 1));
        /* A change of phase is counted from below, so only absent voxels are left. */
        down += svx_popcount(
            svx_unlike_beside(a.blocks, a.voxels, NULL, NULL, word, places, 2 * a.axis));
    }
    int64_t layer = svx_coordinate_of(a.blocks, first, 0, a.axis) + within;
    if (up) svx_atomic_add_64(&a.changes[layer], up);
    if (down) svx_atomic_add_64(&a.changes[(layer ? layer : a.blocks.shape[a.axis]) - 1], down);
}

#endif
