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

#include <sparvox/detail/mix.h>
#include <sparvox/detail/signature.h>

#if !defined(SVX_EMIT)
#define SVX_EMIT_KERNEL(...)
#elif defined(__CUDACC__)
#include <sparvox/detail/pass_cuda.cuh>
#else
#include <sparvox/detail/pass_cpu.h>
#endif

/** Reaches besides those of svx_neighbourhood: the 18 voxels that share a face or an edge; up to
 * `r` voxels along one axis, for r from 1 to 4; and up to `r` along all, for r of 1 or 2. */
#define SVX_FACES_AND_EDGES 18
#define SVX_STAR_OF(r) (SVX_STAR + SVX_WIDER * ((r)-1))
#define SVX_BOX_OF(r) (SVX_BOX + SVX_WIDER * ((r)-1))

/** Precedes a body, which sees its voxel as `v` and its arguments as members of `a`. `reach` names
 * the neighbours that it reads. One to eight of the groups below follow, in any order. */
#define SVX_KERNEL(name, reach, ...)                                                               \
    typedef struct {                                                                               \
        SVX_EACH(SVX_GIVEN, name, __VA_ARGS__)                                                     \
    } svx_##name##_given;                                                                          \
    typedef struct {                                                                               \
        SVX_EACH(SVX_BOUND, name, __VA_ARGS__)                                                     \
    } svx_##name##_bound;                                                                          \
    typedef struct {                                                                               \
        SVX_EACH(SVX_GROUPED, name, __VA_ARGS__)                                                   \
    } svx_##name##_grouped;                                                                        \
    SVX_BEGIN_DECLS                                                                                \
    extern const svx_kernel svx_##name##_kernel;                                                   \
    const char *svx_##name##_pass_cuda(const svx_pass *pass, const void *arguments);               \
    SVX_END_DECLS                                                                                  \
    SVX_FN void svx_##name##_body(svx_voxel *v, svx_##name##_bound a);                             \
    SVX_EMIT_KERNEL(name, reach, __VA_ARGS__)                                                      \
    SVX_FN void svx_##name##_body(svx_voxel *v, __attribute__((unused)) svx_##name##_bound a)

/** Fields of doubles that the body reads, and that it writes. A name such as f[19] is an array. */
#define SVX_IN(...) SVX_IN_AS(double, __VA_ARGS__)
#define SVX_OUT(...) SVX_OUT_AS(double, __VA_ARGS__)
/** Fields that it reads and writes, at its own voxel only. */
#define SVX_INOUT(...) SVX_INOUT_AS(double, __VA_ARGS__)
/** Arrays with a part for each svx_direction, which it reads at its own voxel or with svx_pull.
 * Other ranks then send only the parts that point this way. */
#define SVX_STREAMED(...) SVX_STREAMED_AS(double, __VA_ARGS__)
/** The same for fields of `type`: float, double, int32_t or uint8_t. */
#define SVX_IN_AS(type, ...) (svx_fields, SVX_AS_IN, type, __VA_ARGS__)
#define SVX_OUT_AS(type, ...) (svx_fields, SVX_AS_OUT, type, __VA_ARGS__)
#define SVX_INOUT_AS(type, ...) (svx_fields, SVX_AS_INOUT, type, __VA_ARGS__)
#define SVX_STREAMED_AS(type, ...) (svx_fields, SVX_AS_STREAMED, type, __VA_ARGS__)
/** The type of an input, for the parameter of a helper: SVX_FN double f(svx_voxel *v,
 * SVX_INPUT(float) u) */
#define SVX_INPUT(type) SVX_BOUND_TYPE(SVX_AS_IN, type)
/** Plain values, declared like a struct's members but without the last semicolon. */
#define SVX_PARAMS(...) (svx_params, __VA_ARGS__)

/** The input's value at an offset within the reach; its background if no voxel is there. Offsets
 * are in the order z, y, x, like all coordinates. */
#define svx_at(v, field, dz, dy, dx)                                                               \
    SVX_LOAD(field, svx_neighbour(v, SVX_HAS_ROLE(field, SVX_AS_IN), dz, dy, dx))
/** The same, but `fallback` if no voxel is there. That may be evaluated in any case, and the
 * offsets twice. */
#define svx_at_or(v, field, dz, dy, dx, fallback)                                                  \
    SVX_EITHER(svx_is_there(v, dz, dy, dx), svx_at(v, field, dz, dy, dx), fallback)
/** Part `q` of an array, at the voxel from which svx_direction(q) leads here; `fallback` if no
 * voxel is there. */
#define svx_pull(v, array, q, fallback)                                                            \
    SVX_EITHER(svx_upstream(v, true, q) != (v)->pass->links.absent,                                \
               SVX_LOAD((array)[q], svx_upstream(v, !SVX_HAS_ROLE((array)[0], SVX_AS_INOUT), q)),  \
               fallback)
/** Sets the output at this voxel. Where it is not called, the output keeps its value. */
#define svx_put(v, field, value) ((field).output[(v)->row] = (value))

/** 1 if the voxel at that offset is active, else 0. */
SVX_FN double svx_has(svx_voxel *v, int dz, int dy, int dx)
{
    return svx_is_there(v, dz, dy, dx);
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

/** Whether that offset, of any size, lies past a face of the box. An absent voxel that does not is
 * a wall. Periodic and open axes have no faces. It costs as much as svx_where. */
SVX_FN bool svx_is_past_face(const svx_voxel *v, int dz, int dy, int dx)
{
    svx_point at = svx_where(v);
    const int32_t *closed = v->pass->closed;
    return (closed[SVX_Z] && (uint32_t)at.z + dz >= (uint32_t)closed[SVX_Z]) ||
           (closed[SVX_Y] && (uint32_t)at.y + dy >= (uint32_t)closed[SVX_Y]) ||
           (closed[SVX_X] && (uint32_t)at.x + dx >= (uint32_t)closed[SVX_X]);
}

/** The number of the step under svx_steps_run, and 0 under SVX_RUN. */
SVX_FN int64_t svx_step(const svx_voxel *v)
{
    return v->pass->step;
}

/** Uniform in [0, 1), and a function of `seed`, `step` and the voxel's coordinates alone. For
 * several numbers, use several seeds. It costs as much as svx_where. */
SVX_FN double svx_random(const svx_voxel *v, uint64_t seed, int64_t step)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15); /* since the hash of 0 is 0 */
    svx_point at = svx_where(v);
    uint64_t bits = svx_hash_mix(svx_hash_mix(seed + odd) + (uint64_t)step * odd);
    bits = svx_hash_mix(bits + ((uint64_t)(uint32_t)at.z << 32 | (uint32_t)at.y) * odd);
    bits = svx_hash_mix(bits + (uint32_t)at.x * odd);
    return (double)(bits >> 11) / (double)(UINT64_C(1) << 53);
}

/** Direction `q` of the lattices D3Q7, D3Q19 and D3Q27. 0 is rest, 1 to 6 cross faces, 7 to 18
 * edges and 19 to 26 corners. */
SVX_FN svx_point svx_direction(int q)
{
    int place = svx_lattice_step(q) + SVX_LINES;
    svx_point direction = {place / 9 - 1, place / 3 % 3 - 1, place % 3 - 1};
    return direction;
}

SVX_FN int svx_opposite(int q)
{
    return q == 0 ? 0 : q % 2 ? q + 1 : q - 1;
}

/** Asks the next svx_grid_commit for a voxel at an offset of -1, 0 or 1, whatever the reach. */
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

enum { SVX_MAX_KERNEL_FIELDS = 256 };

/** Runs the kernel `name` on every voxel, with its arguments set as in `.u = field`. An array is
 * given whole, or as `.f = {f0, f1}`. No output may be given twice, or as an input too. A parameter
 * that is left out is 0, and rank 0 says so once on stderr. `totals` is in host memory, or NULL on
 * all ranks. Collective. Synchronises. */
#define SVX_RUN(grid, name, totals, ...) SVX_CALL(svx_run_spelled, grid, name, totals, __VA_ARGS__)

SVX_API svx_status svx_kernel_run(const svx_kernel *kernel, svx_grid *grid, const void *arguments,
                                  svx_totals *totals);
/** Private. */
SVX_API svx_status svx_run_spelled(svx_grid *grid, const svx_kernel *kernel, const void *arguments,
                                   const char *spelling, svx_totals *totals);

SVX_END_DECLS
#endif
