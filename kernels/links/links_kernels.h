/* Building the links of sparvox/detail/links.h. */
#ifndef SVX_KERNELS_LINKS_KERNELS_H
#define SVX_KERNELS_LINKS_KERNELS_H

#include <sparvox/detail/links.h>

#include "kernels/grid/around_shared.h"
#include "kernels/launch/launch.h"

enum { SVX_LIST_ROOM = 2 * SVX_GROUP_ROWS };

/* Per owned word: names it for each group that begins in it. */
SVX_MAP(find_group_words, const uint32_t *offsets; uint32_t * words;)
{
    size_t end = svx_divide_up(a.offsets[i + 1], SVX_GROUP_ROWS);
    for (size_t group = svx_divide_up(a.offsets[i], SVX_GROUP_ROWS); group < end; group++)
        a.words[group] = (uint32_t)i;
}

typedef struct svx_line_draft {
    svx_links_view links;
    svx_blocks_view blocks;
    const uint32_t *around; /* needed for diagonal lines only */
    int step[3];            /* upwards */
    uint16_t *codes;
    uint32_t *counts, *listed; /* per group; the latter SVX_LIST_ROOM apart */
    uint8_t *is_border;        /* per batch */
} svx_line_draft;

/* The number of the voxel one step of the line up (`sign` 1) or down (-1) from `spot`. */
SVX_FN uint32_t svx_number_beside(const svx_line_draft *draft, svx_spot spot, int sign)
{
    size_t block = spot.word / SVX_BLOCK_WORDS, beside = block;
    int at[3] = {(int)(spot.word % SVX_BLOCK_WORDS), spot.bit / 8, spot.bit % 8}, crossed[3];
    int dir = -1;
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        int step = sign * draft->step[axis], towards = 2 * axis + (step > 0);
        crossed[axis] = 0;
        if (step == 0) continue;
        int seam = svx_seam(draft->blocks, block, towards);
        bool crosses = at[axis] == (step > 0 ? seam : 0);
        at[axis] = !crosses ? at[axis] + step : step > 0 ? 0 : seam;
        crossed[axis] = crosses ? step : 0;
        dir = crosses ? towards : dir;
    }
    if (draft->around)
        beside = draft->around[block * SVX_AROUND +
                               (size_t)svx_around_place(crossed[0], crossed[1], crossed[2])];
    else if (dir >= 0)
        beside = draft->blocks.neighbours[block * SVX_DIRECTIONS + (size_t)dir];

    size_t word = beside * SVX_BLOCK_WORDS + (size_t)at[0];
    int bit = 8 * at[1] + at[2];
    uint64_t mask = SVX_READ(draft->links.masks + word);
    uint32_t number = SVX_READ(draft->links.offsets + word) + svx_bits_below(mask, bit);
    return mask >> bit & 1 ? number : draft->links.absent;
}

/* Per group. */
SVX_MAP(draft_line, svx_line_draft draft;)
{
    enum { PACKED = sizeof(uint64_t) / sizeof(uint16_t) };
    const svx_links_view *links = &a.draft.links;
    uint32_t row = (uint32_t)i * SVX_GROUP_ROWS, count = 0,
             *list = a.draft.listed + i * SVX_LIST_ROOM;
    svx_spot spot = svx_spot_of(links, row);
    uint64_t rest = links->masks[spot.word] >> spot.bit << spot.bit, packed = 0;
    bool is_border = false;
    for (int k = 0; k < SVX_GROUP_ROWS; k++, row++) {
        uint64_t codes = 0;
        if (row < links->rows) {
            while (!rest) rest = links->masks[++spot.word];
            spot.bit = svx_lowest_bit(rest);
            rest &= rest - 1;
            SVX_UNROLL for (int up = 0; up < 2; up++)
            {
                uint32_t found = svx_number_beside(&a.draft, spot, 2 * up - 1);
                uint32_t distance = up ? found - row : row - found;
                bool is_there = found != links->absent;
                bool is_far = is_there & (distance - 1 >= SVX_LINK_FAR - 1);
                uint32_t code = is_far     ? SVX_LINK_FAR + count
                                : is_there ? distance
                                           : (uint32_t)SVX_LINK_ABSENT;
                if (is_far) list[count++] = found;
                is_border |= is_there & (found >= links->rows);
                codes |= code << 8 * up;
            }
        }
        /* Threads write far apart, so on a GPU each store costs a whole sector. */
        packed = packed >> 16 | codes << 48;
        if (k % PACKED == PACKED - 1) ((uint64_t *)a.draft.codes)[row / PACKED] = packed;
    }
    a.draft.counts[i] = count;
    if (is_border) a.draft.is_border[i / (SVX_BATCH_ROWS / SVX_GROUP_ROWS)] = 1;
}

/* Per group. */
SVX_MAP(close_lists, const uint32_t *lists, *listed; uint32_t * far;)
{
    const uint32_t *list = a.listed + i * SVX_LIST_ROOM;
    for (uint32_t at = a.lists[i], end = a.lists[i + 1]; at < end; at++) a.far[at] = *list++;
}

SVX_MAP(negate_flags, const uint8_t *flags; uint8_t * negated;)
{
    a.negated[i] = !a.flags[i];
}

#endif
