/* A thread block works out once where its tile of new rows comes from, and then streams every
 * column into it. No stored key is compared with anything, and every store is aligned and whole. */
#include "kernels/backend/launch/emit_cuda.cuh"
#include "kernels/containers/sparse/plan_shared.h"

namespace
{

constexpr unsigned THREADS = SVX_BLOCK_THREADS, IN_FLIGHT = 4, TILE = THREADS * IN_FLIGHT;

/* Apart from the move, whose thread blocks would otherwise each start with a long wait. */
__global__ void find_tile_bounds(svx_flush_plan plan, size_t tiles, uint32_t *bounds)
{
    size_t tile = svx_thread_number();
    if (tile <= tiles) bounds[tile] = svx_plan_changes_before(&plan, 0, plan.changes, tile * TILE);
}

/* `from` and `to` point at the tile's first row. */
template <class Word>
__device__ void move_column(const int32_t *growth, unsigned rows, unsigned bytes, const void *from,
                            void *to)
{
    unsigned width = bytes / sizeof(Word), words = rows * width;
    for (unsigned first = threadIdx.x; first < words; first += TILE) {
        Word held[IN_FLIGHT];
#pragma unroll
        for (unsigned k = 0, word = first; k < IN_FLIGHT; k++, word += THREADS)
            if (word < words) {
                int64_t back = int64_t{growth[width == 1 ? word : word / width]} * width;
                held[k] = static_cast<const Word *>(from)[word - back];
            }
#pragma unroll
        for (unsigned k = 0, word = first; k < IN_FLIGHT; k++, word += THREADS)
            if (word < words) static_cast<Word *>(to)[word] = held[k];
    }
}

__global__ void __launch_bounds__(THREADS)
    move_tiles(const __grid_constant__ svx_move move, const uint32_t *bounds)
{
    __shared__ int32_t growth[TILE];
    size_t begin = size_t{blockIdx.x} * TILE;
    uint32_t first = bounds[blockIdx.x], last = bounds[blockIdx.x + 1];
#pragma unroll
    for (unsigned k = 0, row = threadIdx.x; k < IN_FLIGHT; k++, row += THREADS)
        growth[row] = svx_plan_growth(
            &move.plan, svx_plan_changes_before(&move.plan, first, last, begin + row));
    __syncthreads();

    unsigned rows = svx_min_size(TILE, move.rows - begin);
    for (unsigned column = 0; column < move.columns; column++) {
        unsigned bytes = move.to.bytes[column];
        const void *from = svx_sparse_cell(&move.from, column, begin);
        void *to = svx_sparse_cell(&move.to, column, begin);
        if (bytes % sizeof(uint64_t) == 0)
            move_column<uint64_t>(growth, rows, bytes, from, to);
        else if (bytes % sizeof(uint32_t) == 0)
            move_column<uint32_t>(growth, rows, bytes, from, to);
        else
            move_column<uint8_t>(growth, rows, bytes, from, to);
    }
}

} // namespace

svx_status svx_move_stored_cuda(svx_context *ctx, const svx_move *move)
{
    SVX_SCRATCH(scratch, ctx);
    size_t tiles = svx_divide_up(move->rows, TILE);
    uint32_t *bounds = SVX_NEW(&scratch, uint32_t, tiles + 1);
    SVX_TRY(scratch.status);
    svx_stream stream(ctx);
    find_tile_bounds<<<svx_blocks_for(tiles + 1), THREADS, 0, stream>>>(move->plan, tiles, bounds);
    move_tiles<<<tiles, THREADS, 0, stream>>>(*move, bounds);
    return SVX_OK;
}
