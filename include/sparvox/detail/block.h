/* A block is 8 x 8 x 8 voxels: a Morton key and a mask of eight words. Voxel (z, y, x) of a block
 * is bit 8 y + x of word z. */
#ifndef SVX_DETAIL_BLOCK_H
#define SVX_DETAIL_BLOCK_H

#include <sparvox/detail/portable.h>

enum { SVX_BLOCK_EDGE = 8, SVX_BLOCK_WORDS = 8, SVX_KEY_BIAS = 1 << 20 };

/* Moves bit k of 21 to bit 3 k. */
SVX_FN uint64_t svx_morton_spread(uint64_t bits)
{
    bits &= 0x1fffff;
    bits = (bits | bits << 32) & 0x001f00000000ffff;
    bits = (bits | bits << 16) & 0x001f0000ff0000ff;
    bits = (bits | bits << 8) & 0x100f00f00f00f00f;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3;
    return (bits | bits << 2) & 0x1249249249249249;
}

SVX_FN uint64_t svx_morton_squeeze(uint64_t bits)
{
    bits &= 0x1249249249249249;
    bits = (bits | bits >> 2) & 0x10c30c30c30c30c3;
    bits = (bits | bits >> 4) & 0x100f00f00f00f00f;
    bits = (bits | bits >> 8) & 0x001f0000ff0000ff;
    bits = (bits | bits >> 16) & 0x001f00000000ffff;
    return (bits | bits >> 32) & 0x1fffff;
}

SVX_FN uint64_t svx_morton(uint64_t z, uint64_t y, uint64_t x)
{
    return svx_morton_spread(z) << 2 | svx_morton_spread(y) << 1 | svx_morton_spread(x);
}

/* The key of the block whose first voxel is at 8 times (z, y, x), each a signed 21-bit number. */
SVX_FN uint64_t svx_block_key(int64_t z, int64_t y, int64_t x)
{
    return svx_morton((uint64_t)(z + SVX_KEY_BIAS), (uint64_t)(y + SVX_KEY_BIAS),
                      (uint64_t)(x + SVX_KEY_BIAS));
}

/* The coordinate of the block's first voxel along `axis`. */
SVX_FN int64_t svx_block_origin(uint64_t key, int axis)
{
    return ((int64_t)svx_morton_squeeze(key >> (2 - axis)) - SVX_KEY_BIAS) * SVX_BLOCK_EDGE;
}

#endif
