/* sparvox/kernel.h: code that runs once for each active voxel, on either back end.
 *
 *     SVX_KERNEL(smooth, SVX_STAR, SVX_IN(u), SVX_OUT(next), SVX_PARAMS(double weight))
 *     {
 *         double beside = svx_at(v, a.u, -1, 0, 0) + svx_at(v, a.u, 1, 0, 0);
 *         svx_put(v, a.next, svx_at(v, a.u, 0, 0, 0) + a.weight * beside);
 *     }
 *
 *     SVX_RUN(grid, smooth, NULL, .u = u, .next = next, .weight = 0.25);
 *
 * Kernels live in a header, written in what C11 and C++ share. CMake's svx_add_kernels compiles it
 * for both back ends, and the program includes it to run them. See docs/reference/kernels.md. */
#ifndef SVX_KERNEL_H
#define SVX_KERNEL_H

#include <sparvox/detail/signature.h>

#if !defined(SVX_EMIT)
#define SVX_EMIT_KERNEL(...)
#elif defined(__CUDACC__)
#include <sparvox/detail/pass_cuda.cuh>
#else
#include <sparvox/detail/pass_cpu.h>
#endif

/** Precedes a body, which sees its voxel as `v` and its arguments as members of `a`. `reach` is the
 * svx_neighbourhood that it reads. One to eight of the groups below follow, in any order. */
#define SVX_KERNEL(name, reach, ...)                                                               \
    typedef struct {                                                                               \
        SVX_EACH(SVX_GIVEN, name, __VA_ARGS__)                                                     \
    } svx_##name##_given;                                                                          \
    typedef struct {                                                                               \
        SVX_EACH(SVX_BOUND, name, __VA_ARGS__)                                                     \
    } svx_##name##_bound;                                                                          \
    SVX_BEGIN_DECLS                                                                                \
    extern const svx_kernel svx_##name##_kernel;                                                   \
    const char *svx_##name##_pass_cuda(const svx_pass *pass, const void *arguments);               \
    SVX_END_DECLS                                                                                  \
    SVX_FN void svx_##name##_body(svx_voxel *v, svx_##name##_bound a);                             \
    SVX_EMIT_KERNEL(name, reach, __VA_ARGS__)                                                      \
    SVX_FN void svx_##name##_body(svx_voxel *v, __attribute__((unused)) svx_##name##_bound a)

/** Fields of doubles that the body reads, and that it writes. */
#define SVX_IN(...) SVX_IN_AS(double, __VA_ARGS__)
#define SVX_OUT(...) SVX_OUT_AS(double, __VA_ARGS__)
/** The same for fields of `type`: float, double, int32_t or uint8_t. */
#define SVX_IN_AS(type, ...) (svx_in, type, __VA_ARGS__)
#define SVX_OUT_AS(type, ...) (svx_out, type, __VA_ARGS__)
/** The type of an input, for the parameter of a helper: SVX_FN double f(svx_voxel *v,
 * SVX_INPUT(float) u) */
#define SVX_INPUT(type) svx_input_##type
/** Plain values, declared like a struct's members but without the last semicolon. */
#define SVX_PARAMS(...) (svx_params, void, __VA_ARGS__)

/** The input's value at an offset of -1, 0 or 1 along each axis; its background if no voxel is
 * there. Offsets are in the order z, y, x, like all coordinates. */
#define svx_at(v, field, dz, dy, dx) SVX_READ((field).input + svx_neighbour(v, dz, dy, dx))
/** Sets the output at this voxel. Where it is not called, the output keeps its value. */
#define svx_put(v, field, value) ((field).output[(v)->row] = (value))

/** 1 if the voxel at that offset is active, else 0. */
SVX_FN double svx_has(svx_voxel *v, int dz, int dy, int dx)
{
    return svx_neighbour(v, dz, dy, dx) != v->pass->links.absent;
}

/** This voxel's coordinates. They are searched for, so ask once. */
SVX_FN svx_point svx_where(const svx_voxel *v)
{
    svx_spot spot = svx_spot_of(&v->pass->links, (uint32_t)v->row);
    uint64_t key = SVX_READ(v->pass->links.keys + spot.word / SVX_BLOCK_WORDS);
    svx_point point = {(int32_t)(svx_block_origin(key, SVX_Z) + spot.word % SVX_BLOCK_WORDS),
                       (int32_t)(svx_block_origin(key, SVX_Y) + spot.bit / 8),
                       (int32_t)(svx_block_origin(key, SVX_X) + spot.bit % 8)};
    return point;
}

/** Asks the next svx_grid_commit for a voxel at that offset, whatever the kernel's reach. */
SVX_FN void svx_insert(svx_voxel *v, int dz, int dy, int dx)
{
    if (svx_is_step(dz, dy, dx))
        v->inserts |= 1U << (SVX_LINES + svx_step_of(dz, dy, dx));
    else
        v->faults |= SVX_BAD_OFFSET;
}

/** Asks the next svx_grid_commit to remove this voxel. */
SVX_FN void svx_remove(svx_voxel *v)
{
    v->is_removed = true;
}

/** Over the voxels of all ranks, with the same bits however they are spread. */
typedef struct svx_totals {
    double sum[SVX_TALLY_SUMS]; /**< Four. */
    double min, max;            /**< Infinite if there was no value, and NaN if one was. */
} svx_totals;

/** Adds to `sum[which]` of the totals. */
SVX_FN void svx_sum_in(svx_voxel *v, int which, double term)
{
    SVX_UNROLL for (int sum = 0; sum < SVX_TALLY_SUMS; sum++)
    {
        v->totals.sum[sum] = sum == which ? v->totals.sum[sum] + term : v->totals.sum[sum];
    }
    if (which < 0 || which >= SVX_TALLY_SUMS) v->faults |= SVX_BAD_SUM;
}

SVX_FN void svx_sum(svx_voxel *v, double term)
{
    svx_sum_in(v, 0, term);
}

SVX_FN void svx_min(svx_voxel *v, double value)
{
    v->totals.most_negated = svx_larger(v->totals.most_negated, -value);
}

SVX_FN void svx_max(svx_voxel *v, double value)
{
    v->totals.most = svx_larger(v->totals.most, value);
}

SVX_BEGIN_DECLS

enum { SVX_MAX_KERNEL_FIELDS = 64 };

/** Runs the kernel `name` on every voxel, with its arguments set as in `.u = field`. No output may
 * be given twice, or as an input too. `totals` is in host memory, or NULL on all ranks. Collective.
 * Synchronises. */
#define SVX_RUN(grid, name, totals, ...)                                                           \
    svx_kernel_run(&svx_##name##_kernel, grid, SVX_GIVE(svx_##name##_given, __VA_ARGS__), totals)

SVX_API svx_status svx_kernel_run(const svx_kernel *kernel, svx_grid *grid, const void *arguments,
                                  svx_totals *totals);

SVX_END_DECLS
#endif
