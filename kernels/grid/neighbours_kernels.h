/* Finding the blocks beside each block. */
#ifndef SVX_KERNELS_NEIGHBOURS_KERNELS_H
#define SVX_KERNELS_NEIGHBOURS_KERNELS_H

#include <sparvox/detail/search.h>
#include <sparvox/hash_map_view.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/around_shared.h"

/* Per block and place around it. This rank's keys are those from `low` up to `high`. */
SVX_MAP(name_foreign, svx_blocks_view blocks; const uint64_t *keys; uint64_t low, high;
        uint64_t * beside; uint8_t * is_foreign;)
{
    uint64_t key = svx_key_around(a.blocks, a.keys[i / SVX_AROUND], (int)(i % SVX_AROUND));
    a.beside[i] = key;
    a.is_foreign[i] = key < a.low || key >= a.high;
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
