/* Building the links of sparvox/detail/links.h. */
#ifndef SVX_KERNELS_GRID_LINKS_LINKS_KERNELS_H
#define SVX_KERNELS_GRID_LINKS_LINKS_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/links/surroundings_shared.h"

enum { SVX_LIST_CAPACITY = 2 * SVX_GROUP_ROWS };

/* Per owned word: names it for each group that begins in it. */
SVX_MAP(find_group_words, const uint32_t *offsets; uint32_t * words;)
{
    size_t end = svx_divide_up(a.offsets[i + 1], SVX_GROUP_ROWS);
    for (size_t group = svx_divide_up(a.offsets[i], SVX_GROUP_ROWS); group < end; group++)
        a.words[group] = (uint32_t)i;
}

typedef struct svx_line_draft {
    svx_links_view links;
    svx_surroundings near;
    bool is_wide;
    int step[3]; /* upwards */
    uint16_t *codes;
    uint32_t *counts, *listed; /* per group; the latter SVX_LIST_CAPACITY apart */
    uint8_t *is_border;        /* per batch */
    uint32_t *reached_by;      /* per ghost, unless the reach is wide: gets bit SVX_LINES + step */
} svx_line_draft;

/* All bits or none. The conditions below are unpredictable, so branches would be slow. */
SVX_FN uint32_t svx_mask_if(bool condition)
{
    return 0 - (uint32_t)condition;
}

/* The number of the voxel at `step` from `spot`, whose block has these `seams`. */
SVX_FN uint32_t svx_number_beside(const svx_line_draft *draft, svx_spot spot,
                                  const int seams[SVX_DIRECTIONS], const int step[3])
{
    size_t block = spot.word / SVX_BLOCK_WORDS;
    uint32_t at[3] = {spot.word % SVX_BLOCK_WORDS, (uint32_t)spot.bit / 8, (uint32_t)spot.bit % 8};
    int crossed[3] = {0, 0, 0}, axes = 0, dir = 0;
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        if (step[axis] == 0) continue;
        bool up = step[axis] > 0;
        uint32_t seam = (uint32_t)(up ? seams[2 * axis + 1] : seams[2 * axis]);
        uint32_t crosses = svx_mask_if(at[axis] == (up ? seam : 0));
        at[axis] = (crosses & (up ? 0 : seam)) | (~crosses & (at[axis] + (uint32_t)step[axis]));
        crossed[axis] = (int)(crosses & (uint32_t)step[axis]);
        axes++, dir = 2 * axis + up;
    }
    uint32_t leaves = svx_mask_if(crossed[0] | crossed[1] | crossed[2]);
    size_t beside =
        axes > 1 ? draft->near.around[block * SVX_AROUND +
                                      (size_t)svx_around_place(crossed[0], crossed[1], crossed[2])]
                 : (leaves & draft->near.blocks.neighbours[block * SVX_DIRECTIONS + (size_t)dir]) |
                       (~leaves & block);

    size_t word = beside * SVX_BLOCK_WORDS + at[0];
    int bit = (int)(8 * at[1] + at[2]);
    uint64_t mask = SVX_READ(draft->links.masks + word);
    uint32_t is_there = svx_mask_if(mask >> bit & 1);
    return (is_there & (SVX_READ(draft->links.offsets + word) + svx_bits_below(mask, bit))) |
           (~is_there & draft->links.absent);
}

/* The same for a wide reach, whose ghosts follow the background. */
SVX_FN uint32_t svx_number_at(const svx_line_draft *draft, svx_spot spot, const int step[3])
{
    svx_place place = svx_place_at(&draft->near, spot, step);
    svx_numbering_view own = {draft->links.masks, draft->links.offsets};
    svx_numbering_view voxels = place.is_foreign ? draft->near.ghosts : own;
    if (place.word == SVX_NONE || !(voxels.masks[place.word] >> place.bit & 1))
        return draft->links.absent;
    return svx_number_of(voxels, place.word, place.bit) +
           (place.is_foreign ? draft->links.absent + 1 : 0);
}

/* Whether `found` is a ghost. If so, notes the step that led to it. */
SVX_FN bool svx_meets_ghost(const svx_line_draft *draft, bool is_wide, uint32_t found, int step)
{
    const svx_links_view *links = &draft->links;
    if (is_wide) return found > links->absent;
    if (found - links->rows >= links->absent - links->rows) return false;
    svx_atomic_or(&draft->reached_by[found - links->rows], 1U << (SVX_LINES + step));
    return true;
}

/* The byte for a neighbour `distance` away. Adds it to the list if need be. */
SVX_FN uint32_t svx_encode(uint32_t found, uint32_t absent, uint32_t distance, uint32_t *list,
                           uint32_t *count)
{
    uint32_t is_there = svx_mask_if(found != absent);
    uint32_t is_far = is_there & svx_mask_if(distance - 1 >= SVX_LINK_FAR - 1);
    uint32_t code = (is_far & (SVX_LINK_FAR + *count)) | (~is_far & is_there & distance);
#ifdef __CUDA_ARCH__
    if (is_far) list[*count] = found;
#else
    list[*count] = found;
#endif
    *count += is_far & 1;
    return code;
}

SVX_FN void svx_draft_group(const svx_line_draft *draft, size_t group, bool is_wide, int dz, int dy,
                            int dx)
{
    enum { PACKED = sizeof(uint64_t) / sizeof(uint16_t) };
    const svx_links_view *links = &draft->links;
    const int down[3] = {-dz, -dy, -dx}, up[3] = {dz, dy, dx};
    uint32_t row = (uint32_t)group * SVX_GROUP_ROWS, count = 0, is_border = 0;
    uint32_t *list = draft->listed + group * SVX_LIST_CAPACITY;
    svx_spot spot = svx_spot_of(links, row);
    uint64_t rest = links->masks[spot.word] >> spot.bit << spot.bit, packed = 0;
    int seams[SVX_DIRECTIONS] = {0};
    for (int k = 0; k < SVX_GROUP_ROWS; k++, row++) {
        uint64_t codes = 0;
        if (row < links->rows) {
            if (k == 0 || !rest) {
                while (!rest) rest = links->masks[++spot.word];
                SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++) seams[dir] =
                    svx_seam(draft->near.blocks, spot.word / SVX_BLOCK_WORDS, dir);
            }
            spot.bit = svx_lowest_bit(rest);
            rest &= rest - 1;
            uint32_t below = is_wide ? svx_number_at(draft, spot, down)
                                     : svx_number_beside(draft, spot, seams, down);
            uint32_t above = is_wide ? svx_number_at(draft, spot, up)
                                     : svx_number_beside(draft, spot, seams, up);
            codes = svx_encode(below, links->absent, row - below, list, &count);
            codes |= svx_encode(above, links->absent, above - row, list, &count) << 8;
            is_border |= svx_meets_ghost(draft, is_wide, below, -svx_step_of(dz, dy, dx));
            is_border |= svx_meets_ghost(draft, is_wide, above, svx_step_of(dz, dy, dx));
        }
        /* Threads write far apart, so on a GPU each store costs a whole sector. */
        packed = packed >> 16 | codes << 48;
        if (k % PACKED == PACKED - 1) ((uint64_t *)draft->codes)[row / PACKED] = packed;
    }
    draft->counts[group] = count;
    if (is_border) draft->is_border[group / (SVX_BATCH_ROWS / SVX_GROUP_ROWS)] = 1;
}

/* Per group. The faces' lines get code of their own, in which the step is a constant. */
SVX_MAP(draft_line, svx_line_draft draft;)
{
    const int *step = a.draft.step;
    if (!step[0] && !step[1])
        svx_draft_group(&a.draft, i, false, 0, 0, 1);
    else if (!step[0] && !step[2])
        svx_draft_group(&a.draft, i, false, 0, 1, 0);
    else if (!step[1] && !step[2])
        svx_draft_group(&a.draft, i, false, 1, 0, 0);
    else
        svx_draft_group(&a.draft, i, false, step[0], step[1], step[2]);
}

/* Per group. */
SVX_MAP(draft_wide_line, svx_line_draft draft;)
{
    svx_draft_group(&a.draft, i, true, a.draft.step[0], a.draft.step[1], a.draft.step[2]);
}

/* Per group. */
SVX_MAP(close_lists, const uint32_t *lists, *listed; uint32_t * far;)
{
    const uint32_t *list = a.listed + i * SVX_LIST_CAPACITY;
    for (uint32_t at = a.lists[i], end = a.lists[i + 1]; at < end; at++) a.far[at] = *list++;
}

/* Per group. */
SVX_MAP(name_seekers, svx_line line; uint16_t * seekers;)
{
    uint16_t of_code[SVX_LIST_CAPACITY + 1]; /* the last takes those that are not far */
    for (size_t row = i * SVX_GROUP_ROWS; row < (i + 1) * SVX_GROUP_ROWS; row++)
        SVX_UNROLL for (size_t up = 0; up < 2; up++)
        {
            size_t place = (size_t)(a.line.codes[row] >> 8 * up & 0xff) - SVX_LINK_FAR;
            of_code[svx_min_size(place, SVX_LIST_CAPACITY)] =
                (uint16_t)(up * SVX_BATCH_ROWS + row % SVX_BATCH_ROWS);
        }
    for (uint32_t first = a.line.lists[i], at = first; at < a.line.lists[i + 1]; at++)
        a.seekers[at] = of_code[at - first];
}

SVX_MAP(negate_flags, const uint8_t *flags; uint8_t * negated;)
{
    a.negated[i] = !a.flags[i];
}

#endif
