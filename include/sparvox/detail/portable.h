/* What inline code needs in order to compile both as C11 and as CUDA C++. Of all this, only
 * SVX_FN and SVX_UNROLL are promised, through sparvox/kernel.h. */
#ifndef SVX_DETAIL_PORTABLE_H
#define SVX_DETAIL_PORTABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An index that points nowhere. */
#define SVX_NONE UINT32_MAX

#define SVX_PRAGMA(text) _Pragma(#text)

#ifdef __CUDACC__
#define SVX_FN [[maybe_unused]] static __host__ __device__ __forceinline__
#else
#define SVX_FN static inline __attribute__((always_inline, unused))
#endif

#if defined(__CUDA_ARCH__)
#define SVX_UNROLL SVX_PRAGMA(unroll)
#elif defined(__CUDACC__)
#define SVX_UNROLL
#else
#define SVX_UNROLL SVX_PRAGMA(GCC unroll 32)
#endif

/* Precedes a loop on the CPU whose iterations are independent. */
#ifdef __clang__
#define SVX_INDEPENDENT
#else
#define SVX_INDEPENDENT SVX_PRAGMA(GCC ivdep)
#endif

SVX_FN uint32_t svx_popcount(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return (uint32_t)__popcll(bits);
#else
    return (uint32_t)__builtin_popcountll(bits);
#endif
}

/* The position of the lowest set bit, of which there must be one. */
SVX_FN int svx_lowest_bit(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffsll((long long)bits) - 1;
#else
    return __builtin_ctzll(bits);
#endif
}

SVX_FN size_t svx_divide_up(size_t n, size_t unit)
{
    return (n + unit - 1) / unit;
}

SVX_FN size_t svx_min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

#endif
