/* A kernel that loops over the voxels of a mask's word gives each item a part of one. On a GPU that
 * is some of its rows, so that neighbouring threads touch neighbouring values. The CPU takes it
 * whole. */
#ifndef SVX_KERNELS_GRID_WORD_PART_SHARED_H
#define SVX_KERNELS_GRID_WORD_PART_SHARED_H

#include "core/context.h"
#include "kernels/grid/word_shared.h"

enum { SVX_GPU_WORD_PARTS = 4 };

typedef struct svx_word_part {
    size_t word;
    uint64_t places, earlier; /* its own, and those of the parts before it */
} svx_word_part;

/* The number of items to launch for so many `words`. */
static inline size_t svx_word_parts(const svx_context *ctx, size_t words)
{
    return ctx->backend == SVX_BACKEND_CUDA ? SVX_GPU_WORD_PARTS * words : words;
}

SVX_FN svx_word_part svx_word_part_of(size_t item)
{
#ifdef __CUDACC__
    const int bits = 64 / SVX_GPU_WORD_PARTS, first = (int)(item % SVX_GPU_WORD_PARTS) * bits;
    svx_word_part part = {item / SVX_GPU_WORD_PARTS, UINT64_MAX >> (64 - bits) << first,
                          (UINT64_C(1) << first) - 1};
#else
    svx_word_part part = {item, UINT64_MAX, 0};
#endif
    return part;
}

/* The number of the part's first voxel. */
SVX_FN uint32_t svx_first_in_part(svx_numbering_view voxels, svx_word_part part)
{
    return voxels.offsets[part.word] + svx_popcount(voxels.masks[part.word] & part.earlier);
}

#endif
