/* Kernels over the voxels of one colour, each of which sees a vector's values on the other colour.
 *
 *     SVX_SWEEP(average, SVX_WORK, SVX_WORK, void *mean;)
 *     {
 *         SVX_SET(a.mean, i, svx_over_diagonal(star, star.neighbour_sum));
 *     }
 *     SVX_LAUNCH_SWEEP(ctx, average, SVX_F32, .colour = red, .input = on_black, .mean = on_red);
 *
 * A launch may also give two vectors on the voxels' own colour, `own` and `rhs`, whose entries the
 * body finds in `star`. The second argument is the svx_type of `input`, and the third is that of
 * those two. SVX_WORK stands for the `type` of the launch. As in SVX_REAL_MAP, the body is compiled
 * for each such type, but a network of stored conductances takes doubles alone. A launch may name a
 * `part` of the voxels. See launch.h for where such definitions live. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_SWEEP_H
#define SVX_KERNELS_SOLVERS_NETWORK_SWEEP_H

#include "kernels/backend/launch/launch.h"
#include "kernels/solvers/network/star_shared.h"

enum { SVX_WORK = -1 };
#define SVX_SWEEP_TYPE(declared, work) ((int)(declared) == SVX_WORK ? (work) : (svx_type)(declared))

#if !defined(SVX_EMIT)
#define SVX_EMIT_SWEEP(name, input_type, own_type, terms)
#elif defined(__CUDACC__)
#include "kernels/solvers/network/sweep_cuda.cuh"
#else
#include "kernels/solvers/network/sweep_cpu.h"
#endif

#define SVX_DECLARE_SWEEP(name, input_type, own_type, terms, ...)                                  \
    typedef struct {                                                                               \
        svx_type type;                                                                             \
        svx_colour colour;                                                                         \
        const void *input, *own, *rhs;                                                             \
        svx_sums *partial;                                                                         \
        __VA_ARGS__                                                                                \
        svx_part part;                                                                             \
        double dirichlet[SVX_DIRECTIONS]; /* the values on the box's Dirichlet faces */            \
    } svx_##name##_args;                                                                           \
    SVX_DECLARE_TWINS(name, svx_##name##_args a)                                                   \
    SVX_FN svx_sums svx_##name##_item(svx_##name##_args a, size_t i, svx_star star);               \
    SVX_EMIT_SWEEP(name, input_type, own_type, terms)

#define SVX_SWEEP(name, input_type, own_type, ...)                                                 \
    SVX_DECLARE_SWEEP(name, input_type, own_type, 0, __VA_ARGS__)                                  \
    SVX_FN void svx_##name##_body(svx_##name##_args a, size_t i, svx_star star);                   \
    SVX_FN svx_sums svx_##name##_item(svx_##name##_args a, size_t i, svx_star star)                \
    {                                                                                              \
        svx_##name##_body(a, i, star);                                                             \
        return svx_terms(0, 0, 0);                                                                 \
    }                                                                                              \
    SVX_FN void svx_##name##_body(svx_##name##_args a, size_t i, svx_star star)

/* A sweep whose body returns svx_terms(...). Each chunk's sums of the first `terms` of them go to
 * its item of the argument `partial`, whose other sums stay as they are. */
#define SVX_SWEEP_TOTAL(name, input_type, own_type, terms, ...)                                    \
    SVX_DECLARE_SWEEP(name, input_type, own_type, terms, __VA_ARGS__)                              \
    SVX_FN svx_sums svx_##name##_item(svx_##name##_args a, size_t i, svx_star star)

#define SVX_LAUNCH_SWEEP(ctx, name, ...)                                                           \
    SVX_TWIN(ctx, svx_##name)(ctx, (svx_##name##_args){__VA_ARGS__})

#endif
