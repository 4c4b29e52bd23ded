/* Neighbours across edges and corners. Unlike those across faces, a grid does not keep them. */
#ifndef SVX_KERNELS_AROUND_SHARED_H
#define SVX_KERNELS_AROUND_SHARED_H

#include "kernels/grid/word_shared.h"

/* A cube of three by three by three, in C order, with the block itself in the middle. */
enum { SVX_AROUND = 27 };

SVX_FN int svx_around_place(int dz, int dy, int dx)
{
    return 9 * (dz + 1) + 3 * (dy + 1) + dx + 1;
}

SVX_FN int svx_around_step(int place, int axis)
{
    return (axis == 0 ? place / 9 : axis == 1 ? place / 3 : place) % 3 - 1;
}

/* The key of the block at `place` about the block `key`. */
SVX_FN uint64_t svx_key_around(svx_blocks_view blocks, uint64_t key, int place)
{
    int64_t at[3];
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        int64_t last = (blocks.shape[axis] - 1) / SVX_BLOCK_EDGE;
        at[axis] = svx_block_origin(key, axis) / SVX_BLOCK_EDGE + svx_around_step(place, axis);
        if (blocks.periodic[axis]) at[axis] = at[axis] < 0 ? last : at[axis] > last ? 0 : at[axis];
    }
    return svx_block_key(at[0], at[1], at[2]);
}

/* The places in a word that are within one step, along y or x, of a voxel in `source`, which is
 * that word (`step` 0) or the one beside it. */
SVX_FN uint64_t svx_reached_along(svx_blocks_view blocks, size_t block, int axis, int step,
                                  uint64_t source)
{
    int down = 2 * axis, dir = down + (step > 0);
    if (step != 0) return svx_facing_across(source, dir, svx_seam(blocks, block, dir));
    return source | svx_facing_within(source, down) | svx_facing_within(source, down + 1);
}

/* The places in `word` that are a voxel of `masks` or among the 26 neighbours of one. Some may lie
 * past the end of the box. `around` is that of the word's block. */
SVX_FN uint64_t svx_reached_in_box(svx_blocks_view blocks, const uint32_t *around,
                                   const uint64_t *masks, size_t word)
{
    size_t block = word / SVX_BLOCK_WORDS;
    uint64_t reached = 0;
    SVX_UNROLL for (int place = 0; place < SVX_AROUND; place++)
    {
        int z = (int)(word % SVX_BLOCK_WORDS) + svx_around_step(place, 0), dz = 0;
        int dy = svx_around_step(place, 1), dx = svx_around_step(place, 2);
        if (z > svx_seam(blocks, block, SVX_UP_Z)) dz = 1, z = 0;
        if (z < 0) dz = -1, z = svx_seam(blocks, block, SVX_DOWN_Z);
        uint64_t source =
            masks[(size_t)around[svx_around_place(dz, dy, dx)] * SVX_BLOCK_WORDS + (size_t)z];
        reached |= svx_reached_along(blocks, block, 1, dy,
                                     svx_reached_along(blocks, block, 2, dx, source));
    }
    return reached;
}

#endif
