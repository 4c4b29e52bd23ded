/* A coarse level as a graph, and its aggregates. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_GRAPH_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_GRAPH_SHARED_H

#include <sparvox/detail/portable.h>

/* Row i has length[i] entries from start[i] on. Rows may have gaps between them, and around a short
 * period a column may repeat. The weights are conductances. Storing those and the shift, instead of
 * the diagonal, means that coarsening only ever adds positive numbers. */
typedef struct svx_csr {
    uint32_t *start, *length, *column;
    float *weight, *shift;
    uint64_t *cell; /* a Morton code; its low three bits place the row in the next level's cell */
} svx_csr;

/* Members are read in batches, so that a GPU overlaps their loads and a CPU predicts the loop,
 * which on the voxels runs once. A batch of zeros follows the last member. */
enum { SVX_BATCH = 4 };

/* The finer level's ghosts, which follow its own rows from `first` on, and the coarse rows that
 * they belong to, or SVX_NONE. */
typedef struct svx_ghost_parents {
    size_t first, count;
    uint32_t *parent;
} svx_ghost_parents;

/* Coarse row i stands for the finer rows member[start[i]] up to member[start[i + 1]]. */
typedef struct svx_aggregates {
    size_t count, members;
    uint32_t *start, *member;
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
