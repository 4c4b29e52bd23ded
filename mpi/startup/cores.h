/* A rank's share of its node's cores. */
#ifndef SVX_MPI_STARTUP_CORES_H
#define SVX_MPI_STARTUP_CORES_H

#include "mpi/comm.h"

/* Sets the context's threads, and its warning if cores stay idle. Collective on the node. */
void svx_cores_share(svx_context *ctx);

#endif
