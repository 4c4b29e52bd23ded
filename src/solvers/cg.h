/* Flexible conjugate gradients on the energy E(x) = E(0) - 2 b.x + x.Ax. It stops on the error of
 * what is wanted, the minimum or the x that attains it, and never on the residual. */
#ifndef SVX_SOLVERS_CG_H
#define SVX_SOLVERS_CG_H

#include "kernels/launch/launch.h"
#include "mpi/exchange.h"
#include "mpi/sums.h"

/* The calls are collective in the manner of svx_exchange_run. They fill their input's ghosts
 * themselves, and leave this rank's part of a sum in `sums`, in back-end memory. */
typedef struct svx_energy {
    void *self;
    const svx_exchange *halo;
    /* residual = b - A x, and the sum is E(x), from the definition and without cancellation. */
    svx_status (*evaluate)(void *self, double *x, double *residual, svx_sums *sums);
    /* product = A direction, and the sum is direction . product. */
    void (*apply)(void *self, double *direction, double *product, svx_sums *sums);
    /* correction is about A^-1 residual. */
    void (*precondition)(void *self, const double *residual, double *correction);
    double least_minimum; /* if positive: the minimum is known to be either 0 or above this */
} svx_energy;

/* Errors, as estimated or as allowed. A goal of 0 leaves that error free. */
typedef struct svx_errors {
    double energy;   /* relative; the minimum must be positive */
    double solution; /* the largest in any entry, over the largest entry or 1 if that is more */
} svx_errors;

typedef struct svx_estimate {
    double energy; /* never below the true minimum */
    svx_errors errors;
} svx_estimate;

enum { SVX_MOST_ITERATIONS = 500 };

typedef struct svx_minimum {
    int iterations;
    svx_estimate last, history[SVX_MOST_ITERATIONS]; /* after each iteration */
} svx_minimum;

typedef struct svx_cg {
    svx_energy problem;
    double *solution; /* the caller's first guess goes here */
    double *residual, *product, *direction, *correction;
    svx_sums *sums;
    uint64_t *peaks;
} svx_cg;

svx_status svx_cg_create(svx_arena *arena, svx_energy problem, svx_cg *out);
/* Iterates until the errors are within `goal`, reporting progress as `stage` unless that is NULL.
 * Its last call to the problem evaluates the solution. Collective. */
svx_status svx_cg_minimise(const svx_cg *cg, svx_errors goal, const char *stage, svx_minimum *out);

/* The largest magnitude among the `count` values of each rank, or NaN if there is one. Collective.
 */
svx_status svx_peak_of(svx_context *ctx, size_t count, const double *values, double *out);

#endif
