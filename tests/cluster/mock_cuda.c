// NOLINTBEGIN: the names and signatures are CUDA's
#include "cluster/mock_cuda.h"

#include <stdlib.h>
#include <string.h>

#include <cuda_runtime_api.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

mock_process mock;
__thread int mock_current = MOCK_NO_GPU;

/* A GPU's context and its streams all have its address here. */
static char gpus[MOCK_GPUS];

static int gpu_of(const void *handle)
{
    return handle ? (int)((const char *)handle - gpus) : MOCK_NO_GPU;
}

static cudaError_t use(const void *stream)
{
    mock.misplaced_calls += gpu_of(stream) != mock_current;
    return cudaSuccess;
}

/* Like the runtime, this settles on device 0 if the thread has none. */
static void *current_gpu(void)
{
    if (mock_current == MOCK_NO_GPU) cudaSetDevice(0);
    return &gpus[mock_current];
}

static int get_current(void **context)
{
    *context = mock_current == MOCK_NO_GPU ? NULL : current_gpu();
    return 0;
}

static int set_current(void *context)
{
    mock_current = gpu_of(context);
    return 0;
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *result)
#else
cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *result)
#endif
{
    if (strcmp(name, "cuCtxGetCurrent") == 0) *function = __extension__(void *) get_current;
    if (strcmp(name, "cuCtxSetCurrent") == 0) *function = __extension__(void *) set_current;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = mock.devices;
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    memset(properties, 0, sizeof *properties);
    properties->uuid.bytes[15] = (char)mock.visible[device];
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (device < 0 || device >= mock.devices) abort();
    mock_current = mock.visible[device];
    mock.touched |= 1U << mock_current;
    return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    *stream = current_gpu();
    return cudaSuccess;
}

/* GPU g has g + 1 bytes. */
cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    *free = *total = (size_t)gpu_of(current_gpu()) + 1;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    current_gpu();
    *memory = malloc(bytes);
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    current_gpu();
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream)
{
    use(stream);
    return cudaMalloc(memory, bytes);
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream)
{
    use(stream);
    return cudaFree(memory);
}

/* What <<< >>> turns into. The second comes just before the launch, which its failure prevents. */
static void *launch_stream;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream)
{
    launch_stream = stream;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void *stream)
{
    mock.launches++;
    use(launch_stream);
    return cudaErrorUnknown;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel,
                                void **arguments)
{
    mock.launches++;
    return use(config->stream);
}

#define MOCK(call, result)                                                                         \
    cudaError_t call                                                                               \
    {                                                                                              \
        return result;                                                                             \
    }

// clang-format off
MOCK(cudaMallocHost(void **memory, size_t bytes), cudaMalloc(memory, bytes))
MOCK(cudaHostAlloc(void **memory, size_t bytes, unsigned flags), cudaMalloc(memory, bytes))
MOCK(cudaFreeHost(void *memory), cudaFree(memory))
MOCK(cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                     cudaStream_t stream), use(stream))
MOCK(cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t stream), use(stream))
MOCK(cudaStreamSynchronize(cudaStream_t stream), use(stream))
MOCK(cudaStreamDestroy(cudaStream_t stream), use(stream))
MOCK(cudaDeviceGetStreamPriorityRange(int *least, int *most), cudaSuccess)
MOCK(cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority), cudaStreamCreate(stream))
MOCK(cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags), cudaSuccess)
MOCK(cudaFuncGetAttributes(struct cudaFuncAttributes *out, const void *kernel), cudaSuccess)
MOCK(cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *kind), cudaSuccess)
MOCK(cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr key, void *in), cudaSuccess)
MOCK(cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr key, void *out), cudaSuccess)
MOCK(cudaGetLastError(void), cudaSuccess)
MOCK(cudaPeekAtLastError(void), cudaSuccess)
// NOLINTEND
