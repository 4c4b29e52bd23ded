/* Finding the other ranks' voxels that lie within a wide reach of ours. */
#ifndef SVX_KERNELS_GRID_LINKS_WIDE_GHOSTS_KERNELS_H
#define SVX_KERNELS_GRID_LINKS_WIDE_GHOSTS_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/links/surroundings_shared.h"

/* Lists the coordinates of the blocks within `radius` along an axis, the block's own first. Beside
 * the thin last block of a ring there may be two on a side. */
SVX_FN int svx_layers_within(svx_blocks_view blocks, uint64_t key, int axis, int radius,
                             int64_t layers[5])
{
    int64_t first = svx_block_origin(key, axis), last = first + SVX_BLOCK_EDGE - 1;
    if (blocks.periodic[axis] && last >= blocks.shape[axis]) last = blocks.shape[axis] - 1;
    int64_t ends[5] = {first, first - 1, first - radius, last + 1, last + radius};
    int count = 0;
    for (int k = 0; k < 5; k++)
        if (svx_bring_inside(blocks.shape[axis], blocks.periodic[axis], &ends[k]) &&
            (count == 0 || layers[count - 1] != ends[k] >> 3))
            layers[count++] = ends[k] >> 3;
    return count;
}

/* Per owned block: counts the keys within reach that lie outside `low` up to `high`, or once there
 * are `keys`, lists them. */
SVX_MAP(name_blocks_in_reach, svx_blocks_view blocks; int reach; uint64_t low, high;
        uint32_t * offsets; uint64_t * keys;)
{
    int64_t layers[3][5];
    int count[3];
    for (int axis = 0; axis < 3; axis++)
        count[axis] = svx_layers_within(a.blocks, a.blocks.keys[i], axis, svx_radius_of(a.reach),
                                        layers[axis]);
    uint32_t found = 0;
    for (int z = 0; z < count[0]; z++)
        for (int y = 0; y < count[1]; y++)
            for (int x = 0; x < count[2]; x++) {
                if (!svx_reaches(a.reach, z > 0, y > 0, x > 0)) continue;
                uint64_t key = svx_block_key(layers[0][z], layers[1][y], layers[2][x]);
                if (key >= a.low && key < a.high) continue;
                if (a.keys) a.keys[a.offsets[i] + found] = key;
                found++;
            }
    if (!a.keys) a.offsets[i] = found;
}

/* Per owned word: marks the foreign places at `step` from its voxels. The `offsets` are as above.
 */
SVX_MAP(mark_reached, svx_surroundings near; const uint32_t *offsets; const uint64_t *masks;
        int step[3]; uint64_t * reached;)
{
    size_t block = i / SVX_BLOCK_WORDS;
    if (a.offsets[block] == a.offsets[block + 1]) return;
    for (uint64_t rest = a.masks[i]; rest; rest &= rest - 1) {
        svx_spot spot = {(uint32_t)i, svx_lowest_bit(rest)};
        svx_place place = svx_place_at(&a.near, spot, a.step);
        if (place.is_foreign && place.word != SVX_NONE)
            svx_atomic_or_64(&a.reached[place.word], UINT64_C(1) << place.bit);
    }
}

/* Per key that another rank asks about: its block, or else the `empty` one. */
SVX_MAP(find_asked_blocks, const uint64_t *asked, *keys; size_t owned; uint32_t empty;
        uint32_t * blocks;)
{
    uint32_t block = svx_find_block(a.keys, a.owned, a.asked[i]);
    a.blocks[i] = block == SVX_NONE ? a.empty : block;
}

/* Per word of those blocks. */
SVX_MAP(keep_active_places, const uint32_t *blocks; const uint64_t *masks; uint64_t * places;)
{
    a.places[i] &=
        a.masks[(size_t)a.blocks[i / SVX_BLOCK_WORDS] * SVX_BLOCK_WORDS + i % SVX_BLOCK_WORDS];
}

#endif
