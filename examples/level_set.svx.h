/* A surface is where the signed distance phi is 0. Voxels exist only in a band around it. */
#include <sparvox/kernel.h>

#define UNKNOWN 1e9 /* the background: what absent and new voxels read as */
#define BAND 6.0    /* wide enough that the stencils at the surface stay clear of its rim */

SVX_KERNEL(draw_sphere, SVX_SELF, SVX_OUT(phi), SVX_PARAMS(double x, y, z, radius))
{
    svx_point at = svx_where(v);
    double x = at.x - a.x, y = at.y - a.y, z = at.z - a.z;
    svx_put(v, a.phi, sqrt(x * x + y * y + z * z) - a.radius);
}

SVX_FN double square(double x)
{
    return x * x;
}

/* The fifth-order WENO derivative from five differences, of which `a` lies furthest upwind. Each of
 * three third-order estimates counts the less, the rougher phi is under it. */
SVX_FN double weno(double a, double b, double c, double d, double e)
{
    double p = square(1e-6 + 13.0 / 12 * square(a - 2 * b + c) + square(a - 4 * b + 3 * c) / 4);
    double q = square(1e-6 + 13.0 / 12 * square(b - 2 * c + d) + square(b - d) / 4);
    double r = square(1e-6 + 13.0 / 12 * square(c - 2 * d + e) + square(3 * c - 4 * d + e) / 4);
    double far = q * r, middle = 6 * p * r, near = 3 * p * q;
    return (far * (2 * a - 7 * b + 11 * c) + middle * (5 * c + 2 * d - b) +
            near * (2 * c + 5 * d - e)) /
           (6 * (far + middle + near));
}

typedef struct slopes {
    double behind, ahead;
} slopes;

/* The derivatives along one axis from either side. Past the band, phi goes on in a straight line.
 */
SVX_FN slopes slopes_along(svx_voxel *v, SVX_INPUT(double) phi, int z, int y, int x)
{
    double p[7], *at = p + 3, d[6];
    at[0] = svx_at(v, phi, 0, 0, 0);
    at[-1] = svx_at_or(v, phi, -z, -y, -x, 2 * at[0] - svx_at_or(v, phi, z, y, x, at[0]));
    SVX_UNROLL for (int k = 1; k <= 3; k++)
    {
        at[k] = svx_at_or(v, phi, k * z, k * y, k * x, 2 * at[k - 1] - at[k - 2]);
        at[-k] = svx_at_or(v, phi, -k * z, -k * y, -k * x, 2 * at[1 - k] - at[2 - k]);
    }
    SVX_UNROLL for (int k = 0; k < 6; k++) d[k] = p[k + 1] - p[k];
    slopes both = {weno(d[0], d[1], d[2], d[3], d[4]), weno(d[5], d[4], d[3], d[2], d[1])};
    return both;
}

/* Godunov's choice of the squared derivative, for a front that moves along its normal. */
SVX_FN double upwind_square(slopes s, double speed)
{
    double behind = speed > 0 ? s.behind : -s.behind, ahead = speed > 0 ? -s.ahead : s.ahead;
    double larger = behind > ahead ? behind : ahead;
    return larger > 0 ? larger * larger : 0;
}

/* One Runge-Kutta stage: a forward step from phi, blended with the `start` of the whole step. It
 * moves the surface by `drift`, and outwards by `growth`. With `mending` it reinitialises, which
 * draws the slope towards 1, beginning at the surface. */
SVX_KERNEL(advance, SVX_STAR_OF(3), SVX_IN(start, phi), SVX_OUT(next),
           SVX_PARAMS(double blend, drift[3], growth, mending))
{
    double here = svx_at(v, a.phi, 0, 0, 0), first = svx_at(v, a.start, 0, 0, 0);
    double sign = a.mending * first / sqrt(first * first + 1), speed = a.growth + sign;
    double change = sign, steepness = 0;
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        slopes s = slopes_along(v, a.phi, axis == SVX_Z, axis == SVX_Y, axis == SVX_X);
        change -= a.drift[axis] * (a.drift[axis] > 0 ? s.behind : s.ahead);
        steepness += upwind_square(s, speed);
    }
    svx_put(v, a.next, a.blend * first + (1 - a.blend) * (here + change - speed * sqrt(steepness)));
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

/* Gives new voxels a value: solves |grad phi| = 1 from each axis's nearer neighbour, by Godunov's
 * upwind rule. */
SVX_KERNEL(extend, SVX_STAR, SVX_IN(phi), SVX_OUT(next))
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
    svx_put(v, a.next, here != UNKNOWN ? here : copysign(least + beyond, nearest));
}

/* A tent on the surface sums to its area, if phi is a distance, and finds its centre. */
SVX_KERNEL(survey, SVX_SELF, SVX_IN(phi))
{
    double area = fmax(0, 2 - fabs(svx_at(v, a.phi, 0, 0, 0))) / 4;
    svx_point at = svx_where(v);
    svx_sum_in(v, 0, area * at.x);
    svx_sum_in(v, 1, area * at.y);
    svx_sum_in(v, 2, area * at.z);
    svx_sum_in(v, 3, area);
}
