/* The steps of making a context: starting MPI under its launcher, and sharing out the cores. */
#ifndef SVX_MPI_STARTUP_STARTUP_H
#define SVX_MPI_STARTUP_STARTUP_H

#include "mpi/comm.h"

/* Starts MPI with the launcher's other processes, or alone if there are none or SPARVOX_ALONE=1. */
svx_status svx_launcher_start_mpi(void);

/* Fails, with the message of a context that could not be made, if `comm` was meant to reach the
 * launcher's other processes and MPI has not found them. */
svx_status svx_launcher_check(MPI_Comm comm);

/* This rank's place among the processes of its node. They include those outside a context of
 * `ranks` ranks, whose own on this node are `node`. */
int svx_launcher_place(int ranks, MPI_Comm node);

/* The whole number in an environment variable, or `otherwise`. */
int svx_launcher_number(const char *variable, int otherwise);

/* Sets the context's threads, and its warning if cores stay idle. Collective on the node. */
void svx_cores_share(svx_context *ctx);

/* Sets how messages travel, for the context's back end. */
void svx_transport_choose(svx_context *ctx);

#endif
