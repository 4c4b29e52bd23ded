/* Lists of points, all inside the domain, against blocks. */
#ifndef SVX_KERNELS_POINTS_KERNELS_H
#define SVX_KERNELS_POINTS_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/point_shared.h"

SVX_MAP(key_points, const svx_point *points; uint64_t * keys;)
{
    a.keys[i] = svx_point_key(a.points[i]);
}

/* Every point's block is among the `keys`. */
SVX_MAP(mark_points, const svx_point *points; size_t blocks; const uint64_t *keys;
        uint64_t * masks;)
{
    svx_point point = a.points[i];
    size_t block = svx_lower_bound(a.keys, a.blocks, svx_point_key(point));
    svx_atomic_or_64(&a.masks[svx_point_word(block, point)], UINT64_C(1) << svx_point_bit(point));
}

SVX_MAP(number_points, const svx_point *points; size_t blocks; const uint64_t *keys;
        svx_numbering_view voxels; uint32_t absent; uint32_t * numbers;)
{
    svx_point point = a.points[i];
    uint32_t block = svx_find_block(a.keys, a.blocks, svx_point_key(point));
    size_t word = svx_point_word(block, point);
    int bit = svx_point_bit(point);
    bool is_active = block != SVX_NONE && (a.voxels.masks[word] >> bit & 1);
    a.numbers[i] = is_active ? svx_number_of(a.voxels, word, bit) : a.absent;
}

/* Per word: the points of the voxels numbered below `count`. */
SVX_MAP(list_points, svx_blocks_view blocks; svx_numbering_view voxels; size_t count;
        svx_point * points;)
{
    int32_t z = (int32_t)svx_coordinate_of(a.blocks, i, 0, SVX_Z);
    int32_t y = (int32_t)svx_coordinate_of(a.blocks, i, 0, SVX_Y);
    int32_t x = (int32_t)svx_coordinate_of(a.blocks, i, 0, SVX_X);
    size_t next = a.voxels.offsets[i];
    for (uint64_t rest = a.voxels.masks[i]; rest && next < a.count; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        svx_point point = {z, y + bit / SVX_BLOCK_EDGE, x + bit % SVX_BLOCK_EDGE};
        a.points[next++] = point;
    }
}

#endif
