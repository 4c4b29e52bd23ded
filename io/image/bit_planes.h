/* A batch of slices as bit planes, and the blocks that its reflected copies make. */
#ifndef SVX_IO_IMAGE_BIT_PLANES_H
#define SVX_IO_IMAGE_BIT_PLANES_H

#include "io/image/selection.h"

/* A row holds one bit per voxel, lowest first, and is already mirrored and refined along x.
 * Along y and z, those are only other ways to index the rows. */
typedef struct svx_bit_planes {
    svx_tiling tiling;
    size_t planes, row_words;
    uint64_t *words;       /* by slice, row and plane */
    const uint64_t *blank; /* an empty row in all planes */
    const int *axis_at;    /* as in svx_image_layout */
    int64_t part, parts;   /* this rank cuts one of so many parts of the slices */
} svx_bit_planes;

/* Blocks in host memory, as svx_voxels holds them. The records share the keys' allocation. */
typedef struct svx_block_list {
    struct svx_block_list *next;
    size_t blocks;
    uint64_t *keys, *records;
} svx_block_list;

/* Room for `slices` slices. Check the arena's status afterwards. */
svx_bit_planes svx_bit_planes_on(svx_arena *arena, svx_tiling tiling, size_t planes,
                                 int64_t slices);

/* Sets a row from one code per voxel, whose bit k goes to plane k. `codes` has room for
 * 64 * row_words of them, and those past the whole row are 0. */
void svx_bit_planes_set(const svx_bit_planes *bits, int64_t slice, int64_t y, uint8_t *codes);

/* A short cut for the commonest case: samples of one byte, at least 64 in a row, and neither
 * mirroring nor refining. Gives the voxels from `low` to `low` + `span`, modulo 256, the bits of
 * `code`, and tells whether there are any. Code 1 must come first: it clears the row. */
bool svx_bit_planes_match(const svx_bit_planes *bits, int64_t slice, int64_t y,
                          const uint8_t *samples, uint8_t low, uint8_t span, uint8_t code);

/* The number of bits set in the first plane of the first `slices` slices. */
int64_t svx_bit_planes_count(const svx_bit_planes *bits, int64_t slices);

/* Taking the slices for `begin` up to `end` of the image, puts the blocks of all their copies at
 * the front of `*list`. */
svx_status svx_bit_planes_cut(svx_arena *arena, const svx_bit_planes *bits, int64_t begin,
                              int64_t end, svx_block_list **list);

#endif
