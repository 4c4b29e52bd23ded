/* Choosing how messages travel on a back end. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "mpi/comm.h"
#include "mpi/startup/startup.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* MPI takes longer to start a message from a GPU's memory than we take to stage a short one. */
enum { LEAST_DIRECT_BYTES = 1 << 16 };
/* A GPU exchanges fewer ghosts in the time that it takes to switch streams and launch twice. */
enum { LEAST_OVERLAPPED_GHOSTS = 8192 };

/* Before version 5, Open MPI answers with how it was built, and not with what works. The library
 * that runs may be newer than the one that we were compiled for. */
static bool says_it_is_cuda_aware(void)
{
#if defined(OMPI_HAVE_MPI_EXT_CUDA) && OMPI_HAVE_MPI_EXT_CUDA
    char version[MPI_MAX_LIBRARY_VERSION_STRING], name[] = "Open MPI v";
    int length = 0;
    MPI_Get_library_version(version, &length);
    return strncmp(version, name, strlen(name)) == 0 &&
           strtol(version + strlen(name), NULL, 10) >= 5 && MPIX_Query_cuda_support();
#else
    return false;
#endif
}

void svx_transport_choose(svx_context *ctx)
{
    const char *asked = getenv("SPARVOX_CUDA_AWARE_MPI");
    bool on_gpu = ctx->backend == SVX_BACKEND_CUDA;
    bool is_aware = on_gpu && (asked && *asked ? strcmp(asked, "1") == 0 : says_it_is_cuda_aware());
    ctx->comm->least_direct_bytes = is_aware ? LEAST_DIRECT_BYTES : SIZE_MAX;
    ctx->comm->least_overlapped_ghosts = on_gpu ? LEAST_OVERLAPPED_GHOSTS : 1;
}
