/* A warp takes a block, half a word at a time, so that neighbouring lanes move neighbouring values.
 */
#include "kernels/grid/field/carry.h"

#include "kernels/backend/launch/emit_cuda.cuh"

namespace
{

constexpr int HALVES = 2 * SVX_BLOCK_WORDS;

struct half_word {
    uint32_t mask, offset;

    __device__ half_word(svx_numbering_view voxels, size_t block, int half)
    {
        size_t word = block * SVX_BLOCK_WORDS + half / 2;
        mask = static_cast<uint32_t>(voxels.masks[word] >> half % 2 * SVX_WARP);
        offset = svx_number_of(voxels, word, half % 2 * SVX_WARP);
    }

    /* The number of this lane's voxel in the half that lane `holder` has, or else `absent`. */
    __device__ uint32_t number(int holder, int lane, uint32_t absent) const
    {
        uint32_t bits = __shfl_sync(SVX_ALL_LANES, mask, holder);
        uint32_t first = __shfl_sync(SVX_ALL_LANES, offset, holder);
        return bits >> lane & 1 ? first + __popc(bits & ((1u << lane) - 1)) : absent;
    }
};

template <class T>
__global__ void carry_blocks(svx_carry carry, const T *__restrict__ from, T *__restrict__ to)
{
    size_t block = svx_thread_number() / SVX_WARP;
    int lane = threadIdx.x % SVX_WARP;
    if (block >= carry.blocks) return;
    half_word newer(carry.newer, block, lane % HALVES);
    half_word older(carry.older, carry.sources[block], lane % HALVES);

    T values[HALVES]; /* all loads are under way before the first store waits for one */
#pragma unroll
    for (int half = 0; half < HALVES; half++)
        values[half] = from[older.number(half, lane, carry.background)];
#pragma unroll
    for (int half = 0; half < HALVES; half++) {
        uint32_t at = newer.number(half, lane, SVX_NONE);
        if (at != SVX_NONE) to[at] = values[half];
    }
}

template <class T>
void launch(svx_context *ctx, const svx_carry &carry, const void *from, void *to)
{
    carry_blocks<<<svx_blocks_for(carry.blocks * SVX_WARP), SVX_BLOCK_THREADS, 0,
                   svx_stream(ctx)>>>(carry, static_cast<const T *>(from), static_cast<T *>(to));
}

} // namespace

void svx_carry_values_cuda(svx_context *ctx, const svx_carry *carry, size_t bytes, const void *from,
                           void *to)
{
    if (carry->blocks == 0) return;
    if (bytes == 8) launch<uint64_t>(ctx, *carry, from, to);
    if (bytes == 4) launch<uint32_t>(ctx, *carry, from, to);
    if (bytes == 1) launch<uint8_t>(ctx, *carry, from, to);
}
