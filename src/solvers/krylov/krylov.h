/* The Krylov methods of sparvox/solve.h, with what the library's own solvers need besides. */
#ifndef SVX_SOLVERS_KRYLOV_KRYLOV_H
#define SVX_SOLVERS_KRYLOV_KRYLOV_H

#include <sparvox/solve.h>

#include "core/context.h"

SVX_BEGIN_DECLS

/* The state of MINRES, alike on all ranks. */
typedef struct svx_krylov_step {
    int iterations;
    double stationary; /* 2 b.x - x.Ax */
    double energy;     /* r . Pr, for the residual r and the preconditioner P */
} svx_krylov_step;

/* The caller's own convergence test for MINRES, which reports any progress itself. It is called
 * after each iteration with the recurrences' values. Once it is content with those, it is called
 * again with the true ones, and the solve goes on unless it still is.
 *
 * A monitor saves two vectors: the residual, and the best x, so a failed solve keeps its last. */
typedef struct svx_krylov_monitor {
    bool (*is_done)(void *user, svx_krylov_step step);
    void *user;
} svx_krylov_monitor;

/* The operator and the preconditioner once more, for vectors of floats. With these and a monitor,
 * MINRES keeps its work vectors in single precision, and restarts from the true residual whenever
 * that has been used up: iterative refinement. */
typedef struct svx_float_maps {
    void (*product)(void *user, const float *in, float *out);
    void (*preconditioner)(void *user, const float *in, float *out);
    void *user;
} svx_float_maps;

typedef struct svx_krylov_problem {
    svx_linear_operator a;
    svx_solve_options options;
    svx_krylov_monitor monitor;
    svx_float_maps in_floats;
    const double *b;
    const uint32_t
        *b_places; /* if given, b has `b_count` entries, for these rows; the others are 0 */
    size_t b_count;
    double *x;
    size_t padding; /* zeros behind each work vector, which the methods never touch */
} svx_krylov_problem;

/* Collective. An iteration waits for the back end and the other ranks twice; CG with a
 * preconditioner of the caller's too. Besides x and b, CG takes 3 vectors (4 with that
 * preconditioner), MINRES 7, BiCGStab 6 and GMRES 2 more than its restart length; Jacobi and the
 * best x take one each. */
svx_status svx_krylov_solve(svx_context *ctx, const svx_krylov_problem *problem,
                            svx_solve_result *result);

SVX_END_DECLS
#endif
