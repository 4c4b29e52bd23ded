#include "kernels/backend/device/device_cuda.cuh"
#include "kernels/backend/device/supply.h"

void svx_find_supplies_cuda(const svx_context *ctx, svx_supply supplies[SVX_SUPPLIES])
{
    svx_stream on_gpu(ctx);
    size_t free = 0, total = 0;
    uint64_t reserved = 0;
    if (cudaMemGetInfo(&free, &total) != cudaSuccess) return; /* the fault stays on record */
    cudaMemPoolGetAttribute(ctx->cuda->pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    supplies->key = ctx->cuda->key;
    supplies->free = static_cast<double>(free);
    supplies->reserved = static_cast<double>(reserved);
}
