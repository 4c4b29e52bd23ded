/* The vector work of the Krylov methods. They are bound by memory, so each kernel does all that can
 * be done in one pass. */
#ifndef SVX_KERNELS_SOLVERS_KRYLOV_KRYLOV_KERNELS_H
#define SVX_KERNELS_SOLVERS_KRYLOV_KRYLOV_KERNELS_H

#include <math.h>

#include <sparvox/detail/atomic.h>
#include <sparvox/detail/bits.h>

#include "kernels/backend/launch/launch.h"

/* Set-up and restarts */

SVX_MAP(add_scaled, double factor; const double *terms; double *sums;)
{
    a.sums[i] += a.factor * a.terms[i];
}

/* Blue's sums of squares: tiny entries times 2^600, ordinary ones, and huge ones over 2^600. */
SVX_TOTAL(vector_squares, const double *vector;)
{
    double size = fabs(a.vector[i]);
    double tiny = (size < 0x1p-400 ? size : 0) * 0x1p600;
    double ordinary = size < 0x1p-400 || size > 0x1p400 ? 0 : size;
    double huge = (size > 0x1p400 ? size : 0) * 0x1p-600;
    return svx_terms(tiny * tiny, ordinary * ordinary, huge * huge);
}

/* Callers that want fewer products repeat a vector, which the cache then serves. */
SVX_TOTAL(krylov_dots, const double *vector, *first, *second, *third;)
{
    double here = a.vector[i];
    return svx_terms(here * a.first[i], here * a.second[i], here * a.third[i]);
}

SVX_MAP(krylov_residual, const double *b; size_t b_rows; double *product;)
{
    a.product[i] = (i < a.b_rows ? a.b[i] : 0) - a.product[i];
}

SVX_MAP(krylov_divide, double divisor; double *vector;)
{
    a.vector[i] /= a.divisor;
}

/* Jacobi */

/* Counts the entries that have no inverse. */
SVX_TOTAL(krylov_invert, const double *diagonal; bool absolute; double *inverse;)
{
    double inverse = 1 / a.diagonal[i];
    bool exists = fabs(inverse) < INFINITY && inverse != 0;
    a.inverse[i] = a.absolute ? fabs(inverse) : inverse;
    return svx_terms(exists ? 0 : 1, 0, 0);
}

SVX_MAP(krylov_jacobi, const double *weights, *in; double *out;)
{
    a.out[i] = a.weights[i] * a.in[i];
}

/* Random values in [-1, 1] that depend only on `first + i`, times the roots of any `weights`. */
SVX_MAP(krylov_noise, uint64_t first; const double *weights; double *out;)
{
    uint64_t bits = (a.first + i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    double noise = (double)(bits >> 32) * 0x1p-31 - 1;
    a.out[i] = a.weights ? noise * sqrt(fabs(a.weights[i])) : noise;
}

/* Sums u . Av - v . Au, and the size of its terms. */
SVX_TOTAL(krylov_asymmetry, const double *u, *v, *a_u, *a_v;)
{
    double one = a.u[i] * a.a_v[i], other = a.v[i] * a.a_u[i];
    return svx_terms(one - other, one * one + other * other, 0);
}

/* Conjugate gradients. Jacobi's z = weights r is never stored; without it, `weights` is NULL. */

/* Updates x with the previous step, put off until p is read anyway, and then updates p. */
SVX_MAP(krylov_cg_direction, double step, beta; const double *weights, *z; double *p, *x;)
{
    double p = a.p[i];
    a.x[i] += a.step * p;
    a.p[i] = (a.weights ? a.weights[i] * a.z[i] : a.z[i]) + a.beta * p;
}

/* Sums r . r and r . weights r. */
SVX_TOTAL(krylov_cg_residual, double alpha; const double *weights, *product; double *r;)
{
    double r = a.r[i] - a.alpha * a.product[i];
    a.r[i] = r;
    return svx_terms(r * r, a.weights ? r * a.weights[i] * r : r * r, 0);
}

/* MINRES */

SVX_MAP(minres_lanczos, double of_product, of_newer, of_older; const double *product, *newer;
        double *older;)
{
    a.older[i] = a.of_product * a.product[i] + a.of_newer * a.newer[i] + a.of_older * a.older[i];
}

/* Replaces the older direction, and moves x and r along the new one. Sums r . r, and the stationary
 * form as x . (b + unit r). */
SVX_TOTAL(minres_advance, double of_z, of_newer, of_older, step, of_r, of_v, unit;
          const double *z, *newer, *v, *b; size_t b_rows; double *older, *x, *r;)
{
    double direction = a.of_z * a.z[i] + a.of_newer * a.newer[i] + a.of_older * a.older[i];
    double x = a.x[i] + a.step * direction, r = a.of_r * a.r[i] + a.of_v * a.v[i];
    double b = i < a.b_rows ? a.b[i] : 0;
    a.older[i] = direction;
    a.x[i] = x;
    a.r[i] = r;
    return svx_terms(r * r, x * (b + a.unit * r), 0);
}

/* BiCGStab */

/* Sums r . r and shadow . r. */
SVX_TOTAL(bicgstab_half, double alpha, step; const double *v, *z, *shadow; double *x, *r;)
{
    double r = a.r[i] - a.alpha * a.v[i], shadow = a.shadow[i];
    a.x[i] += a.step * a.z[i];
    a.r[i] = r;
    return svx_terms(r * r, shadow * r, 0);
}

SVX_MAP(bicgstab_direction, double omega, step, beta; const double *t, *v, *z; double *x, *r, *p;)
{
    double r = a.r[i] - a.omega * a.t[i];
    a.x[i] += a.step * a.z[i];
    a.p[i] = r + a.beta * (a.p[i] - a.omega * a.v[i]);
    a.r[i] = r;
}

/* GMRES, and any other sum of vectors */

enum { SVX_MAXPY_WIDTH = 8 };

typedef struct svx_maxpy {
    const double *vectors[SVX_MAXPY_WIDTH];
    double weights[SVX_MAXPY_WIDTH];
} svx_maxpy;

SVX_MAP(krylov_maxpy, svx_maxpy terms; double factor; double *sum;)
{
    double sum = a.sum[i];
    SVX_UNROLL for (int k = 0; k < SVX_MAXPY_WIDTH; k++) sum +=
        a.terms.weights[k] * a.terms.vectors[k][i];
    a.sum[i] = a.factor * sum;
}

/* A network's flexible CG */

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
    uint64_t peak = 0;
    SVX_UNROLL for (size_t row = 0; row < SVX_PEAK_SIDE; row++)
    {
        double magnitude = fabs(a.values[svx_min_size(first + row * SVX_PEAK_SIDE, a.count - 1)]);
        uint64_t bits = svx_bits_of(magnitude);
        peak = bits > peak ? bits : peak;
    }
    if (peak > svx_atomic_load_64(a.peak)) svx_atomic_max_64(a.peak, peak);
}

#endif
