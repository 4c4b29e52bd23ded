#include <cub/device/device_radix_sort.cuh>

#include "kernels/backend/launch/emit_cuda.cuh"
#include "kernels/containers/sort/sort.h"

namespace
{

constexpr size_t KEYS_PER_THREAD = 16;

__global__ void find_varying_bits(size_t n, const uint64_t *keys, unsigned long long *out)
{
    unsigned long long bits = 0;
#pragma unroll 8
    for (size_t i = svx_thread_number(); i < n; i += gridDim.x * SVX_BLOCK_THREADS)
        bits |= keys[i] ^ keys[0];
    for (int step = SVX_WARP / 2; step > 0; step /= 2)
        bits |= __shfl_down_sync(SVX_ALL_LANES, bits, step);
    if (threadIdx.x % SVX_WARP == 0) atomicOr(out, bits);
}

svx_status varying_bits(svx_context *ctx, size_t n, const uint64_t *keys, uint64_t *out)
{
    SVX_SCRATCH(scratch, ctx);
    auto *bits = SVX_NEW_ZEROS(&scratch, unsigned long long, 1);
    SVX_TRY(scratch.status);
    unsigned blocks = svx_sum_blocks_for(svx_divide_up(n, KEYS_PER_THREAD));
    find_varying_bits<<<blocks, SVX_BLOCK_THREADS, 0, svx_stream(ctx)>>>(n, keys, bits);
    return svx_copy(ctx, out, bits, sizeof *bits);
}

} // namespace

svx_status svx_sort_pairs_cuda(svx_arena *arena, size_t n, svx_pairs *pairs)
{
    uint64_t bits = 0;
    SVX_TRY(varying_bits(arena->ctx, n, pairs->keys, &bits));
    if (bits == 0) return SVX_OK;

    svx_pairs spare = svx_pairs_take(arena, n);
    cub::DoubleBuffer<uint64_t> keys(pairs->keys, spare.keys);
    cub::DoubleBuffer<uint32_t> items(pairs->items, spare.items);
    size_t bytes = 0;
    auto sort = [&](void *space) {
        cub::DeviceRadixSort::SortPairs(space, bytes, keys, items, static_cast<uint32_t>(n),
                                        svx_lowest_bit(bits), 64 - __builtin_clzll(bits),
                                        svx_stream(arena->ctx));
    };
    sort(nullptr);
    char *space = SVX_NEW(arena, char, bytes);
    SVX_TRY(arena->status);
    sort(space);

    *pairs = {keys.Current(), items.Current()};
    svx_pairs_drop(arena, {keys.Alternate(), items.Alternate()});
    svx_arena_drop(arena, space);
    return SVX_OK;
}
