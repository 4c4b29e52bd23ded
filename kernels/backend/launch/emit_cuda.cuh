/* The CUDA kernels behind launch.h. */
#ifndef SVX_KERNELS_BACKEND_LAUNCH_EMIT_CUDA_CUH
#define SVX_KERNELS_BACKEND_LAUNCH_EMIT_CUDA_CUH

#include "kernels/backend/device/device_cuda.cuh"
#include "kernels/backend/launch/launch.h"

enum { SVX_BLOCK_THREADS = 256 };

inline unsigned svx_blocks_for(size_t threads)
{
    return static_cast<unsigned>(svx_divide_up(threads, SVX_BLOCK_THREADS));
}

/* At least one block, since even an empty sum has to be written. */
inline unsigned svx_sum_blocks_for(size_t threads)
{
    return threads
               ? static_cast<unsigned>(svx_min_size(svx_blocks_for(threads), SVX_MAX_SUM_BLOCKS))
               : 1;
}

struct svx_launch_shape {
    size_t blocks;
    unsigned threads = SVX_BLOCK_THREADS;
    size_t shared_bytes = 0;
};

/* Lets the kernel start before the one ahead of it has finished, which hides much of the latency of
 * a small one. It must call svx_await_earlier_kernels. */
template <class... Arguments>
void svx_launch_early(svx_context *ctx, void (*kernel)(Arguments...), svx_launch_shape shape,
                      Arguments... arguments)
{
    if (shape.blocks == 0) return;
    svx_stream stream(ctx);
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {
        dim3(shape.blocks),       dim3(shape.threads), shape.shared_bytes, stream, &early,
        ctx->cuda->launches_early};
    cudaLaunchKernelEx(&config, kernel, arguments...);
}

/* The next kernel may start once every block of this one has got here. */
__device__ inline void svx_admit_next_kernel()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline size_t svx_thread_number()
{
    return static_cast<size_t>(blockIdx.x) * SVX_BLOCK_THREADS + threadIdx.x;
}

/* These reductions add, or with SVX_MAX keep the largest. */
template <svx_operator op = SVX_SUM>
__device__ inline void svx_reduce_terms(svx_sums &sums, svx_sums terms)
{
    for (int k = 0; k < SVX_SUM_WIDTH; k++) sums.of[k] = svx_reduced(op, sums.of[k], terms.of[k]);
}

template <svx_operator op>
__device__ inline double svx_reduce_warp(double mine)
{
    for (int step = SVX_WARP / 2; step > 0; step /= 2)
        mine = svx_reduced(op, mine, __shfl_down_sync(SVX_ALL_LANES, mine, step));
    return mine;
}

/* The result is valid in its first thread. Calls with the same `use` need a barrier
 * between them. */
template <int threads, int use = 0, svx_operator op = SVX_SUM>
__device__ inline double svx_reduce_block(double mine)
{
    __shared__ double of_warp[threads / SVX_WARP];
    mine = svx_reduce_warp<op>(mine);
    if (threadIdx.x % SVX_WARP == 0) of_warp[threadIdx.x / SVX_WARP] = mine;
    __syncthreads();
    if (threadIdx.x == 0)
        for (int warp = 1; warp < threads / SVX_WARP; warp++)
            mine = svx_reduced(op, mine, of_warp[warp]);
    return mine;
}

template <svx_operator op>
__device__ inline svx_sums svx_reduce_block_terms(svx_sums mine)
{
    return svx_terms(svx_reduce_block<SVX_BLOCK_THREADS, 0, op>(mine.of[0]),
                     svx_reduce_block<SVX_BLOCK_THREADS, 1, op>(mine.of[1]),
                     svx_reduce_block<SVX_BLOCK_THREADS, 2, op>(mine.of[2]));
}

/* Called by every thread. Whichever block arrives last combines all the blocks, in a fixed order.
 * True in the one thread that wrote the result. */
template <svx_operator op = SVX_SUM>
__device__ inline bool svx_reduce_grid(svx_sums mine, svx_sum_space *space, svx_sums *out)
{
    __shared__ bool is_last;
    mine = svx_reduce_block_terms<op>(mine);
    if (threadIdx.x == 0) {
        for (int k = 0; k < SVX_SUM_WIDTH; k++) space->partial[k][blockIdx.x] = mine.of[k];
        __threadfence();
        is_last = atomicInc(&space->arrived, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last) return false;
    svx_sums all = {};
    for (unsigned block = threadIdx.x; block < gridDim.x; block += SVX_BLOCK_THREADS)
        for (int k = 0; k < SVX_SUM_WIDTH; k++)
            all.of[k] = svx_reduced(op, all.of[k], __ldcg(&space->partial[k][block]));
    all = svx_reduce_block_terms<op>(all);
    if (threadIdx.x == 0) *out = all;
    return threadIdx.x == 0;
}

/* Tuned sources include this header for the helpers above, where launch.h has left these empty. */
#undef SVX_EMIT_ITEMS
#undef SVX_EMIT_REDUCTION

#define SVX_EMIT_ITEMS(name, variants, awaits)                                                     \
    static __global__ void __launch_bounds__(SVX_BLOCK_THREADS)                                    \
        svx_##name##_kernel(size_t n, svx_##name##_args a)                                         \
    {                                                                                              \
        svx_admit_next_kernel();                                                                   \
        if (awaits) svx_await_earlier_kernels();                                                   \
        if (svx_thread_number() >= n) return;                                                      \
        variants(svx_##name##_item(a, svx_thread_number()))                                        \
    }                                                                                              \
    void svx_##name##_cuda(svx_context *ctx, size_t n, svx_##name##_args a)                        \
    {                                                                                              \
        svx_launch_early(ctx, svx_##name##_kernel, {svx_blocks_for(n)}, n, a);                     \
    }

#define SVX_EMIT_REDUCTION(name, variants, op, in_openmp)                                          \
    static __global__ void __launch_bounds__(SVX_BLOCK_THREADS)                                    \
        svx_##name##_kernel(size_t n, svx_##name##_args a, svx_sum_space *space)                   \
    {                                                                                              \
        svx_admit_next_kernel();                                                                   \
        svx_await_earlier_kernels();                                                               \
        svx_sums mine = {};                                                                        \
        variants(for (size_t i = svx_thread_number(); i < n; i += gridDim.x * SVX_BLOCK_THREADS)   \
                     svx_reduce_terms<op>(mine, svx_##name##_item(a, i)))                          \
            svx_reduce_grid<op>(mine, space, a.sums);                                              \
    }                                                                                              \
    void svx_##name##_cuda(svx_context *ctx, size_t n, svx_##name##_args a)                        \
    {                                                                                              \
        svx_launch_early(ctx, svx_##name##_kernel, {svx_sum_blocks_for(n)}, n, a,                  \
                         ctx->cuda->sum_space);                                                    \
    }

#endif
