/* From each rank's part of a sum to the whole. */
#ifndef SVX_MPI_SUMS_H
#define SVX_MPI_SUMS_H

#include "kernels/backend/launch/launch.h"
#include "mpi/collective.h"

/* Adds up the `sums` that an SVX_TOTAL has left on each rank, into host memory. Collective. */
static inline svx_status svx_sums_over_ranks(svx_context *ctx, const svx_sums *sums,
                                             svx_sums *total)
{
    SVX_TRY(svx_copy(ctx, total, sums, sizeof *total));
    return svx_all_reduce(ctx, SVX_SUM, SVX_F64, 3, total->of);
}

#endif
