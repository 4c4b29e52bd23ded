/* What the Krylov methods share. A solve is a series of runs, one for each restart. A run starts
 * from the true residual, scaled to length 1, and iterates until its recurrence says to stop. */
#ifndef SVX_SOLVERS_KRYLOV_RUN_H
#define SVX_SOLVERS_KRYLOV_RUN_H

#include "kernels/solvers/krylov/krylov_kernels.h"
#include "src/solvers/krylov/krylov.h"

typedef enum svx_stop_reason {
    SVX_STOP_CONVERGED,  /* at the goal or the end of its precision, by the recurrence */
    SVX_STOP_MONITOR,    /* by the monitor's wish */
    SVX_STOP_AT_LIMIT,   /* at the iteration limit */
    SVX_STOP_RESTART,    /* GMRES's basis is full */
    SVX_STOP_INDEFINITE, /* CG found the matrix indefinite */
    SVX_STOP_BAD_PRECONDITIONER,
    SVX_STOP_BROKE_DOWN
} svx_stop_reason;

typedef struct svx_krylov {
    svx_context *ctx;
    svx_arena memory;
    svx_krylov_problem problem; /* with the defaults filled in */
    size_t rows, b_rows;
    double *weights; /* Jacobi's inverse diagonal, or NULL */

    double **vectors; /* the first holds the residual when a run starts */
    size_t vector_count;
    svx_sums *sums; /* pinned, so kernels write to them directly; see svx_krylov_collect */
    size_t sum_count;

    double b_norm, unit; /* the latter is the length of the residual before it was scaled */
    double goal;         /* this run's tolerance for the relative residual */
    int iterations, limit, restart;
    double least_estimate;
    int stagnation_limit; /* unless 0: stop once so many iterations do not halve the residual */
    int halved_at;
    double halved_residual; /* the residual when it last halved */
    svx_stop_reason reason;

    svx_status failure; /* of the caller's functions on this rank; the first sticks */
    char failure_message[SVX_MESSAGE_BYTES];
} svx_krylov;

/* One that the operator may be given. NULL on failure, as from the arena. */
double *svx_krylov_new_vector(const svx_krylov *k, svx_arena *arena);
/* Allocates up to so many vectors and sums. Existing vectors are kept. Collective. */
svx_status svx_krylov_reserve(svx_krylov *k, size_t vectors, size_t sums);

void svx_krylov_apply(svx_krylov *k, const double *in, double *out);
void svx_krylov_precondition(svx_krylov *k, const double *in, double *out);
void svx_krylov_clear(const svx_krylov *k, double *vector);
void svx_krylov_copy(const svx_krylov *k, double *to, const double *from);
/* sum = factor (sum + the `vectors` times their `weights`). `count` is not 0. */
void svx_krylov_maxpy(const svx_krylov *k, size_t count, double *const *vectors,
                      const double *weights, double factor, double *sum);

/* Waits for the first `count` sums, and adds them up over the ranks. The same reduction tells of a
 * failure on any rank, so no second one is needed. */
svx_status svx_krylov_collect(svx_krylov *k, size_t count);

/* Counts an iteration that left a scaled residual with the sum of squares `square`. False, with
 * `reason` set, if the run is over. */
bool svx_krylov_continues(svx_krylov *k, double square);

/* For a run to return. */
static inline svx_status svx_krylov_stop(svx_krylov *k, svx_stop_reason reason)
{
    k->reason = reason;
    return SVX_OK;
}

/* Each makes one run. A breakdown sets `reason` and still returns SVX_OK. */
svx_status svx_krylov_cg(svx_krylov *k);
svx_status svx_krylov_minres(svx_krylov *k);
svx_status svx_krylov_bicgstab(svx_krylov *k);
svx_status svx_krylov_gmres(svx_krylov *k);

#endif
