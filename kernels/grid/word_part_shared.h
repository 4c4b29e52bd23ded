/* A kernel that loops over the voxels of a mask's word gives each item a part of one. On a GPU that
 * is every fourth voxel, so that neighbouring threads touch neighbouring values. The CPU takes it
 * whole. */
#ifndef SVX_KERNELS_GRID_WORD_PART_SHARED_H
#define SVX_KERNELS_GRID_WORD_PART_SHARED_H

#include "core/context.h"
#include "kernels/grid/word_shared.h"

enum { SVX_GPU_WORD_PARTS = 4 };

typedef struct svx_word_part {
    size_t word;
    uint64_t rest;   /* the word's voxels from the current one on; 0 at the end */
    uint32_t number; /* of the current one */
} svx_word_part;

/* The number of items to launch for so many `words`. */
static inline size_t svx_word_parts(const svx_context *ctx, size_t words)
{
    return ctx->backend == SVX_BACKEND_CUDA ? SVX_GPU_WORD_PARTS * words : words;
}

#ifdef __CUDACC__
enum { SVX_WORD_PARTS = SVX_GPU_WORD_PARTS };
#else
enum { SVX_WORD_PARTS = 1 };
#endif

SVX_FN svx_word_part svx_part_after(svx_word_part part, uint32_t voxels)
{
    SVX_UNROLL for (uint32_t k = 0; k < SVX_WORD_PARTS; k++)
    {
        if (k < voxels) part.rest &= part.rest - 1;
    }
    part.number += voxels;
    return part;
}

SVX_FN svx_word_part svx_word_part_of(svx_numbering_view voxels, size_t item)
{
    size_t word = item / SVX_WORD_PARTS;
    svx_word_part whole = {word, voxels.masks[word], voxels.offsets[word]};
    return svx_part_after(whole, (uint32_t)(item % SVX_WORD_PARTS));
}

/* Loops over the voxels of `part`, which it uses up. */
#define SVX_EACH_IN_PART(part) for (; (part).rest; (part) = svx_part_after(part, SVX_WORD_PARTS))

#endif
