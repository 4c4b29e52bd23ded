#include "kernels/device/device.h"
#include "kernels/device/device_cuda.cuh"

#include <cstdio>
#include <cstdlib>

namespace
{

__global__ void probe() {}

void *allocate(svx_context *ctx, svx_memory where, size_t bytes)
{
    bool healthy = cudaPeekAtLastError() == cudaSuccess;
    void *memory = nullptr;
    cudaError_t error =
        where == SVX_MEMORY_PINNED
            ? cudaMallocHost(&memory, bytes)
            : cudaMallocFromPoolAsync(&memory, bytes, ctx->cuda->pool, svx_stream(ctx));
    if (error == cudaSuccess) return memory;
    if (healthy) cudaGetLastError(); /* the caller reports this one */
    return nullptr;
}

void release(svx_context *ctx, svx_memory where, void *memory)
{
    if (where == SVX_MEMORY_PINNED) {
        cudaStreamSynchronize(svx_stream(ctx));
        cudaFreeHost(memory);
    } else {
        cudaFreeAsync(memory, svx_stream(ctx));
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
    cudaStreamSynchronize(svx_stream(ctx));
    /* Only peeked at, so that a caller with no way to report it does not lose it. */
    cudaError_t error = cudaPeekAtLastError();
    if (error == cudaSuccess) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_DEVICE, "the GPU of rank %d failed: %s", ctx->rank,
                    cudaGetErrorString(error));
}

void repeat(svx_context *ctx, void (*work)(void *), void *argument, void **recording)
{
    if (ctx->timers) return work(argument); /* they synchronise, which a recording cannot */
    if (!*recording) {
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t executable = nullptr;
        cudaStreamBeginCapture(svx_stream(ctx), cudaStreamCaptureModeThreadLocal);
        work(argument);
        if (cudaStreamEndCapture(svx_stream(ctx), &graph) != cudaSuccess) return;
        cudaError_t error = cudaGraphInstantiateWithFlags(&executable, graph, 0);
        cudaGraphDestroy(graph);
        if (error != cudaSuccess) return;
        *recording = executable;
    }
    cudaGraphLaunch(static_cast<cudaGraphExec_t>(*recording), svx_stream(ctx));
}

void forget(svx_context *, void *recording)
{
    if (recording) cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(recording));
}

void close_device(svx_context *ctx)
{
    if (ctx->stream) {
        cudaStreamSynchronize(svx_stream(ctx));
        cudaStreamDestroy(svx_stream(ctx));
    }
    if (ctx->cuda->sum_space) cudaFree(ctx->cuda->sum_space);
    if (ctx->cuda->scan_space) cudaFree(ctx->cuda->scan_space);
    if (ctx->cuda->mailbox) cudaFreeHost(ctx->cuda->mailbox);
    if (ctx->cuda->pool) cudaMemPoolDestroy(ctx->cuda->pool);
    free(ctx->cuda);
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

/* The first call in a process starts the driver, makes the card's context and loads the kernels. */
cudaError_t take_device(int place, int *device)
{
    cudaGetLastError(); /* an earlier context's */
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess) return cudaGetLastError();
    if (devices == 0) return cudaErrorNoDevice;
    *device = place % devices;
    cudaFuncAttributes attributes;
    if (cudaSetDevice(*device) == cudaSuccess)
        cudaFuncGetAttributes(&attributes, probe); /* built for this card? */
    return cudaGetLastError();
}

cudaError_t start(svx_context *ctx, int place, cudaDeviceProp *properties)
{
    int device = 0;
    cudaError_t error = take_device(place, &device);
    if (error != cudaSuccess) return error;
    if (cudaGetDeviceProperties(properties, device) != cudaSuccess) return cudaGetLastError();

    svx_cuda *cuda = ctx->cuda;
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    ctx->stream = stream;
    create_pool(device, &cuda->pool);
    if (cudaMalloc(&cuda->sum_space, sizeof(svx_sum_space)) == cudaSuccess)
        cudaMemsetAsync(cuda->sum_space, 0, sizeof(svx_sum_space), stream);
    if (cudaMalloc(&cuda->scan_space, sizeof(svx_scan_space)) == cudaSuccess)
        cudaMemsetAsync(cuda->scan_space, 0, sizeof(svx_scan_space), stream);
    cudaMallocHost(&cuda->mailbox, sizeof *cuda->mailbox);
    cuda->multiprocessors = properties->multiProcessorCount;
    return cudaGetLastError();
}

} // namespace

void svx_device_wake_cuda(int place)
{
    int device = 0;
    take_device(place, &device);
}

svx_status svx_device_open_cuda(svx_context *ctx, int place)
{
    static const svx_device_ops ops = {allocate,    release, copy,   fill,
                                       synchronize, repeat,  forget, close_device};
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        return svx_fail(ctx, SVX_ERR_DEVICE, "rank %d has no GPU: no NVIDIA driver is installed",
                        ctx->rank);

    ctx->cuda = static_cast<svx_cuda *>(calloc(1, sizeof(svx_cuda)));
    if (!ctx->cuda) return svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory");
    cudaDeviceProp properties;
    cudaError_t error = start(ctx, place, &properties);
    if (error != cudaSuccess) {
        close_device(ctx);
        return svx_fail(ctx, SVX_ERR_DEVICE, "rank %d has no usable GPU: %s", ctx->rank,
                        cudaGetErrorString(error));
    }
    ctx->backend = SVX_BACKEND_CUDA;
    ctx->device = &ops;
    snprintf(ctx->device_name, sizeof ctx->device_name, "%s", properties.name);
    return SVX_OK;
}
