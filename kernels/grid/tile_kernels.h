/* From a dense box of labels to blocks. A tile is the part of the box that falls into one block. */
#ifndef SVX_KERNELS_GRID_TILE_KERNELS_H
#define SVX_KERNELS_GRID_TILE_KERNELS_H

#include <string.h>

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/point_shared.h"

/* Coordinates along one axis that fall into the same block, where they begin at `inside`. */
typedef struct svx_stretch {
    int32_t begin, length, inside;
} svx_stretch;

/* The lowest bit of each of eight bytes, as one byte. */
SVX_FN uint64_t svx_bits_of_bytes(uint64_t bytes)
{
    return (bytes & SVX_FIRST_COLUMN) * UINT64_C(0x0102040810204080) >> 56;
}

/* Marks a row, whose `labels` are a byte each, in a record's first plane. Overlapping boxes are
 * merged by OR. To detect a voxel that was given two phases, each of the phase's `bits` has a plane
 * for itself and one for its complement: such a voxel is set in both. */
SVX_FN void svx_mark_row(uint64_t labels, svx_point inside, size_t bits, uint64_t *record)
{
    const uint64_t low_bits = 0x7f * SVX_FIRST_COLUMN;
    uint64_t ones = (((labels & low_bits) + low_bits) | labels) >> 7 & SVX_FIRST_COLUMN;
    uint64_t *word = record + svx_point_word(0, inside);
    uint64_t active = svx_bits_of_bytes(ones) << svx_point_bit(inside);
    *word |= active;
    for (size_t bit = 0; bit < bits; bit++) {
        uint64_t set = svx_bits_of_bytes((labels - ones) >> bit) << svx_point_bit(inside);
        word[(1 + bit) * SVX_BLOCK_WORDS] |= set;
        word[(1 + bits + bit) * SVX_BLOCK_WORDS] |= active & ~set;
    }
}

/* Some stretches along each axis, and the labels of the box that they span. */
typedef struct svx_label_tiles {
    const svx_stretch *z, *y, *x;
    size_t rows, columns; /* of tiles, along y and x */
    size_t height, width; /* the same in voxels */
    const uint8_t *labels;
} svx_label_tiles;

SVX_FN uint64_t svx_load_row(const uint8_t *labels, int length)
{
    uint64_t row = 0;
    if (length == SVX_BLOCK_EDGE)
        memcpy(&row, labels, sizeof row);
    else
        for (int k = 0; k < length; k++) row |= (uint64_t)labels[k] << 8 * k;
    return row;
}

/* Per tile. The `records` start as zeros. `*misfit` is raised to 1 + the place of a label that is
 * above `phases`, unless there is only one phase. */
SVX_MAP(pack_tiles, svx_label_tiles tiles; size_t phases, bits; uint64_t * keys, *records, *misfit;
        uint32_t * is_occupied;)
{
    svx_label_tiles t = a.tiles;
    svx_stretch z = t.z[i / t.columns / t.rows], y = t.y[i / t.columns % t.rows],
                x = t.x[i % t.columns];
    size_t corner =
        ((size_t)(z.begin - t.z->begin) * t.height + (size_t)(y.begin - t.y->begin)) * t.width +
        (size_t)(x.begin - t.x->begin);
    uint64_t *record = a.records + i * (1 + 2 * a.bits) * SVX_BLOCK_WORDS;
    for (int dz = 0; dz < z.length; dz++)
        for (int dy = 0; dy < y.length; dy++) {
            size_t first = corner + ((size_t)dz * t.height + (size_t)dy) * t.width;
            uint64_t labels = svx_load_row(t.labels + first, x.length);
            svx_point inside = {z.inside + dz, y.inside + dy, x.inside};
            svx_mark_row(labels, inside, a.bits, record);
            for (size_t k = 0; a.bits > 0 && k < SVX_BLOCK_EDGE; k++)
                if ((labels >> 8 * k & 255) > a.phases) svx_atomic_max_64(a.misfit, first + k + 1);
        }
    a.keys[i] = svx_key_holding(z.inside, y.inside, x.inside);
    a.is_occupied[i] = svx_mask_voxels(record) > 0;
}

/* Per word of the records, which have so many `words` each. `places` counts the occupied tiles
 * before each. */
SVX_MAP(keep_occupied, const uint32_t *places; size_t words; const uint64_t *keys, *records;
        uint64_t * kept_keys, *kept_records;)
{
    size_t tile = i / a.words, place = a.places[tile];
    if (a.places[tile + 1] == place) return;
    a.kept_records[place * a.words + i % a.words] = a.records[i];
    if (i % a.words == 0) a.kept_keys[place] = a.keys[tile];
}

#endif
