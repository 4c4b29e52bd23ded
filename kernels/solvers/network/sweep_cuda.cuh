/* The CUDA kernel behind sweep.h. Each thread block stages one chunk's slots in shared memory. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_SWEEP_CUDA_CUH
#define SVX_KERNELS_SOLVERS_NETWORK_SWEEP_CUDA_CUH

#include "kernels/backend/launch/emit_cuda.cuh"
#include "kernels/solvers/network/network_shared.h"

enum { SVX_SWEEP_THREADS = 128, SVX_SWEEP_DEPTH = SVX_CHUNK_ROWS / SVX_SWEEP_THREADS };
static_assert(SVX_MAX_SLOTS * (sizeof(double) + 1) < 48 << 10, "any GPU can stage any chunk");

template <svx_form form, auto input, class Args>
__device__ __forceinline__ void svx_stage(const Args &a, svx_chunk chunk, double *values,
                                          uint8_t *columns)
{
    constexpr bool tabulated = form == SVX_TABULATED;
    if (threadIdx.x < SVX_SLOT_WINDOW) {
        values[threadIdx.x] =
            svx_wall_value(form == SVX_UNIFORM || form == SVX_GAINED, threadIdx.x, a.dirichlet);
        if (tabulated) columns[threadIdx.x] = svx_wall_column(threadIdx.x);
    }
    /* In batches that cover a typical chunk, so that all its loads are in flight together. */
    constexpr int batch = 8;
    const uint32_t end = SVX_SLOT_WINDOW + chunk.window_size + chunk.rim_size;
    for (uint32_t first = SVX_SLOT_WINDOW + threadIdx.x; first < end;
         first += batch * SVX_SWEEP_THREADS) {
        uint32_t source[batch];
#pragma unroll
        for (int k = 0; k < batch; k++)
            source[k] =
                svx_source_in(a.colour.gather, chunk, min(first + k * SVX_SWEEP_THREADS, end - 1));
        double value[batch];
        uint8_t column[batch];
#pragma unroll
        for (int k = 0; k < batch; k++) {
            value[k] = input(a, source[k]);
            column[k] = tabulated ? svx_column_of(a.colour, source[k]) : 0;
        }
#pragma unroll
        for (int k = 0; k < batch; k++) {
            uint32_t slot = first + k * SVX_SWEEP_THREADS;
            if (slot < end) values[slot] = value[k];
            if (slot < end && tabulated) columns[slot] = column[k];
        }
    }
}

template <svx_form form, svx_type type, int terms, auto input, auto body, class Args>
__global__ void __launch_bounds__(SVX_SWEEP_THREADS) svx_sweep_kernel(Args a, svx_tile_list chunks)
{
    extern __shared__ double values[];
    a.type = type;
    const svx_gather_table gather = a.colour.gather;
    uint8_t *columns = reinterpret_cast<uint8_t *>(values + gather.most_slots);
    const size_t chunk = svx_listed_tile(chunks, blockIdx.x),
                 first = chunk * SVX_CHUNK_ROWS + threadIdx.x;

    svx_slots slots[SVX_SWEEP_DEPTH];
#pragma unroll
    for (int k = 0; k < SVX_SWEEP_DEPTH; k++)
        slots[k] =
            svx_slots_of(gather, svx_min_size(first + k * SVX_SWEEP_THREADS, gather.rows - 1));
    svx_stage<form, input>(a, gather.chunks[chunk], values, columns);
    __syncthreads();

    svx_sums sums = {};
#pragma unroll
    for (int k = 0; k < SVX_SWEEP_DEPTH; k++) {
        size_t row = first + k * SVX_SWEEP_THREADS;
        if (row >= gather.rows) break;
        svx_star star = form == SVX_UNIFORM || form == SVX_GAINED
                            ? svx_uniform_star(slots[k], values, svx_uniform_sum(slots[k], values))
                            : svx_star_of(a.colour, form, row, slots[k], values, columns);
        if (form == SVX_GAINED) star = svx_with_gains(star, a.colour, row);
        svx_add_terms(sums, body(a, row, star));
    }

    if constexpr (terms > 0) sums.of[0] = svx_block_sum<SVX_SWEEP_THREADS, 0>(sums.of[0]);
    if constexpr (terms > 1) sums.of[1] = svx_block_sum<SVX_SWEEP_THREADS, 1>(sums.of[1]);
    for (int k = 0; threadIdx.x == 0 && k < terms; k++) a.partial[chunk].of[k] = sums.of[k];
}

template <svx_form form, int terms, auto input, auto body, class Args>
void svx_launch_sweep(svx_context *ctx, const Args &a)
{
    const svx_tile_list chunks = svx_chunks_of(a.colour.gather, a.part);
    const auto blocks = static_cast<unsigned>(chunks.count);
    const size_t shared = a.colour.gather.most_slots * (sizeof(double) + (form == SVX_TABULATED));
    auto kernel = svx_sweep_kernel<form, SVX_F64, terms, input, body, Args>;
    if constexpr (form != SVX_STORED)
        if (a.type == SVX_F32) kernel = svx_sweep_kernel<form, SVX_F32, terms, input, body, Args>;
    if (blocks > 0) kernel<<<blocks, SVX_SWEEP_THREADS, shared, svx_stream(ctx)>>>(a, chunks);
}

template <int terms, auto input, auto body, class Args>
void svx_launch_any_sweep(svx_context *ctx, const Args &a)
{
    const svx_form form = a.colour.form;
    if (form == SVX_UNIFORM) svx_launch_sweep<SVX_UNIFORM, terms, input, body>(ctx, a);
    if (form == SVX_GAINED) svx_launch_sweep<SVX_GAINED, terms, input, body>(ctx, a);
    if (form == SVX_TABULATED) svx_launch_sweep<SVX_TABULATED, terms, input, body>(ctx, a);
    if (form == SVX_STORED) svx_launch_sweep<SVX_STORED, terms, input, body>(ctx, a);
}

#define SVX_EMIT_SWEEP(name, terms)                                                                \
    void svx_##name##_cuda(svx_context *ctx, svx_##name##_args a)                                  \
    {                                                                                              \
        svx_launch_any_sweep<terms, svx_##name##_input, svx_##name##_item>(ctx, a);                \
    }

#endif
