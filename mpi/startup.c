/* Making and ending a context: MPI, the share of the node's cores, and the back end. */
#include <hdf5.h>
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/mpi.h>

#include "kernels/device/device.h"
#include "mpi/collective.h"
#include "mpi/comm.h"
#include "src/core/timers.h"

/* The contexts that keep alive an MPI that we started. Like MPI, it belongs to the process. */
static atomic_int mpi_holders;

static bool is_mpi_running(void)
{
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started && !ended;
}

/* MPI would abort on any of these. */
static bool is_usable(MPI_Comm comm)
{
    if (!is_mpi_running() || comm == MPI_COMM_NULL) return false;
    int joins_two_groups = 0;
    MPI_Comm_test_inter(comm, &joins_two_groups);
    return !joins_two_groups;
}

/* Ranks that may run on the same cores divide them, unless the user has chosen a thread count. */
static int count_threads(MPI_Comm node)
{
    int neighbours = 1;
    cpu_set_t mine, anyones;
    CPU_ZERO(&mine);
    bool known = sched_getaffinity(0, sizeof mine, &mine) == 0;
    MPI_Comm_size(node, &neighbours);
    MPI_Allreduce(&mine, &anyones, sizeof mine, MPI_BYTE, MPI_BOR, node);

    int threads = omp_get_max_threads(), share = CPU_COUNT(&anyones) / neighbours;
    if (getenv("OMP_NUM_THREADS") || !known || threads <= share) return threads;
    return share > 1 ? share : 1;
}

svx_status svx_context_create_on(MPI_Comm comm, svx_context **out)
{
    *out = NULL;
    if (!is_usable(comm)) return SVX_ERR_ARGUMENT;
    int ranks = 1;
    MPI_Comm_size(comm, &ranks);
    svx_context *ctx = calloc(1, sizeof *ctx);
    svx_comm *own = calloc(1, sizeof *own + 2 * (size_t)ranks * sizeof(int));
    int all_have_memory = ctx && own;
    MPI_Allreduce(MPI_IN_PLACE, &all_have_memory, 1, MPI_INT, MPI_LAND, comm);
    if (!all_have_memory || !ctx || !own) {
        free(ctx);
        free(own);
        return SVX_ERR_MEMORY;
    }

    MPI_Comm_dup(comm, &own->all);
    MPI_Comm_set_errhandler(own->all, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(own->all, &ctx->rank);
    MPI_Comm_split_type(own->all, MPI_COMM_TYPE_SHARED, ctx->rank, MPI_INFO_NULL, &own->node);
    MPI_Comm_rank(own->node, &own->place_on_node);
    ctx->threads = count_threads(own->node);
    svx_meetings_open(own);

    const char *aware = getenv("SPARVOX_CUDA_AWARE_MPI");
    own->takes_device_memory = aware && strcmp(aware, "1") == 0;
    ctx->comm = own;
    ctx->ranks = ranks;
    ctx->user_memory = svx_arena_on(ctx);
    svx_device_open_cpu(ctx);
    *out = ctx;
    return SVX_OK;
}

static void start_mpi(void)
{
    /* Alone, Open MPI would start a daemon, which fails without ssh, probe every network,
     * and race with other lone runs for a temporary folder. */
    if (!getenv("OMPI_COMM_WORLD_SIZE") && !getenv("PMIX_RANK") && !getenv("PMI_RANK")) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self", 0);
    }
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
}

/* HDF5 ends with MPI, and would then print what it leaked while refusing a damaged file. */
static void end_mpi(void)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    MPI_Finalize();
}

svx_status svx_context_create(svx_context **out)
{
    int running = 0, ended = 0;
    MPI_Initialized(&running);
    MPI_Finalized(&ended);
    *out = NULL;
    if (ended) return SVX_ERR_ARGUMENT;
    if (!running) start_mpi();
    SVX_TRY(svx_context_create_on(MPI_COMM_WORLD, out));
    (*out)->comm->holds_mpi = !running || mpi_holders > 0;
    if ((*out)->comm->holds_mpi) mpi_holders++;
    return SVX_OK;
}

static void *wake_gpu(void *comm)
{
#ifdef SVX_HAS_CUDA
    svx_device_wake_cuda(((const svx_comm *)comm)->place_on_node);
#endif
    return comm;
}

/* It could not overlap the start of MPI too, which changes the environment that CUDA reads. */
void svx_context_wake_gpu(svx_context *ctx)
{
    svx_comm *comm = ctx->comm;
    if (!comm->is_waking) comm->is_waking = pthread_create(&comm->waker, NULL, wake_gpu, comm) == 0;
}

static void await_gpu(svx_comm *comm)
{
    if (comm->is_waking) pthread_join(comm->waker, NULL);
    comm->is_waking = false;
}

void svx_context_destroy(svx_context *ctx)
{
    if (!ctx) return;
    await_gpu(ctx->comm);
    if (ctx->timers && ctx->timers->memory.ctx == ctx) svx_arena_release(&ctx->timers->memory);
    svx_arena_release(&ctx->user_memory);
    ctx->device->close(ctx);
    if (is_mpi_running()) {
        svx_meetings_close(ctx->comm);
        MPI_Comm_free(&ctx->comm->node);
        MPI_Comm_free(&ctx->comm->all);
        if (ctx->comm->holds_mpi && --mpi_holders == 0) end_mpi();
    }
    free(ctx->comm);
    free(ctx);
}

static svx_status open_gpu(svx_context *ctx)
{
#ifdef SVX_HAS_CUDA
    return svx_device_open_cuda(ctx, ctx->comm->place_on_node);
#else
    return svx_fail(ctx, SVX_ERR_DEVICE,
                    "this build cannot use a GPU: it was configured without CUDA's nvcc");
#endif
}

static void open_cpu(svx_context *ctx)
{
    ctx->device->close(ctx);
    svx_device_open_cpu(ctx);
}

static svx_status check_switchable(svx_context *ctx, svx_backend backend)
{
    SVX_REQUIRE(ctx, (unsigned)backend <= SVX_BACKEND_CUDA, "there is no back end %d", backend);
    SVX_REQUIRE(ctx, ctx->bytes == 0, "the back end cannot change while its memory is in use");
    return svx_require_same(ctx, backend, "the ranks ask for different back ends");
}

svx_status svx_context_use(svx_context *ctx, svx_backend backend)
{
    SVX_TRY(svx_agree(ctx, check_switchable(ctx, backend)));
    svx_arena_release(&ctx->user_memory);
    open_cpu(ctx);
    if (backend == SVX_BACKEND_CPU) return SVX_OK;
    await_gpu(ctx->comm);
    svx_status status = svx_agree(ctx, open_gpu(ctx));
    if (status != SVX_OK) open_cpu(ctx);
    return backend == SVX_BACKEND_AUTO ? SVX_OK : status;
}

svx_status svx_context_create_alone(svx_context *ctx, svx_context **out)
{
    if (svx_context_create_on(MPI_COMM_SELF, out) != SVX_OK)
        return svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory");
    svx_context *alone = *out;
    alone->threads = ctx->threads;
    alone->timers = ctx->timers;
    alone->comm->place_on_node = ctx->comm->place_on_node;
    MPI_Comm_size(ctx->comm->node, &alone->comm->unseen);
    alone->comm->unseen += ctx->comm->unseen - 1;
    svx_status status = svx_context_use(alone, ctx->backend);
    if (status == SVX_OK) return SVX_OK;
    svx_set_message(ctx, "%s", alone->message);
    svx_context_destroy(alone);
    *out = NULL;
    return status;
}
