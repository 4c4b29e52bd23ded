/* The Krylov methods of sparvox/solve.h, with what the library's own solvers need besides. */
#ifndef SVX_SOLVERS_KRYLOV_KRYLOV_H
#define SVX_SOLVERS_KRYLOV_KRYLOV_H

#include <sparvox/solve.h>

#include "core/context.h"

SVX_BEGIN_DECLS

/* The recurrences' estimates for the present x, alike on all ranks. */
typedef struct svx_krylov_step {
    int iterations;
    double residual;   /* relative */
    double stationary; /* 2 b.x - x.Ax under MINRES, from the first iteration on; or else NaN */
    double energy;     /* likewise r . Pr, for the preconditioner P */
} svx_krylov_step;

/* The caller's own convergence test. It is called after each iteration, costs no further pass or
 * reduction, and reports any progress itself. With it, a failed solve keeps its last x instead of
 * its best, which saves a vector. */
typedef struct svx_krylov_monitor {
    bool (*is_done)(void *user, svx_krylov_step step);
    void *user;
} svx_krylov_monitor;

typedef struct svx_krylov_problem {
    svx_linear_operator a;
    svx_solve_options options;
    svx_krylov_monitor monitor;
    const double *b;
    size_t b_zeros; /* so many last rows of b are 0, and not stored */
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
