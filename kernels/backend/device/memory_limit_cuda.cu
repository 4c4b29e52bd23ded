#include "kernels/backend/device/device_cuda.cuh"
#include "kernels/backend/device/memory_limit.h"

void svx_find_memory_limits_cuda(const svx_context *ctx, svx_memory_limit limits[SVX_MEMORY_LIMITS])
{
    svx_stream on_gpu(ctx);
    size_t free = 0, total = 0;
    uint64_t reserved = 0;
    if (cudaMemGetInfo(&free, &total) != cudaSuccess) return; /* the fault stays on record */
    cudaMemPoolGetAttribute(ctx->cuda->pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    limits->key = ctx->cuda->key;
    limits->free = static_cast<double>(free);
    limits->reserved = static_cast<double>(reserved);
}
