#include <sparvox/kernel.h>

/* A random walk along x, which adds exactly `rate` to the mean of x^2 at each step. */
SVX_KERNEL(walk, SVX_STAR, SVX_IN(u), SVX_OUT(next), SVX_PARAMS(double rate, middle))
{
    double beside = svx_at(v, a.u, 0, 0, -1) + svx_at(v, a.u, 0, 0, 1);
    double value = (1 - a.rate) * svx_at(v, a.u, 0, 0, 0) + a.rate / 2 * beside;
    double x = svx_where(v).x - a.middle;
    svx_put(v, a.next, value);
    svx_sum(v, value * x * x);
}
