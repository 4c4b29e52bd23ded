/* A user's seven-point kernels, and those that set the benchmark up. */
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

SVX_FN double chance(svx_point at, uint32_t seed)
{
    uint64_t bits =
        (((uint64_t)at.z << 20 | (uint64_t)at.y) << 20 | (uint64_t)at.x) + ((uint64_t)seed << 60);
    SVX_UNROLL for (int round = 0; round < 3; round++) bits =
        (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    return (double)(bits >> 11) * 0x1p-53;
}

SVX_KERNEL(scramble_doubles, SVX_SELF, SVX_OUT(u))
{
    svx_put(v, a.u, chance(svx_where(v), 0));
}

SVX_KERNEL(scramble_floats, SVX_SELF, SVX_OUT_AS(float, u))
{
    svx_put(v, a.u, (float)chance(svx_where(v), 0));
}

/* Sums the voxels that could grow along x. */
SVX_KERNEL(churn, SVX_STAR, SVX_PARAMS(double removal, growth; uint32_t seed))
{
    double luck = chance(svx_where(v), a.seed), can_grow = 1 - svx_has(v, 0, 0, 1);
    if (luck < a.removal) svx_remove(v);
    if (1 - luck < a.growth * can_grow) svx_insert(v, 0, 0, 1);
    svx_sum(v, can_grow);
}
