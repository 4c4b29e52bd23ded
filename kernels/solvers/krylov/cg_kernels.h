/* The vector work of conjugate gradients. */
#ifndef SVX_KERNELS_SOLVERS_KRYLOV_CG_KERNELS_H
#define SVX_KERNELS_SOLVERS_KRYLOV_CG_KERNELS_H

#include <math.h>
#include <string.h>

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"

SVX_MAP(cg_direction, const double *correction; double beta; double *direction;)
{
    a.direction[i] = a.correction[i] + a.beta * a.direction[i];
}

SVX_MAP(cg_step, double alpha; const double *direction, *product; double *solution, *residual;)
{
    a.solution[i] += a.alpha * a.direction[i];
    a.residual[i] -= a.alpha * a.product[i];
}

enum { SVX_PEAK_SIDE = 32, SVX_PEAK_SQUARE = SVX_PEAK_SIDE * SVX_PEAK_SIDE };

/* Raises `*peak` to the largest magnitude, compared as bits so that NaN wins. An item takes one
 * column of a square of values, so that a warp's loads coalesce and few atomics contend. */
SVX_MAP(update_max_norm, size_t count; const double *values; uint64_t * peak;)
{
    size_t first = i / SVX_PEAK_SIDE * SVX_PEAK_SQUARE + i % SVX_PEAK_SIDE;
    uint64_t peak = 0, bits = 0;
    SVX_UNROLL for (size_t row = 0; row < SVX_PEAK_SIDE; row++)
    {
        double magnitude = fabs(a.values[svx_min_size(first + row * SVX_PEAK_SIDE, a.count - 1)]);
        memcpy(&bits, &magnitude, sizeof bits);
        peak = bits > peak ? bits : peak;
    }
    if (peak > svx_atomic_load_64(a.peak)) svx_atomic_max_64(a.peak, peak);
}

#endif
