/* What CUDA sources know of the context. Launches need no check of their own: the runtime keeps
 * the error, and svx_synchronize reports it. */
#ifndef SVX_KERNELS_BACKEND_DEVICE_DEVICE_CUDA_CUH
#define SVX_KERNELS_BACKEND_DEVICE_DEVICE_CUDA_CUH

#include <cuda.h>
#include <cuda_runtime.h>
#include <pthread.h>

#include "core/context.h"

enum { SVX_WARP = 32, SVX_MAX_SUM_BLOCKS = 2048, SVX_SUM_WIDTH = 3 };
constexpr unsigned SVX_ALL_LANES = 0xffffffffu;

/* The thread blocks' partial sums. `arrived` counts the finished blocks, and is 0 between
 * kernels. */
struct svx_sum_space {
    double partial[SVX_SUM_WIDTH][SVX_MAX_SUM_BLOCKS];
    unsigned arrived;
};

/* The tile state that scans share (sparvox/tile_state.cuh). It is cleared only once. */
enum { SVX_RESIDENT_TILES = 1 << 17 };
struct svx_scan_space {
    char bytes[128 + 16 * SVX_RESIDENT_TILES];
};

struct svx_cuda {
    cudaMemPool_t pool;
    struct svx_buffer *buffers;
    cudaStream_t other_stream; /* the one that is not current */
    cudaEvent_t handover;
    struct svx_recorder *recorder;
    svx_sum_space *sum_space;
    svx_scan_space *scan_space;
    uint64_t *mailbox; /* pinned: a kernel leaves a word here for the host, which saves a copy */
    int multiprocessors;
    bool launches_early; /* see svx_launch_early */
    uint64_t key;        /* see svx_gpu_list */

    /* The driver's own calls switch between GPUs. cudaSetDevice could not return a thread to having
     * none, and would take memory on GPU 0 instead. */
    decltype(&cuCtxGetCurrent) get_current;
    decltype(&cuCtxSetCurrent) set_current;
    CUcontext own, displaced; /* the second was current on the thread that opened this */
    pthread_t opener;
};

/* buffers_cuda.cu */
cudaError_t svx_buffer_take(svx_cuda *cuda, svx_memory where, size_t bytes, void **memory);
void svx_buffer_give_back(svx_cuda *cuda, svx_memory where, void *memory);
void svx_buffers_free(svx_cuda *cuda);

/* recording_cuda.cu */
void svx_cuda_repeat(svx_context *ctx, void (*work)(void *), void *argument, void **recording);
void svx_cuda_on_host(svx_context *ctx, svx_host_fn *call, void *argument, size_t number);
void svx_cuda_forget(svx_context *ctx, void *recording);

/* The context's stream. While this object lasts, the context's GPU is the thread's current one, as
 * a launch requires. So write svx_stream(ctx) in the call itself, or keep the object and not just
 * its cudaStream_t. */
class svx_stream
{
  public:
    explicit svx_stream(const svx_context *ctx) : ctx(ctx), before(ctx->device->enter(ctx)) {}
    svx_stream(const svx_stream &) = delete;
    ~svx_stream() { ctx->device->leave(ctx, before); }
    operator cudaStream_t() const { return static_cast<cudaStream_t>(ctx->stream); }

  private:
    const svx_context *ctx;
    void *before;
};

#endif
