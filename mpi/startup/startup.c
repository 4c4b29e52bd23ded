/* Making and ending a context, and choosing its back end. */
#include <hdf5.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/mpi.h>

#include "core/timers.h"
#include "kernels/backend/device/device.h"
#include "mpi/collective.h"
#include "mpi/comm.h"
#include "mpi/startup/gpus.h"
#include "mpi/startup/startup.h"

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
static svx_status check_usable(MPI_Comm comm)
{
    SVX_REQUIRE(NULL, is_mpi_running(), "there is no context: MPI is not running");
    SVX_REQUIRE(NULL, comm != MPI_COMM_NULL, "there is no context: the communicator is null");
    int joins_two_groups = 0;
    MPI_Comm_test_inter(comm, &joins_two_groups);
    SVX_REQUIRE(NULL, !joins_two_groups, "there is no context: the communicator joins two groups");
    return SVX_OK;
}

svx_status svx_context_create_on(MPI_Comm comm, svx_context **out)
{
    *out = NULL;
    SVX_TRY(check_usable(comm));
    SVX_TRY(svx_launcher_check(comm));
    int ranks = 1;
    MPI_Comm_size(comm, &ranks);
    svx_context *ctx = calloc(1, sizeof *ctx);
    svx_comm *own = calloc(1, sizeof *own + 2 * (size_t)ranks * sizeof(int));
    int all_have_memory = ctx && own;
    MPI_Allreduce(MPI_IN_PLACE, &all_have_memory, 1, MPI_INT, MPI_LAND, comm);
    if (!all_have_memory || !ctx || !own) {
        free(ctx);
        free(own);
        return svx_fail(NULL, SVX_ERR_MEMORY, "there is no context: out of host memory");
    }

    MPI_Comm_dup(comm, &own->all);
    MPI_Comm_set_errhandler(own->all, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(own->all, &ctx->rank);
    MPI_Comm_split_type(own->all, MPI_COMM_TYPE_SHARED, ctx->rank, MPI_INFO_NULL, &own->node);
    MPI_Comm_size(own->node, &own->ranks_on_node);
    own->place_on_node = svx_launcher_place(ranks, own->node);
    svx_reductions_create(own);

    ctx->comm = own;
    ctx->ranks = ranks;
    ctx->user_memory = svx_arena_on(ctx);
    svx_cores_share(ctx);
    svx_device_open_cpu(ctx);
    svx_transport_choose(ctx);
    *out = ctx;
    return SVX_OK;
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
    SVX_REQUIRE(NULL, !ended, "there is no context: MPI has ended, and cannot start again");
    if (!running) SVX_TRY(svx_launcher_start_mpi());
    SVX_TRY(svx_context_create_on(MPI_COMM_WORLD, out));
    (*out)->comm->holds_mpi = !running || mpi_holders > 0;
    if ((*out)->comm->holds_mpi) mpi_holders++;
    return SVX_OK;
}

void svx_context_destroy(svx_context *ctx)
{
    if (!ctx) return;
    svx_gpus_await(ctx);
    if (ctx->timers && ctx->timers->memory.ctx == ctx) svx_arena_release(&ctx->timers->memory);
    svx_arena_release(&ctx->user_memory);
    ctx->device->close(ctx);
    if (is_mpi_running()) {
        svx_reductions_free(ctx->comm);
        MPI_Comm_free(&ctx->comm->node);
        MPI_Comm_free(&ctx->comm->all);
        if (ctx->comm->holds_mpi && --mpi_holders == 0) end_mpi();
    }
    free(ctx->comm);
    free(ctx);
}

static void open_cpu(svx_context *ctx)
{
    ctx->device->close(ctx);
    svx_device_open_cpu(ctx);
    svx_transport_choose(ctx);
}

static svx_status check_switchable(svx_context *ctx, svx_backend backend)
{
    SVX_REQUIRE(ctx, (unsigned)backend <= SVX_BACKEND_CUDA, "there is no back end %d", backend);
    SVX_REQUIRE(ctx, ctx->bytes == 0, "the back end cannot change while its memory is in use");
    return svx_require_same(ctx, backend, "the ranks ask for different back ends");
}

svx_status svx_context_use(svx_context *ctx, svx_backend backend)
{
    SVX_TRY(svx_agree_if_failed(ctx, check_switchable(ctx, backend)));
    svx_arena_release(&ctx->user_memory);
    open_cpu(ctx);
    if (backend == SVX_BACKEND_CPU) return SVX_OK;
    svx_status status = svx_agree(ctx, svx_gpus_open(ctx));
    if (status == SVX_OK)
        svx_transport_choose(ctx);
    else
        open_cpu(ctx);
    return backend == SVX_BACKEND_AUTO ? SVX_OK : status;
}

svx_status svx_context_create_alone(svx_context *ctx, svx_context **out)
{
    if (svx_context_create_on(MPI_COMM_SELF, out) != SVX_OK)
        return svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory");
    svx_context *alone = *out;
    alone->threads = ctx->threads;
    alone->timers = ctx->timers;
    svx_context_on_poll(alone, ctx->should_stop, ctx->poll_user);
    alone->comm->place_on_node = ctx->gpu >= 0 ? ctx->gpu : ctx->comm->place_on_node;
    alone->comm->unseen = ctx->comm->unseen + ctx->comm->ranks_on_node - 1;
    svx_status status = svx_context_use(alone, ctx->backend);
    if (status == SVX_OK) return SVX_OK;
    svx_set_message(ctx, "%s", alone->message);
    svx_context_destroy(alone);
    *out = NULL;
    return status;
}
