/* A user's stars of reach 1 and 3, and those that set the benchmark up. */
#include <sparvox/kernel.h>

#define SEVEN_POINTS(name, type)                                                                   \
    SVX_KERNEL(name, SVX_STAR, SVX_IN_AS(type, u), SVX_OUT_AS(type, next), SVX_PARAMS(type rate))  \
    {                                                                                              \
        type here = svx_at(v, a.u, 0, 0, 0), around = 0;                                           \
        SVX_UNROLL for (int d = -1; d <= 1; d += 2) around +=                                      \
            svx_at(v, a.u, d, 0, 0) + svx_at(v, a.u, 0, d, 0) + svx_at(v, a.u, 0, 0, d);           \
        svx_put(v, a.next, here + a.rate * (around - 6 * here));                                   \
        svx_sum(v, here);                                                                          \
    }
SEVEN_POINTS(spread_doubles, double)
SEVEN_POINTS(spread_floats, float)

#define NINETEEN_POINTS(name, type)                                                                \
    SVX_KERNEL(name, SVX_STAR_OF(3), SVX_IN_AS(type, u), SVX_OUT_AS(type, next),                   \
               SVX_PARAMS(type rate))                                                              \
    {                                                                                              \
        const type weights[] = {(type)-49 / 6, (type)3 / 2, (type)-3 / 20, (type)1 / 90};          \
        type here = svx_at(v, a.u, 0, 0, 0), curvature = weights[0] * here;                        \
        SVX_UNROLL for (int d = 1; d <= 3; d++) curvature +=                                       \
            weights[d] *                                                                           \
            (svx_at(v, a.u, -d, 0, 0) + svx_at(v, a.u, d, 0, 0) + svx_at(v, a.u, 0, -d, 0) +       \
             svx_at(v, a.u, 0, d, 0) + svx_at(v, a.u, 0, 0, -d) + svx_at(v, a.u, 0, 0, d));        \
        svx_put(v, a.next, here + a.rate * curvature);                                             \
    }
NINETEEN_POINTS(wide_doubles, double)
NINETEEN_POINTS(wide_floats, float)

SVX_KERNEL(scramble_doubles, SVX_SELF, SVX_OUT(u))
{
    svx_put(v, a.u, svx_random(v, 0, 0));
}

SVX_KERNEL(scramble_floats, SVX_SELF, SVX_OUT_AS(float, u))
{
    svx_put(v, a.u, (float)svx_random(v, 0, 0));
}

/* Sums the voxels that could grow along x. */
SVX_KERNEL(churn, SVX_STAR, SVX_PARAMS(double removal, growth; uint32_t seed))
{
    double luck = svx_random(v, a.seed, 0), can_grow = 1 - svx_has(v, 0, 0, 1);
    if (luck < a.removal) svx_remove(v);
    if (1 - luck < a.growth * can_grow) svx_insert(v, 0, 0, 1);
    svx_sum(v, can_grow);
}
