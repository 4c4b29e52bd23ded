/* Making and comparing benchmark data without leaving the GPU. */
#ifndef SVX_BENCH_DATA_CUH
#define SVX_BENCH_DATA_CUH

#include <thrust/equal.h>
#include <thrust/execution_policy.h>

#include <sparvox/detail/mix.h>

#include "support/bench.cuh"

/* The `i`-th number of SplitMix64. */
__host__ __device__ inline uint64_t bench_random(uint64_t i)
{
    return svx_hash_mix((i + 1) * 0x9e3779b97f4a7c15);
}

template <class T, class Item>
__global__ void bench_fill_kernel(size_t n, T *out, Item item)
{
    size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < n) out[i] = item(i);
}

/* out[i] = item(i) */
template <class T, class Item>
void bench_fill(const bench &b, size_t n, T *out, Item item)
{
    bench_fill_kernel<<<n / 256 + 1, 256, 0, b.stream>>>(n, out, item);
}

template <class T>
bool bench_equal(const bench &b, size_t n, const T *one, const T *other)
{
    return thrust::equal(thrust::cuda::par.on(b.stream), one, one + n, other);
}

#endif
