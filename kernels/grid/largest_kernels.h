/* Describing the components that the match counter has picked. */
#ifndef SVX_KERNELS_LARGEST_KERNELS_H
#define SVX_KERNELS_LARGEST_KERNELS_H

#include <sparvox/grid.h>
#include <sparvox/match_counter.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_shared.h"

/* Per match, which names a component's first piece. Those of other ranks are left at 0. */
SVX_MAP(describe_components, const svx_match *matches; int64_t first_id, end_id;
        svx_blocks_view blocks; size_t owned_blocks; const uint32_t *first;
        const uint64_t *pieces, *faces; svx_component * out;)
{
    svx_match match = a.matches[i];
    svx_component component = {0, {0, 0, 0}, 0};
    if (match.object >= a.first_id && match.object < a.end_id) {
        size_t piece = (size_t)(match.object - a.first_id), z = 0;
        const uint64_t *mask = a.pieces + piece * SVX_BLOCK_WORDS;
        while (mask[z] == 0) z++;
        size_t word = svx_range_holding(a.first, a.owned_blocks, piece) * SVX_BLOCK_WORDS + z;
        for (int axis = 0; axis < 3; axis++)
            component.first[axis] =
                svx_coordinate_of(a.blocks, word, svx_lowest_bit(mask[z]), axis);
        component.voxels = (int64_t)match.count;
        component.faces = a.faces[piece];
    }
    a.out[i] = component;
}

#endif
