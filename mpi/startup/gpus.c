#include "mpi/startup/gpus.h"

#include "mpi/collective.h"
#include "mpi/comm.h"

typedef struct search {
    svx_gpu_claim *claims, *end;
    int capacity; /* the ranks that a GPU may have */
} search;

static bool is_on(const svx_gpu_claim *claim, uint64_t key)
{
    return claim->chosen >= 0 && claim->visible.keys[claim->chosen] == key;
}

static bool has_room(search s, uint64_t key)
{
    int load = 0;
    for (const svx_gpu_claim *other = s.claims; other < s.end; other++) load += is_on(other, key);
    return load < s.capacity;
}

/* Gives the rank a GPU that has room, or one that another rank can be moved from: an augmenting
 * path, as in bipartite matching. */
// NOLINTNEXTLINE(misc-no-recursion): at most once for each rank of the node
static bool assign(search s, svx_gpu_claim *claim)
{
    const svx_gpu_list *visible = &claim->visible;
    claim->tried = true;
    for (int k = 0; k < visible->count; k++) {
        int gpu = (claim->place + k) % visible->count;
        if (!has_room(s, visible->keys[gpu])) continue;
        claim->chosen = gpu;
        return true;
    }
    for (int gpu = 0; gpu < visible->count; gpu++) {
        if (is_on(claim, visible->keys[gpu])) continue;
        for (svx_gpu_claim *other = s.claims; other < s.end; other++) {
            if (other->tried || !is_on(other, visible->keys[gpu]) || !assign(s, other)) continue;
            claim->chosen = gpu;
            return true;
        }
    }
    return false;
}

void svx_gpus_assign(int ranks, svx_gpu_claim *claims)
{
    search s = {claims, claims + ranks, 0};
    for (int rank = 0; rank < ranks; rank++) claims[rank].chosen = -1;
    for (bool some_wait = true; some_wait;) {
        some_wait = false;
        s.capacity++;
        for (svx_gpu_claim *claim = claims; claim < s.end; claim++) {
            if (claim->chosen >= 0 || claim->visible.count == 0) continue;
            for (int rank = 0; rank < ranks; rank++) claims[rank].tried = false;
            some_wait |= !assign(s, claim);
        }
    }
}

#ifdef SVX_HAS_CUDA

static void *wake(void *argument)
{
    const svx_comm *comm = argument;
    svx_gpu_list visible;
    if (svx_device_list_cuda(&visible)) return NULL;
    /* With fewer GPUs than ranks the choice depends on the others, and a wrong guess would hold
     * memory on their GPU. */
    if (visible.count == 1 || visible.count >= comm->ranks_on_node)
        svx_device_wake_cuda(comm->place_on_node % visible.count);
    return NULL;
}

/* The thread cannot start before MPI has, since MPI changes the environment that CUDA reads. */
void svx_context_wake_gpu(svx_context *ctx)
{
    svx_comm *comm = ctx->comm;
    if (!comm->is_waking) comm->is_waking = pthread_create(&comm->waker, NULL, wake, comm) == 0;
}

svx_status svx_gpus_open(svx_context *ctx)
{
    svx_comm *comm = ctx->comm;
    SVX_SCRATCH(scratch, ctx);
    svx_gpu_claim mine = {.place = comm->place_on_node};
    svx_gpus_await(ctx);
    const char *obstacle = svx_device_list_cuda(&mine.visible);
    if (obstacle)
        return svx_fail(ctx, SVX_ERR_DEVICE, "rank %d has no usable GPU: %s", ctx->rank, obstacle);
    svx_gpu_claim *claims = SVX_NEW_HOST(&scratch, svx_gpu_claim, (size_t)comm->ranks_on_node);
    SVX_TRY(svx_agree(ctx, scratch.status));

    int own = 0;
    MPI_Comm_rank(comm->node, &own);
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, claims, sizeof mine, MPI_BYTE, comm->node);
    svx_gpus_assign(comm->ranks_on_node, claims);
    return svx_device_open_cuda(ctx, claims[own].chosen);
}

#else

void svx_context_wake_gpu(svx_context *ctx)
{
    (void)ctx;
}

svx_status svx_gpus_open(svx_context *ctx)
{
    return svx_fail(ctx, SVX_ERR_DEVICE,
                    "this build cannot use a GPU: it was configured without CUDA's nvcc");
}

#endif

void svx_gpus_await(svx_context *ctx)
{
    if (ctx->comm->is_waking) pthread_join(ctx->comm->waker, NULL);
    ctx->comm->is_waking = false;
}
