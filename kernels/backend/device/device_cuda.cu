#include "kernels/backend/device/device.h"
#include "kernels/backend/device/device_cuda.cuh"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <sparvox/detail/mix.h>

namespace
{

__global__ void probe() {}

void *enter(const svx_context *ctx)
{
    CUcontext before = nullptr;
    ctx->cuda->get_current(&before);
    if (before != ctx->cuda->own) ctx->cuda->set_current(ctx->cuda->own);
    return before;
}

void leave(const svx_context *ctx, void *before)
{
    if (before != ctx->cuda->own) ctx->cuda->set_current(static_cast<CUcontext>(before));
}

void *allocate(svx_context *ctx, svx_memory where, size_t bytes)
{
    svx_stream stream(ctx);
    bool healthy = cudaPeekAtLastError() == cudaSuccess;
    void *memory = nullptr;
    cudaError_t error = where == SVX_MEMORY_BACKEND
                            ? cudaMallocFromPoolAsync(&memory, bytes, ctx->cuda->pool, stream)
                            : svx_buffer_take(ctx->cuda, where, bytes, &memory);
    if (error == cudaSuccess) return memory;
    if (healthy) cudaGetLastError(); /* the caller reports this one */
    return nullptr;
}

void release(svx_context *ctx, svx_memory where, void *memory)
{
    svx_stream stream(ctx);
    if (where == SVX_MEMORY_BACKEND) {
        cudaFreeAsync(memory, stream);
    } else {
        cudaStreamSynchronize(stream);
        svx_buffer_give_back(ctx->cuda, where, memory);
    }
}

void copy(svx_context *ctx, void *to, const void *from, size_t bytes)
{
    cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, svx_stream(ctx));
}

void fill(svx_context *ctx, void *to, int byte, size_t bytes)
{
    cudaMemsetAsync(to, byte, bytes, svx_stream(ctx));
}

svx_status synchronize(svx_context *ctx)
{
    svx_stream stream(ctx);
    cudaStreamSynchronize(stream);
    /* Only peeked at, so that a caller with no way to report it does not lose it. */
    cudaError_t error = cudaPeekAtLastError();
    if (error == cudaSuccess) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_DEVICE, "the GPU of rank %d failed: %s", ctx->rank,
                    cudaGetErrorString(error));
}

void swap_streams(svx_context *ctx, bool waits)
{
    svx_stream stream(ctx);
    svx_cuda *cuda = ctx->cuda;
    if (waits) {
        cudaEventRecord(cuda->handover, stream);
        cudaStreamWaitEvent(cuda->other_stream, cuda->handover);
    }
    cudaStream_t current = stream;
    ctx->stream = cuda->other_stream;
    cuda->other_stream = current;
}

void close_device(svx_context *ctx)
{
    svx_cuda *cuda = ctx->cuda;
    void *before = enter(ctx);
    if (auto stream = static_cast<cudaStream_t>(ctx->stream)) {
        cudaStreamSynchronize(stream);
        cudaStreamDestroy(stream);
    }
    if (cuda->other_stream) cudaStreamDestroy(cuda->other_stream);
    if (cuda->handover) cudaEventDestroy(cuda->handover);
    svx_buffers_free(cuda);
    if (cuda->sum_space) cudaFree(cuda->sum_space);
    if (cuda->scan_space) cudaFree(cuda->scan_space);
    if (cuda->mailbox) cudaFreeHost(cuda->mailbox);
    if (cuda->pool) cudaMemPoolDestroy(cuda->pool);
    /* A program that was on another GPU gets it back, unless it has moved on by itself. */
    bool gives_back =
        before == cuda->own && cuda->displaced && pthread_equal(cuda->opener, pthread_self());
    leave(ctx, gives_back ? cuda->displaced : before);
    free(cuda);
    ctx->cuda = nullptr;
    ctx->stream = nullptr;
}

/* Freed memory stays in the pool, so only the first use of each byte waits for the driver. */
void create_pool(int device, cudaMemPool_t *pool)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    uint64_t keep_all = UINT64_MAX;
    if (cudaMemPoolCreate(pool, &properties) == cudaSuccess)
        cudaMemPoolSetAttribute(*pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
}

uint64_t key_of(const cudaDeviceProp &properties)
{
    uint64_t halves[2];
    memcpy(halves, &properties.uuid, sizeof halves);
    return halves[0] ^ svx_hash_mix(halves[1]);
}

/* Fetched rather than linked, so that the library also loads where there is no driver. */
template <class Function>
bool find_in_driver(const char *name, Function *function)
{
    void *address = nullptr;
#if CUDART_VERSION >= 12050
    cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault);
#else
    cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#endif
    *function = reinterpret_cast<Function>(address);
    return address;
}

/* The first call in a process makes the driver's context on that GPU, and loads the kernels. */
cudaError_t take_device(int device)
{
    cudaFuncAttributes attributes;
    if (cudaSetDevice(device) == cudaSuccess)
        cudaFuncGetAttributes(&attributes, probe); /* built for this GPU? */
    return cudaGetLastError();
}

cudaError_t start(svx_context *ctx, int device, cudaDeviceProp *properties)
{
    svx_cuda *cuda = ctx->cuda;
    cuda->opener = pthread_self();
    cuda->get_current(&cuda->displaced);
    cudaError_t error = take_device(device);
    cuda->get_current(&cuda->own);
    if (error != cudaSuccess) return error;
    if (cudaGetDeviceProperties(properties, device) != cudaSuccess) return cudaGetLastError();

    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    ctx->stream = stream;
    int least = 0, most = 0; /* packing must overtake the kernel that hides it */
    cudaDeviceGetStreamPriorityRange(&least, &most);
    cudaStreamCreateWithPriority(&cuda->other_stream, cudaStreamNonBlocking, most);
    cudaEventCreateWithFlags(&cuda->handover, cudaEventDisableTiming);
    create_pool(device, &cuda->pool);
    if (cudaMalloc(&cuda->sum_space, sizeof(svx_sum_space)) == cudaSuccess)
        cudaMemsetAsync(cuda->sum_space, 0, sizeof(svx_sum_space), stream);
    if (cudaMalloc(&cuda->scan_space, sizeof(svx_scan_space)) == cudaSuccess)
        cudaMemsetAsync(cuda->scan_space, 0, sizeof(svx_scan_space), stream);
    cudaMallocHost(&cuda->mailbox, sizeof *cuda->mailbox);
    /* Code for an older GPU does not wait, and older releases of CUDA cannot record such launches.
     */
    cudaFuncAttributes built = {};
    cudaFuncGetAttributes(&built, probe);
    int driver = 0;
    cudaDriverGetVersion(&driver);
    cuda->launches_early = built.ptxVersion >= 90 && CUDART_VERSION >= 12030 && driver >= 12030;
    cuda->key = key_of(*properties);
    cuda->multiprocessors = properties->multiProcessorCount;
    return cudaGetLastError();
}

} // namespace

const char *svx_device_list_cuda(svx_gpu_list *list)
{
    int driver = 0, devices = 0;
    list->count = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) return "no NVIDIA driver is installed";
    cudaGetLastError(); /* an earlier context's */
    cudaError_t error = cudaGetDeviceCount(&devices);
    while (error == cudaSuccess && list->count < devices && list->count < SVX_MOST_GPUS) {
        cudaDeviceProp properties = {};
        error = cudaGetDeviceProperties(&properties, list->count);
        list->keys[list->count++] = key_of(properties);
    }
    cudaGetLastError();
    if (error == cudaSuccess && devices == 0) error = cudaErrorNoDevice;
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

void svx_device_wake_cuda(int gpu)
{
    take_device(gpu);
}

svx_status svx_device_open_cuda(svx_context *ctx, int gpu)
{
    static const svx_device_ops ops = {allocate,
                                       release,
                                       copy,
                                       fill,
                                       synchronize,
                                       swap_streams,
                                       svx_cuda_repeat,
                                       svx_cuda_on_host,
                                       svx_cuda_forget,
                                       close_device,
                                       enter,
                                       leave};
    svx_cuda cuda = {};
    if (!find_in_driver("cuCtxGetCurrent", &cuda.get_current) ||
        !find_in_driver("cuCtxSetCurrent", &cuda.set_current))
        return svx_fail(ctx, SVX_ERR_DEVICE, "rank %d has no usable GPU: its driver is too old",
                        ctx->rank);
    ctx->cuda = static_cast<svx_cuda *>(calloc(1, sizeof cuda));
    if (!ctx->cuda) return svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory");
    *ctx->cuda = cuda;
    cudaDeviceProp properties;
    cudaError_t error = start(ctx, gpu, &properties);
    if (error != cudaSuccess) {
        close_device(ctx);
        return svx_fail(ctx, SVX_ERR_DEVICE, "rank %d has no usable GPU: %s", ctx->rank,
                        cudaGetErrorString(error));
    }
    ctx->backend = SVX_BACKEND_CUDA;
    ctx->device = &ops;
    ctx->gpu = gpu;
    snprintf(ctx->device_name, sizeof ctx->device_name, "%s", properties.name);
    return SVX_OK;
}
