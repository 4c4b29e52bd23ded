/* Flexible CG on a network's Schur complement. It stops on the estimated error of the energy E or
 * of the solution, and never on the residual. */
#ifndef SVX_SOLVERS_NETWORK_CG_H
#define SVX_SOLVERS_NETWORK_CG_H

#include "mpi/sums.h"
#include "src/solvers/network/schur.h"

/* Replaces the network's own E by one that differs from it by a constant. */
typedef struct svx_energy {
    /* Of the solution as it has just been evaluated. Collective. */
    svx_status (*find)(void *self, double *energy);
    void *self;
    double least_minimum; /* the minimum is known to be either 0 or above this */
} svx_energy;

/* Estimated errors, or tolerances for them. A tolerance of 0 is not checked. */
typedef struct svx_errors {
    double energy;   /* relative; the minimum must be positive */
    double solution; /* in the max norm, relative to the larger of 1 and that of x */
} svx_errors;

typedef struct svx_estimate {
    double energy; /* never below the true minimum */
    svx_errors errors;
} svx_estimate;

enum { SVX_MOST_ITERATIONS = 500 };

typedef struct svx_cg_result {
    int iterations;
    svx_estimate last, history[SVX_MOST_ITERATIONS]; /* after each iteration */
} svx_cg_result;

typedef struct svx_cg {
    const svx_schur *problem;
    svx_energy energy;          /* the caller may set one */
    double *solution;           /* the caller's first guess goes here */
    void *residual, *direction; /* of the problem's type */
    void *work;                 /* holds z and S p in turn */
    struct svx_peaks *peaks;    /* pinned */
} svx_cg;

svx_status svx_cg_create(svx_arena *arena, const svx_schur *problem, svx_cg *out);
/* Iterates until the errors are within `goal`, reporting progress as `stage` unless that is NULL.
 * Its last call to the problem completes the solution. Collective. */
svx_status svx_cg_minimise(const svx_cg *cg, svx_errors goal, const char *stage,
                           svx_cg_result *out);

/* The max norm of all ranks' `count` values, or NaN if one is NaN. Collective. */
svx_status svx_max_norm(svx_context *ctx, size_t count, const double *values, double *out);

#endif
