/* The vector work of the Krylov methods. They are bound by memory, so each kernel does all that can
 * be done in one pass. */
#ifndef SVX_KERNELS_SOLVERS_KRYLOV_KRYLOV_KERNELS_H
#define SVX_KERNELS_SOLVERS_KRYLOV_KRYLOV_KERNELS_H

#include <math.h>

#include "kernels/backend/launch/launch.h"

/* Set-up and restarts */

SVX_REAL_MAP(add_scaled, double factor; const void *terms; void *sums;)
{
    SVX_SET(a.sums, i, SVX_GET(a.sums, i) + a.factor * SVX_GET(a.terms, i));
}

SVX_REAL_MAP(copy_doubles, const double *from; void *to;)
{
    SVX_SET(a.to, i, a.from[i]);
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
SVX_REAL_TOTAL(krylov_dots, const void *vector, *first, *second, *third;)
{
    double here = SVX_GET(a.vector, i);
    return svx_terms(here * SVX_GET(a.first, i), here * SVX_GET(a.second, i),
                     here * SVX_GET(a.third, i));
}

/* In these two, `b` is a whole vector, or else has entries for some `places` alone. */
SVX_MAP(krylov_subtract, const double *b; const uint32_t *places; double *vector;)
{
    a.vector[a.places ? a.places[i] : i] -= a.b[i];
}

SVX_TOTAL(krylov_rhs_dot, const double *b; const uint32_t *places; const double *vector;)
{
    return svx_terms(a.b[i] * a.vector[a.places ? a.places[i] : i], 0, 0);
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

SVX_REAL_MAP(minres_lanczos, double of_product, of_newer, of_older; const void *product, *newer;
             void *older;)
{
    SVX_SET(a.older, i,
            a.of_product * SVX_GET(a.product, i) + a.of_newer * SVX_GET(a.newer, i) +
                a.of_older * SVX_GET(a.older, i));
}

/* Replaces the older direction, and moves x along the new one. */
SVX_REAL_MAP(minres_advance, double of_z, of_newer, of_older, step; const void *z, *newer;
             void *older; double *x;)
{
    double direction = a.of_z * SVX_GET(a.z, i) + a.of_newer * SVX_GET(a.newer, i) +
                       a.of_older * SVX_GET(a.older, i);
    double x = a.x[i] + a.step * direction;
    SVX_SET(a.older, i, direction);
    a.x[i] = x;
}

/* Sums r . r. */
SVX_TOTAL(minres_residual, double of_r, of_v; const double *v; double *r;)
{
    double r = a.of_r * a.r[i] + a.of_v * a.v[i];
    a.r[i] = r;
    return svx_terms(r * r, 0, 0);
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

SVX_FN svx_sums svx_new_direction(svx_type type, const void *correction, double beta,
                                  void *direction, size_t i)
{
    double z = svx_value_load(type, correction, i),
           p = z + beta * svx_value_load(type, direction, i);
    svx_value_store(type, direction, i, p);
    return svx_terms(fabs(z), fabs(p), 0);
}

SVX_REAL_MAP(cg_direction, const void *correction; double beta; void *direction;)
{
    svx_new_direction(a.type, a.correction, a.beta, a.direction, i);
}

/* The same, with the max norms of z and p. */
SVX_REAL_LARGEST(cg_watched_direction, const void *correction; double beta; void *direction;)
{
    return svx_new_direction(a.type, a.correction, a.beta, a.direction, i);
}

SVX_FN double svx_take_step(svx_type type, double alpha, const void *direction, const void *product,
                            double *solution, void *residual, size_t i)
{
    double x = solution[i] + alpha * svx_value_load(type, direction, i);
    double r = svx_value_load(type, residual, i) - alpha * svx_value_load(type, product, i);
    svx_value_store(type, residual, i, r);
    return solution[i] = x;
}

SVX_REAL_MAP(cg_step, double alpha; const void *direction, *product; double *solution;
             void *residual;)
{
    svx_take_step(a.type, a.alpha, a.direction, a.product, a.solution, a.residual, i);
}

/* The same, with the max norm of x. */
SVX_REAL_LARGEST(cg_watched_step, double alpha; const void *direction, *product; double *solution;
                 void *residual;)
{
    double x = svx_take_step(a.type, a.alpha, a.direction, a.product, a.solution, a.residual, i);
    return svx_terms(fabs(x), 0, 0);
}

/* The second term is 1 if a value is NaN. */
SVX_REAL_LARGEST(max_norm, const void *values;)
{
    double value = SVX_GET(a.values, i);
    return svx_terms(fabs(value), value != value, 0);
}

#endif
