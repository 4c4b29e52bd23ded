/* Which GPU each rank of a node takes. */
#ifndef SVX_MPI_STARTUP_GPUS_H
#define SVX_MPI_STARTUP_GPUS_H

#include "kernels/backend/device/device.h"

typedef struct svx_gpu_claim {
    svx_gpu_list visible;
    int place;  /* on the node; it prefers the GPU of that number, modulo their count */
    int chosen; /* of the visible ones; -1 if there is none */
    bool tried; /* scratch space for the search */
} svx_gpu_claim;

/* Chooses for all the ranks of a node, which may each see different GPUs under the same numbers.
 * As many GPUs as possible get a rank, and the busiest gets as few as possible. */
void svx_gpus_assign(int ranks, svx_gpu_claim *claims);

/* Opens the CUDA back end on this rank's GPU. Collective, but may fail on some ranks only. */
svx_status svx_gpus_open(svx_context *ctx);
/* Waits for the thread of svx_context_wake_gpu. */
void svx_gpus_await(svx_context *ctx);

#endif
