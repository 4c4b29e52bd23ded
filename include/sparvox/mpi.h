/* sparvox/mpi.h: for programs that run MPI themselves. No other header needs <mpi.h>. */
#ifndef SVX_MPI_H
#define SVX_MPI_H

#include <mpi.h>

#include <sparvox/core.h>

SVX_BEGIN_DECLS

/** Like svx_context_create, on a private duplicate of `comm`. Collective. SVX_ERR_ARGUMENT: MPI
 * is not running, `comm` is MPI_COMM_NULL or an intercommunicator, or another MPI's launcher
 * has started lone copies. Those may still work on MPI_COMM_SELF. */
SVX_API svx_status svx_context_create_on(MPI_Comm comm, svx_context **out);

SVX_END_DECLS
#endif
