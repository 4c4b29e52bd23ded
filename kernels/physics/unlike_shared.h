/* Where neighbouring voxels differ. */
#ifndef SVX_KERNELS_PHYSICS_UNLIKE_SHARED_H
#define SVX_KERNELS_PHYSICS_UNLIKE_SHARED_H

#include "kernels/grid/word_shared.h"

/* The voxels of `word` whose neighbour in direction `dir` is absent, or of another `phase` if that
 * is given. With the phases' `diffusivity`, only one that is ten times as high or low counts. Only
 * the `places` are looked at. */
SVX_FN uint64_t svx_unlike_beside(svx_blocks_view blocks, svx_numbering_view voxels,
                                  const uint8_t *phase, const double *diffusivity, size_t word,
                                  uint64_t places, int dir)
{
    int seam = svx_seam(blocks, word / SVX_BLOCK_WORDS, dir);
    size_t other = svx_word_beside(blocks, word, dir);
    uint64_t own = voxels.masks[word] & places;
    uint64_t across = svx_facing_across(voxels.masks[other], dir, seam);
    uint64_t linked = own & (across | svx_facing_within(voxels.masks[word], dir));
    uint64_t unlike = own & ~linked;
    for (uint64_t rest = phase ? linked : 0; rest; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        uint32_t there =
            svx_number_of(voxels, across >> bit & 1 ? other : word, svx_bit_beside(bit, dir, seam));
        uint8_t ours = phase[svx_number_of(voxels, word, bit)], theirs = phase[there];
        bool differs = !diffusivity ? ours != theirs
                                    : diffusivity[ours] > 10 * diffusivity[theirs] ||
                                          diffusivity[theirs] > 10 * diffusivity[ours];
        unlike |= (uint64_t)differs << bit;
    }
    return unlike;
}

#endif
