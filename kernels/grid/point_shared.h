/* Between a voxel's coordinates and its place in a block. */
#ifndef SVX_KERNELS_POINT_SHARED_H
#define SVX_KERNELS_POINT_SHARED_H

#include <sparvox/detail/search.h>
#include <sparvox/grid.h>

#include "kernels/grid/word_shared.h"

/* Wraps a coordinate around a periodic axis. False if it lies outside the domain. */
SVX_FN bool svx_bring_inside(int64_t edge, bool periodic, int64_t *coordinate)
{
    if (edge == 0) return *coordinate >= -SVX_MAX_EDGE && *coordinate < SVX_MAX_EDGE;
    if (*coordinate >= 0 && *coordinate < edge) return true;
    if (periodic) *coordinate = (*coordinate % edge + edge) % edge;
    return periodic;
}

/* The shifts round negative coordinates down. */
SVX_FN uint64_t svx_key_holding(int64_t z, int64_t y, int64_t x)
{
    return svx_block_key(z >> 3, y >> 3, x >> 3);
}

SVX_FN uint64_t svx_point_key(svx_point point)
{
    return svx_key_holding(point.z, point.y, point.x);
}

SVX_FN size_t svx_point_word(size_t block, svx_point point)
{
    return block * SVX_BLOCK_WORDS + (size_t)(point.z & 7);
}

SVX_FN int svx_point_bit(svx_point point)
{
    return (point.y & 7) * SVX_BLOCK_EDGE + (point.x & 7);
}

/* The position of `key` among `count` ascending keys, or SVX_NONE. */
SVX_FN uint32_t svx_find_block(const uint64_t *keys, size_t count, uint64_t key)
{
    size_t block = svx_lower_bound(keys, count, key);
    return block < count && keys[block] == key ? (uint32_t)block : SVX_NONE;
}

#endif
