/* The D3Q19 lattice with two relaxation times. A population is stored as its excess over the fluid
 * at rest, so a new field is at rest, and floats lose no digits. */
#include <sparvox/kernel.h>

#ifndef REAL
#define REAL double
#endif
typedef REAL real;

enum { Q = 19 };

/* Streams the populations here, collides them, and pushes them along z. Those that would come out
 * of a wall bounce back. */
SVX_KERNEL(collide, SVX_FACES_AND_EDGES, SVX_STREAMED_AS(real, f[Q]), SVX_OUT_AS(real, next[Q]),
           SVX_PARAMS(real even_rate, odd_rate, force))
{
    real f[Q];
    SVX_UNROLL for (int q = 0; q < Q; q++) f[q] =
        svx_pull(v, a.f, q, svx_at(v, a.f[svx_opposite(q)], 0, 0, 0));

    real density = f[0], z = 0, y = 0, x = 0;
    SVX_UNROLL for (int q = 1; q < Q; q += 2) /* q + 1 is its opposite */
    {
        svx_point c = svx_direction(q);
        real net = f[q] - f[q + 1];
        density += f[q] + f[q + 1];
        z += (real)c.z * net, y += (real)c.y * net, x += (real)c.x * net;
    }
    real rest = density - 1.5F * (z * z + y * y + x * x);
    svx_put(v, a.next[0], f[0] - a.even_rate * (f[0] - (real)(1.0 / 3) * rest));
    SVX_UNROLL for (int q = 1; q < Q; q += 2)
    {
        svx_point c = svx_direction(q);
        real weight = (real)(q <= 6 ? 1.0 / 18 : 1.0 / 36),
             along = (real)c.z * z + (real)c.y * y + (real)c.x * x;
        real even = a.even_rate * ((f[q] + f[q + 1]) / 2 - weight * (rest + 4.5F * along * along));
        real odd = a.odd_rate * ((f[q] - f[q + 1]) / 2 - 3 * weight * along) -
                   3 * weight * (real)c.z * a.force;
        svx_put(v, a.next[q], f[q] - even - odd);
        svx_put(v, a.next[q + 1], f[q + 1] - even + odd);
    }
}

/* The velocity along z, halfway through the force's push. */
SVX_KERNEL(observe, SVX_SELF, SVX_IN_AS(real, f[Q]), SVX_OUT(speed), SVX_PARAMS(real force))
{
    double speed = -a.force / 2;
    SVX_UNROLL for (int q = 1; q < Q; q++) speed +=
        (real)svx_direction(q).z * svx_at(v, a.f[q], 0, 0, 0);
    svx_put(v, a.speed, speed);
    svx_sum(v, speed);
}
