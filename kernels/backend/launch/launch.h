/* Kernels that are written once and run on either back end.
 *
 *     SVX_MAP(scale, const float *in; float *out; float factor;)
 *     {
 *         a.out[i] = a.factor * a.in[i];
 *     }
 *     SVX_LAUNCH(ctx, scale, n, .in = x, .out = y, .factor = 2);
 *
 * Such definitions live in a header named *_kernels.h, in what C11 and C++ share. The build
 * compiles it twice with SVX_EMIT defined, which turns each into an OpenMP loop and a CUDA kernel;
 * host code includes it to launch them. One such header never includes another. Items run in any
 * order. */
#ifndef SVX_KERNELS_BACKEND_LAUNCH_LAUNCH_H
#define SVX_KERNELS_BACKEND_LAUNCH_LAUNCH_H

#include <sparvox/detail/portable.h>

#include "core/context.h"
#include "kernels/backend/value_shared.h"

/* Chooses between `name`_cpu and `name`_cuda, which may be functions or tables of them. */
#ifdef SVX_HAS_CUDA
#define SVX_TWIN(ctx, name) ((ctx)->backend == SVX_BACKEND_CUDA ? &name##_cuda : &name##_cpu)
#else
#define SVX_TWIN(ctx, name) (&name##_cpu)
#endif

/* What one item adds to each of up to three sums. */
typedef struct svx_sums {
    double of[3];
} svx_sums;

SVX_FN svx_sums svx_terms(double first, double second, double third)
{
    svx_sums terms = {{first, second, third}};
    return terms;
}

/* A step of a reduction by SVX_SUM or SVX_MAX. */
SVX_FN double svx_reduced(svx_operator op, double so_far, double term)
{
    return op == SVX_SUM ? so_far + term : term > so_far ? term : so_far;
}

/* From Hopper on, a GPU starts a kernel while the one before it still runs, which is called
 * programmatic dependent launch. This waits until all earlier kernels have finished. */
SVX_FN void svx_await_earlier_kernels(void)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

#define SVX_EMIT_MAP(name, variants) SVX_EMIT_ITEMS(name, variants, true)
#define SVX_EMIT_EAGER_MAP(name, variants) SVX_EMIT_ITEMS(name, variants, false)
#define SVX_EMIT_TOTAL(name, variants) SVX_EMIT_REDUCTION(name, variants, SVX_SUM, +)
#define SVX_EMIT_LARGEST(name, variants) SVX_EMIT_REDUCTION(name, variants, SVX_MAX, max)

#if !defined(SVX_EMIT)
#define SVX_EMIT_ITEMS(name, variants, awaits)
#define SVX_EMIT_REDUCTION(name, variants, op, in_openmp)
#elif defined(__CUDACC__)
#include "kernels/backend/launch/emit_cuda.cuh"
#else
#include "kernels/backend/launch/emit_cpu.h"
#endif

#define SVX_DECLARE_TWINS(name, ...)                                                               \
    SVX_BEGIN_DECLS                                                                                \
    void svx_##name##_cpu(svx_context *ctx, __VA_ARGS__);                                          \
    void svx_##name##_cuda(svx_context *ctx, __VA_ARGS__);                                         \
    SVX_END_DECLS

/* The variants of a kernel: the statement that runs it once, or once for each floating-point type.
 */
#define SVX_ONE_VARIANT(...) __VA_ARGS__;
#define SVX_REAL_VARIANTS(...)                                                                     \
    if (a.type == SVX_F32) {                                                                       \
        a.type = SVX_F32;                                                                          \
        __VA_ARGS__;                                                                               \
    } else {                                                                                       \
        a.type = SVX_F64;                                                                          \
        __VA_ARGS__;                                                                               \
    }

#define SVX_DEFINE_KERNEL(name, result, emit, variants, ...)                                       \
    typedef struct {                                                                               \
        __VA_ARGS__                                                                                \
    } svx_##name##_args;                                                                           \
    SVX_DECLARE_TWINS(name, size_t n, svx_##name##_args a)                                         \
    SVX_FN result svx_##name##_item(svx_##name##_args a, size_t i);                                \
    emit(name, variants) SVX_FN result svx_##name##_item(svx_##name##_args a, size_t i)

/* The body sees its arguments as `a` and the item's number as `i`. */
#define SVX_MAP(name, ...) SVX_DEFINE_KERNEL(name, void, SVX_EMIT_MAP, SVX_ONE_VARIANT, __VA_ARGS__)

/* A map whose body returns svx_terms(...). Their sums go to the argument `sums`, in back-end
 * memory. The order of the additions depends on `n` and the back end alone. */
#define SVX_TOTAL(name, ...)                                                                       \
    SVX_DEFINE_KERNEL(name, svx_sums, SVX_EMIT_TOTAL, SVX_ONE_VARIANT, svx_sums *sums; __VA_ARGS__)

/* The same for vectors of floats or doubles. The argument `type` comes first, after any `sums`. The
 * body is compiled for each of the two, so that its loads and stores need no branch. */
#define SVX_REAL_MAP(name, ...)                                                                    \
    SVX_DEFINE_KERNEL(name, void, SVX_EMIT_MAP, SVX_REAL_VARIANTS, svx_type type; __VA_ARGS__)
#define SVX_REAL_TOTAL(name, ...)                                                                  \
    SVX_DEFINE_KERNEL(name, svx_sums, SVX_EMIT_TOTAL, SVX_REAL_VARIANTS, svx_sums *sums;           \
                      svx_type type; __VA_ARGS__)
/* This one leaves the largest of each term in `sums`, or 0. It passes over NaN. */
#define SVX_REAL_LARGEST(name, ...)                                                                \
    SVX_DEFINE_KERNEL(name, svx_sums, SVX_EMIT_LARGEST, SVX_REAL_VARIANTS, svx_sums *sums;         \
                      svx_type type; __VA_ARGS__)
/* The body of this one calls svx_await_earlier_kernels itself, in every item. Until then it may
 * only read what has not changed since the host last synchronised. Loading its indices that early
 * halves the time of a small kernel. */
#define SVX_EAGER_REAL_MAP(name, ...)                                                              \
    SVX_DEFINE_KERNEL(name, void, SVX_EMIT_EAGER_MAP, SVX_REAL_VARIANTS, svx_type type; __VA_ARGS__)
/* In such a body, these read and write an item of a vector. */
#define SVX_GET(vector, i) svx_value_load(a.type, vector, i)
#define SVX_SET(vector, i, value) svx_value_store(a.type, vector, i, value)

#define SVX_LAUNCH(ctx, name, n, ...)                                                              \
    SVX_TWIN(ctx, svx_##name)(ctx, n, (svx_##name##_args){__VA_ARGS__})

#endif
