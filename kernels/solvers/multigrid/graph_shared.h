/* A coarse level as a graph, and its aggregates. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_GRAPH_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_GRAPH_SHARED_H

#include <string.h>

#include "kernels/backend/launch/choose.h"

/* A bfloat16: the upper half of a float. A preconditioner needs the range of a conductance, but
 * hardly its digits. */
typedef uint16_t svx_bfloat;

SVX_FN svx_bfloat svx_bfloat_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (svx_bfloat)((bits + 0x8000) >> 16);
}

SVX_FN float svx_float_of(svx_bfloat value)
{
    uint32_t bits = (uint32_t)value << 16;
    float wide;
    memcpy(&wide, &bits, sizeof wide);
    return wide;
}

/* Sums of such short weights are exact as a rule, so both ends of a connection find the same. */
SVX_FN float svx_shortened(float weight)
{
    return svx_float_of(svx_bfloat_of(weight));
}

/* Row i has length[i] entries from start[i] on. Rows may have gaps between them, and around a short
 * period a column may repeat. The weights are conductances. Storing those and the shift, instead of
 * the diagonal, means that coarsening only ever adds positive numbers. */
typedef struct svx_csr {
    uint32_t *start, *length, *column;
    float *weight, *shift;
    uint64_t *cell; /* a Morton code; its low three bits place the row in the next level's cell */
} svx_csr;

/* Members are read in batches, so that a GPU overlaps their loads and a CPU predicts the loop.
 * Those past the `count` repeat the first. */
enum { SVX_BATCH = 4 };
typedef struct svx_batch {
    uint32_t member[SVX_BATCH], count;
} svx_batch;

/* The red voxels of a cell are one batch. They lie in two consecutive words, so a byte holds the
 * distance of each from the first. */
typedef struct __attribute__((aligned(8))) svx_packed_batch {
    uint32_t first;
    uint32_t bytes; /* the lowest is the count, and the others are those distances */
} svx_packed_batch;

SVX_FN svx_batch svx_unpack_batch(svx_packed_batch packed)
{
    svx_batch batch = {{packed.first}, packed.bytes & 255};
    SVX_UNROLL for (int j = 1; j < SVX_BATCH; j++)
    {
        batch.member[j] = packed.first + (packed.bytes >> 8 * j & 255);
    }
    return batch;
}

/* The finer level's ghosts, which follow its own rows from `first` on, and the coarse rows that
 * they belong to, or SVX_NONE. */
typedef struct svx_ghost_parents {
    size_t first, count;
    uint32_t *parent;
} svx_ghost_parents;

/* Coarse row i stands for the finer rows member[start[i]] up to member[start[i + 1]]. The first
 * coarse level has `packed` instead of those two arrays. */
typedef struct svx_aggregates {
    size_t count, members;
    uint32_t *start, *member;
    svx_packed_batch *packed;
    /* On a small level a GPU has threads to spare, so a team of 2^team_shift shares each list. */
    unsigned team_shift;
    svx_ghost_parents ghosts; /* none are listed if the aggregates cross ranks */
} svx_aggregates;

/* The strength of connection, given the largest weight at each end. */
SVX_FN bool svx_is_strong(float weight, float theta, float one_end, float other_end)
{
    return weight >= theta * (one_end > other_end ? one_end : other_end);
}

/* The smoother solves such a row, and its shift would hold any aggregate that it joined at 0. */
SVX_FN bool svx_shift_dominates(float shift, float total_weight)
{
    return shift >= 5 * total_weight;
}

#endif
