#ifndef SVX_KERNELS_NUMBERING_KERNELS_H
#define SVX_KERNELS_NUMBERING_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_shared.h"

/* Per word. Cuts the ghosts' masks down to the rim. */
SVX_MAP(count_voxels, uint64_t *masks; size_t owned_words, ghost_words; const uint64_t *rim;
        uint32_t * counts;)
{
    if (i >= a.owned_words)
        a.masks[i] = i - a.owned_words < a.ghost_words ? a.masks[i] & a.rim[i - a.owned_words] : 0;
    a.counts[i] = svx_popcount(a.masks[i]);
}

SVX_MAP(take_every, size_t stride; const uint32_t *from; uint32_t * to;)
{
    a.to[i] = a.from[i * a.stride];
}

/* Per word: copies a field's values for some of its voxels. */
SVX_MAP(narrow_bytes, svx_numbering_view all, some; const uint8_t *from; uint8_t * to;)
{
    size_t next = a.some.offsets[i];
    for (uint64_t rest = a.some.masks[i]; rest; rest &= rest - 1)
        a.to[next++] = a.from[svx_number_of(a.all, i, svx_lowest_bit(rest))];
}

#endif
