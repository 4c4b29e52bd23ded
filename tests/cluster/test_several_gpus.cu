/* Four ranks on a node of four GPUs, which mock_cuda.c plays. */
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#define SVX_EMIT
#include <cstring>
#include <thread>
#include <vector>

#include "cluster/mock_cuda.h"
#include "kernels/backend/device/memory_limit.h"
#include "kernels/backend/launch/emit_cuda.cuh"

#include <sparvox/mpi.h>

#include "support/test.h"

SVX_MAP(clear, char *bytes;)
{
    a.bytes[i] = 0;
}

namespace
{

int rank_of(void **state)
{
    return svx_context_rank(static_cast<svx_context *>(*state));
}

svx_context *create(MPI_Comm comm, std::vector<int> visible)
{
    mock = {};
    for (int gpu : visible) mock.visible[mock.devices++] = gpu;
    mock_current = MOCK_NO_GPU;
    svx_context *ctx = nullptr;
    assert_ok(ctx, svx_context_create_on(comm, &ctx));
    return ctx;
}

/* Opens a context as the command does, and returns its GPU, which must be the only one touched. */
int gpu_taken(MPI_Comm comm, std::vector<int> visible)
{
    svx_context *ctx = create(comm, visible), *alone = nullptr;
    svx_context_wake_gpu(ctx);
    assert_ok(ctx, svx_context_use(ctx, SVX_BACKEND_CUDA));
    int gpu = visible.at(svx_context_gpu(ctx));
    assert_int_equal(mock_current, gpu);
    assert_ok(ctx, svx_context_create_alone(ctx, &alone));
    svx_context_destroy(alone);
    svx_context_destroy(ctx);
    assert_int_equal(mock.touched, 1U << gpu);
    return gpu;
}

void assert_all_differ(int gpu)
{
    unsigned in_use = 1U << gpu;
    MPI_Allreduce(MPI_IN_PLACE, &in_use, 1, MPI_UNSIGNED, MPI_BOR, MPI_COMM_WORLD);
    assert_int_equal(in_use, 15);
}

/* As under --gpu-bind=closest, with the ranks dealt out to two sockets in turn. */
void ranks_that_see_the_gpus_of_their_socket_each_get_one(void **state)
{
    int socket = rank_of(state) % 2;
    assert_all_differ(gpu_taken(MPI_COMM_WORLD, {2 * socket, 2 * socket + 1}));
}

void ranks_that_see_all_gpus_or_one_each_get_one(void **state)
{
    assert_int_equal(gpu_taken(MPI_COMM_WORLD, {0, 1, 2, 3}), rank_of(state));
    assert_all_differ(gpu_taken(MPI_COMM_WORLD, {3 - rank_of(state)}));
}

void contexts_on_parts_of_the_job_keep_apart(void **state)
{
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank_of(state) / 2, 0, &pair);
    assert_all_differ(gpu_taken(pair, {0, 1, 2, 3}));
    assert_all_differ(gpu_taken(MPI_COMM_SELF, {0, 1, 2, 3}));
    MPI_Comm_free(&pair);
}

void one_rank_without_a_gpu_is_named_to_all(void **state)
{
    svx_context *ctx = create(MPI_COMM_WORLD, std::vector<int>(rank_of(state) != 2));
    assert_status(ctx, svx_context_use(ctx, SVX_BACKEND_CUDA), SVX_ERR_DEVICE);
    assert_ok(ctx, svx_context_use(ctx, SVX_BACKEND_AUTO));
    assert_int_equal(svx_context_backend(ctx), SVX_BACKEND_CPU);
    assert_non_null(strstr(svx_context_message(ctx), "rank 2 has no usable GPU"));
    assert_int_equal(mock.touched, 0);
    svx_context_destroy(ctx);
}

/* Uses a context in every way that reaches the runtime, and ends it. Returns the GPU whose free
 * memory it was told. */
int work_and_end(svx_context *ctx)
{
    char byte = 0;
    svx_memory_limit limits[SVX_MEMORY_LIMITS] = {};
    {
        SVX_SCRATCH(scratch, ctx);
        char *bytes = SVX_NEW(&scratch, char, 1), *pinned = SVX_NEW_PINNED(&scratch, char, 1);
        svx_fill(ctx, bytes, 0, 1);
        svx_copy(ctx, pinned, &byte, 1);
        svx_clear_cuda(ctx, 1, {bytes});
        svx_find_memory_limits_cuda(ctx, limits);
    }
    svx_context_destroy(ctx);
    return static_cast<int>(limits->free) - 1;
}

void a_second_thread_works_on_the_contexts_gpu_and_touches_no_other(void **state)
{
    svx_context *ctx = create(MPI_COMM_WORLD, {0, 1, 2, 3});
    assert_ok(ctx, svx_context_use(ctx, SVX_BACKEND_CUDA));
    int asked = 0, left_current = 0;
    std::thread([&] { asked = work_and_end(ctx), left_current = mock_current; }).join();
    assert_int_equal(asked, rank_of(state));
    assert_int_equal(left_current, MOCK_NO_GPU);
    assert_int_equal(mock.touched, 1U << rank_of(state));
    assert_int_equal(mock.launches, 1);
    assert_int_equal(mock.misplaced_calls, 0);
}

void a_program_that_switches_gpus_stays_on_its_own(void **state)
{
    svx_context *ctx = create(MPI_COMM_WORLD, {0, 1, 2, 3});
    assert_ok(ctx, svx_context_use(ctx, SVX_BACKEND_CUDA));
    cudaSetDevice(3 - rank_of(state));
    assert_int_equal(work_and_end(ctx), rank_of(state));
    assert_int_equal(mock_current, 3 - rank_of(state));
    assert_int_equal(mock.launches, 1);
    assert_int_equal(mock.misplaced_calls, 0);
}

void a_program_gets_its_gpu_back_when_the_context_ends(void **state)
{
    svx_context *ctx = create(MPI_COMM_WORLD, {0, 1, 2, 3});
    cudaSetDevice(3 - rank_of(state));
    assert_ok(ctx, svx_context_use(ctx, SVX_BACKEND_CUDA));
    assert_int_equal(mock_current, rank_of(state));
    svx_context_destroy(ctx);
    assert_int_equal(mock_current, 3 - rank_of(state));
}

} // namespace

TEST_MAIN(TEST(ranks_that_see_the_gpus_of_their_socket_each_get_one),
          TEST(ranks_that_see_all_gpus_or_one_each_get_one),
          TEST(contexts_on_parts_of_the_job_keep_apart),
          TEST(one_rank_without_a_gpu_is_named_to_all),
          TEST(a_second_thread_works_on_the_contexts_gpu_and_touches_no_other),
          TEST(a_program_that_switches_gpus_stays_on_its_own),
          TEST(a_program_gets_its_gpu_back_when_the_context_ends))
