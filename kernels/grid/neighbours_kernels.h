/* Finding the blocks beside each block. */
#ifndef SVX_KERNELS_NEIGHBOURS_KERNELS_H
#define SVX_KERNELS_NEIGHBOURS_KERNELS_H

#include <sparvox/detail/search.h>
#include <sparvox/hash_map_view.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/around_shared.h"

/* Where coordinates wrap around: at the ends of a period, and of what a key can hold. */
SVX_FN bool svx_is_at_a_seam(svx_blocks_view blocks, uint64_t key)
{
    bool found = false;
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        int64_t origin = svx_block_origin(key, axis);
        found |= origin == -SVX_KEY_BIAS * SVX_BLOCK_EDGE ||
                 origin == (SVX_KEY_BIAS - 1) * SVX_BLOCK_EDGE;
        found |=
            blocks.periodic[axis] && (origin == 0 || origin + SVX_BLOCK_EDGE >= blocks.shape[axis]);
    }
    return found;
}

/* Per block: lists the keys around it that lie outside this rank's, from `low` up to `high`.
 * Without that list it counts them. */
SVX_MAP(name_foreign, svx_blocks_view blocks; const uint64_t *keys; uint64_t low, high;
        uint32_t * offsets; uint64_t * foreign;)
{
    uint64_t own = a.keys[i];
    uint32_t next = a.foreign ? a.offsets[i] : 0;
    /* A key grows with each coordinate, so two corners bound all the keys around. */
    bool has_none = a.foreign ? a.offsets[i + 1] == next
                              : !svx_is_at_a_seam(a.blocks, own) &&
                                    svx_key_around(a.blocks, own, 0) >= a.low &&
                                    svx_key_around(a.blocks, own, SVX_AROUND - 1) < a.high;
    for (int place = 0; place < SVX_AROUND && !has_none; place++) {
        uint64_t key = svx_key_around(a.blocks, own, place);
        if (key >= a.low && key < a.high) continue;
        if (a.foreign) a.foreign[next] = key;
        next++;
    }
    if (!a.foreign) a.offsets[i] = next;
}

/* Per block and direction. */
SVX_MAP(find_faces, svx_blocks_view blocks; svx_hash_view positions; uint32_t absent;
        uint32_t * neighbours;)
{
    int axis = (int)(i % SVX_DIRECTIONS) / 2, step = i % 2 ? 1 : -1;
    int place = svx_around_place(axis == 0 ? step : 0, axis == 1 ? step : 0, axis == 2 ? step : 0);
    const uint64_t *found = svx_hash_find(
        &a.positions, svx_key_around(a.blocks, a.blocks.keys[i / SVX_DIRECTIONS], place));
    a.neighbours[i] = found ? (uint32_t)*found : a.absent;
}

/* Per block from `first` on, and place around it. Owned and ghost keys are each sorted. */
SVX_MAP(find_around, svx_blocks_view blocks; size_t owned, ghosts, first; uint32_t * around;)
{
    const uint64_t *keys = a.blocks.keys;
    uint64_t key = svx_key_around(a.blocks, keys[a.first + i / SVX_AROUND], (int)(i % SVX_AROUND));
    size_t absent = a.owned + a.ghosts, found = svx_lower_bound(keys, a.owned, key);
    if (found == a.owned || keys[found] != key)
        found = a.owned + svx_lower_bound(keys + a.owned, a.ghosts, key);
    a.around[i] = (uint32_t)(found < absent && keys[found] == key ? found : absent);
}

/* Per ghost word. */
SVX_MAP(find_rim, svx_blocks_view blocks; size_t owned_blocks; const uint32_t *around;
        const uint64_t *masks; uint64_t * rim;)
{
    a.rim[i] = svx_reached_in_box(a.blocks, a.around + i / SVX_BLOCK_WORDS * SVX_AROUND, a.masks,
                                  a.owned_blocks * SVX_BLOCK_WORDS + i);
}

/* Per ghost word: keeps of the rim what touches an owned voxel by a face. */
SVX_MAP(narrow_rim, svx_blocks_view blocks; size_t owned_words; const uint64_t *masks;
        uint64_t * rim;)
{
    size_t word = a.owned_words + i;
    uint64_t touched = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        size_t beside = svx_word_beside(a.blocks, word, dir);
        if (beside < a.owned_words)
            touched |= svx_facing_across(a.masks[beside], dir,
                                         svx_seam(a.blocks, word / SVX_BLOCK_WORDS, dir));
    }
    a.rim[i] &= touched;
}

#endif
