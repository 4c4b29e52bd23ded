/* Kernels in each of the forms that a simulation may use. */
#include <sparvox/kernel.h>

enum { DIRECTIONS = 27 };
typedef float single;

/* Gives each offset a weight of its own, and each absent voxel a value that depends on why. */
#define GATHER(name, reach)                                                                        \
    SVX_KERNEL(name, reach, SVX_IN(u), SVX_OUT(next), SVX_PARAMS(int radius, axes))                \
    {                                                                                              \
        int edge = 2 * a.radius + 1;                                                               \
        double sum = 0;                                                                            \
        for (int k = 0; k < edge * edge * edge; k++) {                                             \
            int z = k / edge / edge - a.radius, y = k / edge % edge - a.radius,                    \
                x = k % edge - a.radius;                                                           \
            if ((z != 0) + (y != 0) + (x != 0) > a.axes) continue;                                 \
            sum += svx_at_or(v, a.u, z, y, x, svx_is_past_face(v, z, y, x) ? -3 : 5) / (k + 9);    \
        }                                                                                          \
        svx_put(v, a.next, sum);                                                                   \
    }
GATHER(gather_18, SVX_FACES_AND_EDGES)
GATHER(gather_star_2, SVX_STAR_OF(2))
GATHER(gather_star_3, SVX_STAR_OF(3))
GATHER(gather_star_4, SVX_STAR_OF(4))
GATHER(gather_box_2, SVX_BOX_OF(2))

SVX_KERNEL(stream, SVX_BOX, SVX_STREAMED_AS(single, f[DIRECTIONS]), SVX_IN_AS(uint8_t, kind),
           SVX_OUT_AS(single, next[DIRECTIONS]), SVX_INOUT(u))
{
    double sum = svx_at(v, a.u, 0, 0, 0) + svx_at(v, a.kind, 1, -1, 0);
    for (int q = 0; q < DIRECTIONS; q++) {
        single arrived = svx_pull(v, a.f, q, svx_at(v, a.f[svx_opposite(q)], 0, 0, 0));
        svx_put(v, a.next[q], arrived);
        sum += (single)q * arrived;
    }
    svx_put(v, a.u, sum / 512);
    svx_sum(v, (double)svx_step(v));
}

/* A mistake unless q is 0, since the neighbour may have been updated already. */
SVX_KERNEL(pull_in_place, SVX_STAR, SVX_INOUT(f[6]), SVX_PARAMS(int q))
{
    svx_put(v, a.f[0], svx_pull(v, a.f, a.q, 0));
}

/* Asks to be removed with a `chance`. */
SVX_KERNEL(shake, SVX_SELF, SVX_PARAMS(double chance), SVX_INOUT(u, luck))
{
    double luck = svx_random(v, 1, svx_step(v));
    svx_put(v, a.u, svx_at(v, a.u, 0, 0, 0) + 1);
    svx_put(v, a.luck, luck);
    if (luck < a.chance) svx_remove(v);
}

SVX_KERNEL(diverge, SVX_STAR, SVX_IN(flow[3][2], scale), SVX_INOUT(u),
           SVX_PARAMS(int dx; double weight[2], shift))
{
    double sum = svx_at(v, a.u, 0, 0, a.dx);
    for (int axis = 0; axis < 3; axis++) {
        const SVX_INPUT(double) *face = a.flow[axis]; /* svx_at must step it only once */
        for (int end = 0; end < 2; end++) sum += a.weight[end] * svx_at(v, *face++, 0, 0, 0);
    }
    svx_put(v, a.u, sum * svx_at(v, a.scale, 0, 0, 0) + a.shift);
}
