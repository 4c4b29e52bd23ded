/* The CUDA kernel behind sweep.h. Each thread block stages one chunk's slots in shared memory. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_SWEEP_CUDA_CUH
#define SVX_KERNELS_SOLVERS_NETWORK_SWEEP_CUDA_CUH

#include <type_traits>

#include "kernels/backend/launch/emit_cuda.cuh"
#include "kernels/solvers/network/star_shared.h"

enum { SVX_SWEEP_THREADS = 128, SVX_SWEEP_DEPTH = SVX_CHUNK_ROWS / SVX_SWEEP_THREADS };
static_assert(SVX_MAX_SLOTS * (sizeof(double) + 1) < 48 << 10, "any GPU can stage any chunk");

template <svx_type type>
using svx_real = std::conditional_t<type == SVX_F32, float, double>;

template <svx_form form, class Real, class Args>
__device__ __forceinline__ void svx_stage(const Args &a, svx_chunk chunk, Real *values,
                                          uint8_t *columns)
{
    constexpr bool tabulated = form == SVX_TABULATED;
    if (threadIdx.x < SVX_SLOT_WINDOW) {
        values[threadIdx.x] = svx_wall_value(svx_is_uniform(form), threadIdx.x, a.dirichlet);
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
        Real value[batch];
        uint8_t column[batch];
#pragma unroll
        for (int k = 0; k < batch; k++) {
            value[k] = static_cast<const Real *>(a.input)[source[k]];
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

/* All that a thread reads of its rows is under way before the barrier. After it, each row's loads
 * would wait for the previous row's stores. */
template <class Sweep, svx_form form, svx_type type, class Args>
__global__ void __launch_bounds__(SVX_SWEEP_THREADS) svx_sweep_kernel(Args a, svx_tile_list chunks)
{
    svx_admit_next_kernel();
    a.type = type;
    constexpr svx_type input_type = SVX_SWEEP_TYPE(Sweep::input, type);
    using Own = svx_real<SVX_SWEEP_TYPE(Sweep::own, type)>;
    extern __shared__ double shared[];
    const svx_gather_table gather = a.colour.gather;
    auto *values = reinterpret_cast<svx_real<input_type> *>(shared);
    auto *columns = reinterpret_cast<uint8_t *>(values + gather.most_slots);
    const size_t number = svx_listed_tile(chunks, blockIdx.x),
                 first = number * SVX_CHUNK_ROWS + threadIdx.x;
    const svx_chunk chunk = gather.chunks[number];

    size_t numbers[SVX_SWEEP_DEPTH];
    svx_slots slots[SVX_SWEEP_DEPTH];
#pragma unroll
    for (int k = 0; k < SVX_SWEEP_DEPTH; k++) {
        numbers[k] = svx_min_size(first + k * SVX_SWEEP_THREADS, gather.rows - 1);
        slots[k] = svx_slots_of(gather, numbers[k]);
    }
    svx_await_earlier_kernels(); /* the table never changes */
    svx_row rows[SVX_SWEEP_DEPTH];
    Own own[SVX_SWEEP_DEPTH], rhs[SVX_SWEEP_DEPTH];
#pragma unroll
    for (int k = 0; k < SVX_SWEEP_DEPTH; k++) {
        rows[k] = svx_row_of(a.colour, form, numbers[k], slots[k]);
        own[k] = a.own ? static_cast<const Own *>(a.own)[numbers[k]] : 0;
        rhs[k] = a.rhs ? static_cast<const Own *>(a.rhs)[numbers[k]] : 0;
    }
    svx_stage<form>(a, chunk, values, columns);
#pragma unroll
    for (int k = 0; k < SVX_SWEEP_DEPTH; k++) /* into the registers that staging has left */
        rows[k] = svx_load_gains(a.colour, form, rows[k]);
    __syncthreads();

    const svx_staged staged = {input_type, values, columns};
    svx_sums sums = {};
#pragma unroll
    for (int k = 0; k < SVX_SWEEP_DEPTH; k++) {
        svx_row row = rows[k];
        row.number = first + k * SVX_SWEEP_THREADS;
        if (row.number >= gather.rows) break;
        svx_star star = svx_is_uniform(form) ? svx_uniform_star(a.colour, form, row, staged,
                                                                svx_uniform_sum(row.slots, staged))
                                             : svx_weighted_star(a.colour, form, row, staged);
        star.own = own[k];
        star.rhs = rhs[k];
        svx_reduce_terms(sums, Sweep::item(a, row.number, star));
    }

    if constexpr (Sweep::terms > 0) sums.of[0] = svx_reduce_block<SVX_SWEEP_THREADS, 0>(sums.of[0]);
    if constexpr (Sweep::terms > 1) sums.of[1] = svx_reduce_block<SVX_SWEEP_THREADS, 1>(sums.of[1]);
    for (int k = 0; threadIdx.x == 0 && k < Sweep::terms; k++) a.partial[number].of[k] = sums.of[k];
}

template <class Sweep, svx_form form, class Args>
void svx_launch_sweep(svx_context *ctx, const Args &a)
{
    const svx_tile_list chunks = svx_chunks_of(a.colour.gather, a.part);
    auto kernel = svx_sweep_kernel<Sweep, form, SVX_F64, Args>;
    if constexpr (form != SVX_STORED)
        if (a.type == SVX_F32) kernel = svx_sweep_kernel<Sweep, form, SVX_F32, Args>;
    const size_t slot =
        svx_type_bytes(SVX_SWEEP_TYPE(Sweep::input, a.type)) + (form == SVX_TABULATED);
    svx_launch_early(ctx, kernel,
                     {chunks.count, SVX_SWEEP_THREADS, a.colour.gather.most_slots * slot}, a,
                     chunks);
}

template <class Sweep, class Args>
void svx_launch_any_sweep(svx_context *ctx, const Args &a)
{
    const svx_form form = svx_sweep_form(a.colour);
    if (form == SVX_UNIFORM) svx_launch_sweep<Sweep, SVX_UNIFORM>(ctx, a);
    if (form == SVX_ADJUSTED) svx_launch_sweep<Sweep, SVX_ADJUSTED>(ctx, a);
    if (form == SVX_TABULATED) svx_launch_sweep<Sweep, SVX_TABULATED>(ctx, a);
    if (form == SVX_STORED) svx_launch_sweep<Sweep, SVX_STORED>(ctx, a);
}

#define SVX_EMIT_SWEEP(name, input_type, own_type, count)                                          \
    struct svx_##name##_sweep {                                                                    \
        static constexpr int input = input_type, own = own_type, terms = count;                    \
        static __device__ __forceinline__ svx_sums item(svx_##name##_args a, size_t i,             \
                                                        svx_star star)                             \
        {                                                                                          \
            return svx_##name##_item(a, i, star);                                                  \
        }                                                                                          \
    };                                                                                             \
    void svx_##name##_cuda(svx_context *ctx, svx_##name##_args a)                                  \
    {                                                                                              \
        svx_launch_any_sweep<svx_##name##_sweep>(ctx, a);                                          \
    }

#endif
