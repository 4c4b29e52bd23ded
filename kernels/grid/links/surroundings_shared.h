/* Finding the place at any offset of up to half a block from an owned voxel. */
#ifndef SVX_KERNELS_GRID_LINKS_SURROUNDINGS_SHARED_H
#define SVX_KERNELS_GRID_LINKS_SURROUNDINGS_SHARED_H

#include <sparvox/detail/links.h>

#include "kernels/grid/around_shared.h"
#include "kernels/grid/point_shared.h"

/* Lines across faces need only `blocks`, and other near ones `around` too. */
typedef struct svx_surroundings {
    svx_blocks_view blocks;
    const uint32_t *around; /* of the owned blocks */
    size_t owned, foreign;  /* blocks: this rank's, and those that other ranks would own */
    const uint64_t *foreign_keys;
    svx_numbering_view ghosts; /* in the foreign blocks */
} svx_surroundings;

typedef struct svx_place {
    uint32_t word; /* SVX_NONE if its block is neither owned nor foreign */
    int bit;
    bool is_foreign;
} svx_place;

SVX_FN svx_place svx_place_at(const svx_surroundings *near, svx_spot spot, const int step[3])
{
    uint32_t block = spot.word / SVX_BLOCK_WORDS;
    int at[3] = {(int)(spot.word % SVX_BLOCK_WORDS) + step[0], spot.bit / 8 + step[1],
                 spot.bit % 8 + step[2]};
    uint64_t key = near->blocks.keys[block];
    bool wraps = false;
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        if (!near->blocks.periodic[axis] || step[axis] == 0) continue;
        wraps |= (uint64_t)(svx_block_origin(key, axis) + at[axis]) >=
                 (uint64_t)near->blocks.shape[axis];
    }
    svx_place place = {SVX_NONE, 0, false};
    size_t beside = (size_t)svx_around_place(at[0] >> 3, at[1] >> 3, at[2] >> 3);
    block = near->around[(size_t)block * SVX_AROUND + beside];
    if (wraps || block >= near->owned) {
        if (!wraps && near->foreign == 0) return place;
        /* The last block of a ring may be so thin that the offset passes over it. */
        int64_t to[3];
        SVX_UNROLL for (int axis = 0; axis < 3; axis++)
        {
            to[axis] = svx_block_origin(key, axis) + at[axis];
            svx_bring_inside(near->blocks.shape[axis], near->blocks.periodic[axis], &to[axis]);
            at[axis] = (int)(to[axis] & 7);
        }
        key = svx_key_holding(to[0], to[1], to[2]);
        block = wraps ? svx_find_block(near->blocks.keys, near->owned, key) : SVX_NONE;
        place.is_foreign = block == SVX_NONE;
        if (place.is_foreign) block = svx_find_block(near->foreign_keys, near->foreign, key);
    }
    if (block != SVX_NONE) place.word = block * SVX_BLOCK_WORDS + (uint32_t)(at[0] & 7);
    place.bit = 8 * (at[1] & 7) + (at[2] & 7);
    return place;
}

#endif
