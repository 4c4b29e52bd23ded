#include <sparvox/kernel.h>

/* -div grad in + b in, with closed walls, plus an upwind drift along x. The drift reads absent
 * voxels, so it needs the background 0. */
SVX_KERNEL(transport, SVX_STAR, SVX_IN(in), SVX_OUT(out), SVX_PARAMS(double b, drift))
{
    double here = svx_at(v, a.in, 0, 0, 0), sum = a.b * here;
    SVX_UNROLL for (int d = -1; d <= 1; d += 2)
    {
        sum += here * (svx_has(v, d, 0, 0) + svx_has(v, 0, d, 0) + svx_has(v, 0, 0, d));
        sum -= svx_at(v, a.in, d, 0, 0) + svx_at(v, a.in, 0, d, 0) + svx_at(v, a.in, 0, 0, d);
    }
    svx_put(v, a.out, sum + a.drift * (here - svx_at(v, a.in, 0, 0, -1)));
}

/* Joins each voxel to those 3 away along z and y. It reads b only for its ghosts. */
SVX_KERNEL(leap, SVX_STAR_OF(3), SVX_IN(in, b), SVX_OUT(out))
{
    double sum = 5 * svx_at(v, a.in, 0, 0, 0) + 0 * svx_at(v, a.b, 3, 0, 0);
    SVX_UNROLL for (int d = -3; d <= 3; d += 6)
    {
        sum -= svx_at(v, a.in, d, 0, 0) + svx_at(v, a.in, 0, d, 0);
    }
    svx_put(v, a.out, sum);
}
