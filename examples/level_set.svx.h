/* A surface is where the signed distance phi is 0. Voxels exist only in a band around it. */
#include <sparvox/kernel.h>

#define UNKNOWN 1e9 /* the background: what absent and new voxels read as */
#define CORE 3.0    /* within it phi is carried; outside it is measured from the core */
#define BAND 8.0    /* wide enough that its rim, which lags behind, stays clear of the core */

SVX_KERNEL(draw_sphere, SVX_SELF, SVX_OUT(phi), SVX_PARAMS(double x, y, z, radius))
{
    svx_point at = svx_where(v);
    double x = at.x - a.x, y = at.y - a.y, z = at.z - a.z;
    svx_put(v, a.phi, sqrt(x * x + y * y + z * z) - a.radius);
}

/* The weight of the voxel at offset d in the parabola through three, `shift` upwind of the middle.
 */
SVX_FN double weight(int d, double shift)
{
    return d == 0 ? 1 - shift * shift : shift * (shift - d) / 2;
}

SVX_FN double slope(svx_voxel *v, SVX_INPUT(double) phi)
{
    double x = svx_at(v, phi, 0, 0, 1) - svx_at(v, phi, 0, 0, -1);
    double y = svx_at(v, phi, 0, 1, 0) - svx_at(v, phi, 0, -1, 0);
    double z = svx_at(v, phi, 1, 0, 0) - svx_at(v, phi, -1, 0, 0);
    return sqrt(x * x + y * y + z * z) / 2;
}

/* Moves the surface by (x, y, z), and outwards by `growth`, wherever all 27 values are there. */
SVX_KERNEL(carry, SVX_BOX, SVX_IN(phi), SVX_OUT(next), SVX_PARAMS(double x, y, z, growth))
{
    double upwind = 0, known = 0;
    SVX_UNROLL for (int k = 0; k < 27; k++)
    {
        int dx = k % 3 - 1, dy = k / 3 % 3 - 1, dz = k / 9 - 1;
        upwind +=
            weight(dx, a.x) * weight(dy, a.y) * weight(dz, a.z) * svx_at(v, a.phi, dz, dy, dx);
        known += svx_has(v, dz, dy, dx);
    }
    svx_put(v, a.next,
            known == 27 ? upwind - a.growth * slope(v, a.phi) : svx_at(v, a.phi, 0, 0, 0));
}

SVX_KERNEL(follow, SVX_SELF, SVX_IN(phi))
{
    double distance = fabs(svx_at(v, a.phi, 0, 0, 0));
    if (distance > BAND) svx_remove(v);
    SVX_UNROLL for (int d = -1; d <= 1; d += 2)
    {
        if (distance < BAND - 1)
            svx_insert(v, d, 0, 0), svx_insert(v, 0, d, 0), svx_insert(v, 0, 0, d);
    }
}

SVX_FN double nearer(double one, double other)
{
    return fabs(one) < fabs(other) ? one : other;
}

/* Solves |grad phi| = 1 from each axis's nearer neighbour, by Godunov's upwind rule. */
SVX_KERNEL(measure, SVX_STAR, SVX_IN(phi), SVX_OUT(next))
{
    double x = nearer(svx_at(v, a.phi, 0, 0, -1), svx_at(v, a.phi, 0, 0, 1));
    double y = nearer(svx_at(v, a.phi, 0, -1, 0), svx_at(v, a.phi, 0, 1, 0));
    double z = nearer(svx_at(v, a.phi, -1, 0, 0), svx_at(v, a.phi, 1, 0, 0));
    double nearest = nearer(x, nearer(y, z)), least = fabs(nearest);
    double p = fmin(fabs(x) - least, 1), q = fmin(fabs(y) - least, 1), r = fmin(fabs(z) - least, 1);
    double low = fmax(fmin(p, q), fmin(fmax(p, q), r)), high = fmax(p, fmax(q, r));
    double beyond = (low + sqrt(2 - low * low)) / 2, sum = low + high;
    if (beyond > high) beyond = (sum + sqrt(sum * sum - 3 * (low * low + high * high - 1))) / 3;
    double here = svx_at(v, a.phi, 0, 0, 0);
    svx_put(v, a.next, fabs(here) < CORE ? here : copysign(least + beyond, nearest));
}

/* A tent on the surface sums to its area, and finds its centre. */
SVX_KERNEL(survey, SVX_STAR, SVX_IN(phi))
{
    double area = fmax(0, 2 - fabs(svx_at(v, a.phi, 0, 0, 0))) / 4 * slope(v, a.phi);
    svx_point at = svx_where(v);
    svx_sum_in(v, 0, area * at.x);
    svx_sum_in(v, 1, area * at.y);
    svx_sum_in(v, 2, area * at.z);
    svx_sum_in(v, 3, area);
}
