/* What single-pass kernels need from the hardware, for values of any size. Not part of the API. */
#ifndef SVX_DETAIL_WARP_CUH
#define SVX_DETAIL_WARP_CUH

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <cuda_runtime.h>

/* Whether the compiler knows atomic accesses of 128 bits. */
#define SVX_HAS_B128 (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204)

namespace svx::detail
{

constexpr int warp_lanes = 32;
constexpr unsigned all_lanes = 0xffffffffu;

/* For __launch_bounds__: the `wanted` blocks, or as many as a multiprocessor can hold. */
constexpr unsigned resident_blocks(unsigned threads, unsigned wanted)
{
#if __CUDA_ARCH__ == 750
    constexpr unsigned most_threads = 1024;
#elif __CUDA_ARCH__ % 100 == 0 && __CUDA_ARCH__ <= 1000
    constexpr unsigned most_threads = 2048;
#else
    constexpr unsigned most_threads = 1536;
#endif
    return wanted * threads <= most_threads ? wanted : most_threads / threads;
}

__device__ inline int lane()
{
    return static_cast<int>(threadIdx.x % warp_lanes);
}

/* -1 if the condition holds in no lane. */
__device__ inline int last_lane_with(bool condition)
{
    return warp_lanes - 1 - __clz(static_cast<int>(__ballot_sync(all_lanes, condition)));
}

/* How many lanes below this one have voted. */
__device__ inline int count_below(unsigned votes)
{
    return __popc(votes & ((1u << lane()) - 1));
}

/* The value of lane `from`, modulo 32. */
template <class T>
__device__ T shuffle(T value, int from)
{
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
    for (unsigned &word : words) word = __shfl_sync(all_lanes, word, from);
    memcpy(&value, words, sizeof value);
    return value;
}

template <class T, class Op>
__device__ T warp_inclusive_scan(T value, Op op)
{
#pragma unroll
    for (int step = 1; step < warp_lanes; step *= 2) {
        T earlier = shuffle(value, lane() - step);
        if (lane() >= step) value = op(earlier, value);
    }
    return value;
}

constexpr unsigned line_bytes = 128;

__device__ inline void prefetch_line(const void *at)
{
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(at)));
}

/* Were the two stored apart, a reader could see the new tag beside the old value. */
struct alignas(16) tagged_word {
    uint64_t value, tag;
};

/* Atomic accesses at device scope. Ordered stores release, and ordered loads acquire.
 * Older compilers get a pair of 64 bits, which they turn into the same instruction. */

template <bool Ordered>
__device__ void store_whole(tagged_word *at, tagged_word word)
{
    if constexpr (Ordered) __threadfence();
    asm volatile(
#if SVX_HAS_B128
        "{ .reg .b128 word; mov.b128 word, {%1, %2}; st.relaxed.gpu.b128 [%0], word; }"
#else
        "st.relaxed.gpu.v2.u64 [%0], {%1, %2};"
#endif
        :
        : "l"(at), "l"(word.value), "l"(word.tag)
        : "memory");
}

template <bool Ordered>
__device__ tagged_word load_whole(const tagged_word *at)
{
    tagged_word word;
    asm volatile(
#if SVX_HAS_B128
        "{ .reg .b128 word; ld.relaxed.gpu.b128 word, [%2]; mov.b128 {%0, %1}, word; }"
#else
        "ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
#endif
        : "=l"(word.value), "=l"(word.tag)
        : "l"(at)
        : "memory");
    if constexpr (Ordered) __threadfence();
    return word;
}

template <bool Ordered>
__device__ void store_whole(unsigned *at, unsigned word)
{
    static_assert(Ordered);
    asm volatile("st.release.gpu.u32 [%0], %1;" : : "l"(at), "r"(word) : "memory");
}

template <bool Ordered>
__device__ unsigned load_whole(const unsigned *at)
{
    static_assert(Ordered);
    unsigned word;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(word) : "l"(at) : "memory");
    return word;
}

} // namespace svx::detail

#endif
