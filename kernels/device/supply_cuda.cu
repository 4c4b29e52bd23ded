#include "kernels/device/device_cuda.cuh"
#include "kernels/device/supply.h"

/* Not its number: each rank may see only its own card, as number 0. */
static uint64_t key_of_card()
{
    int device = 0;
    cudaDeviceProp card = {};
    if (cudaGetDevice(&device) == cudaSuccess) cudaGetDeviceProperties(&card, device);
    uint64_t key = 0;
    for (char byte : card.uuid.bytes) key = 31 * key + static_cast<unsigned char>(byte);
    return key;
}

void svx_find_supplies_cuda(const svx_context *ctx, svx_supply supplies[SVX_SUPPLIES])
{
    size_t free = 0, total = 0;
    uint64_t reserved = 0;
    if (cudaMemGetInfo(&free, &total) != cudaSuccess) return; /* the fault stays on record */
    cudaMemPoolGetAttribute(ctx->cuda->pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    supplies->key = ctx->ranks > 1 ? key_of_card() : 0;
    supplies->free = static_cast<double>(free);
    supplies->reserved = static_cast<double>(reserved);
}
