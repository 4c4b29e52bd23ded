/* Working on 64 voxels at once: word 8 b + z of a mask array is plane z of block b. */
#ifndef SVX_KERNELS_WORD_SHARED_H
#define SVX_KERNELS_WORD_SHARED_H

#include <sparvox/detail/block.h>

/* Direction 2 axis + 1 points up its axis and 2 axis down it. The box's faces count likewise. */
enum { SVX_DOWN_Z, SVX_UP_Z, SVX_DOWN_Y, SVX_UP_Y, SVX_DOWN_X, SVX_UP_X, SVX_DIRECTIONS };

#define SVX_FIRST_ROW UINT64_C(0xff)
#define SVX_FIRST_COLUMN UINT64_C(0x0101010101010101)

/* A rank's blocks: its own, then its ghosts, then an empty one that stands for all that are absent.
 */
typedef struct svx_blocks_view {
    const uint64_t *keys;
    const uint32_t *neighbours; /* SVX_DIRECTIONS for each block */
    int64_t shape[3];
    bool periodic[3];
} svx_blocks_view;

/* Consecutive numbers for the voxels set in `masks`. */
typedef struct svx_numbering_view {
    const uint64_t *masks;
    const uint32_t *offsets; /* of each word's first voxel */
} svx_numbering_view;

SVX_FN uint32_t svx_mask_voxels(const uint64_t *mask)
{
    uint32_t voxels = 0;
    for (int z = 0; z < SVX_BLOCK_WORDS; z++) voxels += svx_popcount(mask[z]);
    return voxels;
}

SVX_FN uint32_t svx_bits_below(uint64_t word, int bit)
{
    return svx_popcount(word & ((UINT64_C(1) << bit) - 1));
}

SVX_FN uint32_t svx_number_of(svx_numbering_view voxels, size_t word, int bit)
{
    return voxels.offsets[word] + svx_bits_below(voxels.masks[word], bit);
}

/* Which of `count` ranges, beginning at the ascending `offsets`, holds `item`. */
SVX_FN size_t svx_range_holding(const uint32_t *offsets, size_t count, size_t item)
{
    size_t range = 0;
    for (; count > 1; count -= count / 2)
        if (offsets[range + count / 2] <= item) range += count / 2;
    return range;
}

SVX_FN int64_t svx_coordinate_of(svx_blocks_view blocks, size_t word, int bit, int axis)
{
    int within = axis == 0 ? (int)(word % SVX_BLOCK_WORDS) : axis == 1 ? bit / 8 : bit % 8;
    return svx_block_origin(blocks.keys[word / SVX_BLOCK_WORDS], axis) + within;
}

/* The seam between a block and the next in direction `dir`: the last layer of the lower one. That
 * is 7, except where a periodic axis wraps around, which may be in the middle of a block. */
SVX_FN int svx_seam(svx_blocks_view blocks, size_t block, int dir)
{
    int axis = dir / 2;
    if (!blocks.periodic[axis]) return SVX_BLOCK_EDGE - 1;
    int64_t origin = svx_block_origin(blocks.keys[block], axis), last = blocks.shape[axis] - 1;
    bool closes = dir % 2 ? origin + SVX_BLOCK_EDGE > last : origin == 0;
    return closes ? (int)(last % SVX_BLOCK_EDGE) : SVX_BLOCK_EDGE - 1;
}

/* The other word that holds neighbours of `word`'s voxels in direction `dir`. */
SVX_FN size_t svx_word_beside(svx_blocks_view blocks, size_t word, int dir)
{
    size_t block = word / SVX_BLOCK_WORDS, z = word % SVX_BLOCK_WORDS;
    if (dir == SVX_DOWN_Z && z > 0) return word - 1;
    size_t seam = dir <= SVX_UP_Z ? (size_t)svx_seam(blocks, block, dir) : 0;
    if (dir == SVX_UP_Z && z < seam) return word + 1;
    size_t beside = blocks.neighbours[block * SVX_DIRECTIONS + (size_t)dir];
    return beside * SVX_BLOCK_WORDS + (dir == SVX_DOWN_Z ? seam : dir == SVX_UP_Z ? 0 : z);
}

/* The voxels of a word whose neighbour in direction `dir` is set in that same word. */
SVX_FN uint64_t svx_facing_within(uint64_t word, int dir)
{
    switch (dir) {
    case SVX_DOWN_Y:
        return word << 8;
    case SVX_UP_Y:
        return word >> 8;
    case SVX_DOWN_X:
        return word << 1 & ~SVX_FIRST_COLUMN;
    case SVX_UP_X:
        return (word & ~SVX_FIRST_COLUMN) >> 1;
    default:
        return 0;
    }
}

/* The voxels of a word whose neighbour in direction `dir` is set in the word beside it. */
SVX_FN uint64_t svx_facing_across(uint64_t beside, int dir, int seam)
{
    switch (dir) {
    case SVX_DOWN_Y:
        return beside >> 8 * seam & SVX_FIRST_ROW;
    case SVX_UP_Y:
        return (beside & SVX_FIRST_ROW) << 8 * seam;
    case SVX_DOWN_X:
        return beside >> seam & SVX_FIRST_COLUMN;
    case SVX_UP_X:
        return (beside & SVX_FIRST_COLUMN) << seam;
    default:
        return beside;
    }
}

/* The places in `word` whose neighbour in direction `dir` is set. */
SVX_FN uint64_t svx_facing(svx_blocks_view blocks, const uint64_t *masks, size_t word, int dir)
{
    return svx_facing_within(masks[word], dir) |
           svx_facing_across(masks[svx_word_beside(blocks, word, dir)], dir,
                             svx_seam(blocks, word / SVX_BLOCK_WORDS, dir));
}

/* Where the neighbour of `bit` lies in its own word, whichever of the two that is. */
SVX_FN int svx_bit_beside(int bit, int dir, int seam)
{
    if (dir <= SVX_UP_Z) return bit;
    int stride = dir >= SVX_DOWN_X ? 1 : 8, layer = bit / stride % 8;
    if (dir % 2) return layer == seam ? bit - stride * seam : bit + stride;
    return layer == 0 ? bit + stride * seam : bit - stride;
}

/* The places in a block's word `z` that lie in its layer `within` across `axis`. */
SVX_FN uint64_t svx_layer_of_block(int z, int axis, int within)
{
    if (axis == 0) return within == z ? UINT64_MAX : 0;
    return axis == 1 ? SVX_FIRST_ROW << 8 * within : SVX_FIRST_COLUMN << within;
}

/* The places in `word` whose coordinate along `axis` is `layer`. */
SVX_FN uint64_t svx_in_layer(svx_blocks_view blocks, size_t word, int axis, int64_t layer)
{
    int64_t within = layer - svx_block_origin(blocks.keys[word / SVX_BLOCK_WORDS], axis);
    if (within < 0 || within >= SVX_BLOCK_EDGE) return 0;
    return svx_layer_of_block((int)(word % SVX_BLOCK_WORDS), axis, (int)within);
}

/* The voxels of `word` that lie against the box's face `dir`, if the axis has faces. */
SVX_FN uint64_t svx_on_face(svx_blocks_view blocks, size_t word, int dir)
{
    int axis = dir / 2;
    if (blocks.periodic[axis] || blocks.shape[axis] == 0) return 0;
    return svx_in_layer(blocks, word, axis, dir % 2 ? blocks.shape[axis] - 1 : 0);
}

#endif
