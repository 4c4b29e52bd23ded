/* A coarse level as its set-up sees it, and the way from one level to the next. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_GRAPH_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_GRAPH_SHARED_H

#include <sparvox/detail/portable.h>

/* Row i has links start[i] up to start[i] + length[i]; rows may have gaps between them, and round
 * a short ring a column may repeat. Keeping the conductances and the leak, and not the matrix's
 * diagonal, means that coarsening only ever adds positive numbers. */
typedef struct svx_csr {
    uint32_t *start, *length, *column;
    float *weight, *shift;
    uint64_t *cell; /* a Morton code; its low three bits place the row in the next level's cell */
} svx_csr;

/* Members are read in batches. So a GPU has their loads in flight together, and a CPU can predict
 * the loop, which on the voxels runs once. A batch of zeros follows the last member. */
enum { SVX_BATCH = 4 };

/* Coarse row i stands for the finer rows member[start[i]] up to member[start[i + 1]]. */
typedef struct svx_aggregates {
    size_t count, members;
    uint32_t *start, *member;
} svx_aggregates;

/* Whether a link may join its two ends into one piece, given each end's strongest link. */
SVX_FN bool svx_is_strong(float weight, float theta, float one_end, float other_end)
{
    return weight >= theta * (one_end > other_end ? one_end : other_end);
}

/* Such a row gets no coarser one. The smoother solves it, and it would pin any row that it joined.
 */
SVX_FN bool svx_shift_dominates(float shift, float links)
{
    return shift >= 5 * links;
}

#endif
