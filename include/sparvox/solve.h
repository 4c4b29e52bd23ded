/* sparvox/solve.h: Krylov methods for A x = b, where A is a matrix or a function of yours.
 * Vectors are as in sparvox/vector.h. */
#ifndef SVX_SOLVE_H
#define SVX_SOLVE_H

#include <sparvox/matrix.h>
#include <sparvox/poisson.h>

SVX_BEGIN_DECLS

typedef enum svx_method {
    /** CG if A is symmetric and the preconditioner is not your own, or else BiCGStab. Where they
     * fail, MINRES and GMRES take over. */
    SVX_METHOD_AUTO,
    SVX_METHOD_CG,       /**< For a symmetric, definite A. */
    SVX_METHOD_MINRES,   /**< For a symmetric A. */
    SVX_METHOD_BICGSTAB, /**< For any A, in little memory. */
    SVX_METHOD_GMRES     /**< For any A; the most reliable. */
} svx_method;

/** "auto", "cg", "minres", "bicgstab" or "gmres"; NULL for anything else. */
SVX_API const char *svx_method_name(svx_method method);

/** A linear function of yours, which all ranks call together. It writes `out`, which does not
 * overlap `in`; on the GPU it may just queue that on svx_context_stream. Any status but SVX_OK ends
 * the solve on all ranks within an iteration, so a rank that fails must still talk to the others.
 */
typedef struct svx_linear_map {
    svx_status (*apply)(void *user, const double *in, double *out);
    void *user;
} svx_linear_map;

/** Set its members by name: zero gives each its default. All ranks pass the same. */
typedef struct svx_solve_options {
    svx_method method;
    /** For |b - A x| / |b| in the 2-norm; below 1. The default is 1e-8. */
    double tolerance;
    /** Of all methods together. The default is 10 times the rows, kept within 10,000 to 100,000. */
    int max_iterations;
    /** GMRES's iterations between restarts. The default starts at 30 and grows while it helps. */
    int restart;
    /** Yours, which should be about the inverse of A. For CG and MINRES it must be symmetric and
     * positive definite. The default is Jacobi, wherever the diagonal is known. */
    svx_linear_map preconditioner;
    bool no_preconditioner; /**< Turns the default one off. */
    /** Multigrid in place of Jacobi, where the rows are the voxels of the cycle's grid. */
    svx_poisson_cycle *cycle;
} svx_solve_options;

typedef struct svx_solve_result {
    svx_method method; /**< The last that ran; SVX_METHOD_AUTO if none was chosen. */
    int iterations;
    double residual; /**< |b - A x| / |b|, computed from the x that is returned. */
} svx_solve_result;

/** Improves the first guess in `x` until its true residual is within the tolerance. Collective.
 *  `options` and `result` may be NULL. SVX_ERR_CONVERGENCE: a breakdown, a zero on the diagonal
 *  under Jacobi, a stall or the iteration limit; `x` is then the best that was checked, and
 *  `*result` describes it. */
SVX_API svx_status svx_matrix_solve(const svx_matrix *matrix, const svx_solve_options *options,
                                    const double *b, double *x, svx_solve_result *result);

/** A square A that is never assembled. */
typedef struct svx_linear_operator {
    size_t rows; /**< This rank's. */
    svx_linear_map product;
    const double *diagonal; /**< A vector, for Jacobi; or NULL on all ranks that have rows. */
} svx_linear_operator;

/** Like svx_matrix_solve. */
SVX_API svx_status svx_linear_operator_solve(svx_context *ctx, const svx_linear_operator *a,
                                             const svx_solve_options *options, const double *b,
                                             double *x, svx_solve_result *result);

/** A linear function of yours on fields, which runs kernels to write every voxel of `out`. Both are
 * the solver's own vectors, lent for this call as fields of SVX_F64 with the background 0. Leave
 * `in`, b and x as they are. Failures are as for svx_linear_map. */
typedef svx_status svx_field_fn(void *user, svx_field *in, svx_field *out);

/** A square A with a row for each voxel of a grid. Set its members by name. */
typedef struct svx_field_operator {
    svx_field_fn *product;
    svx_field_fn *preconditioner; /**< Optional; it stands for that of svx_solve_options. */
    void *user;                   /**< Goes to both. */
    const svx_field *diagonal;    /**< Optional, for Jacobi. */
} svx_field_operator;

/** Like svx_matrix_solve, for fields of SVX_F64 on one grid. They may not be arrays. */
SVX_API svx_status svx_field_operator_solve(const svx_field_operator *a,
                                            const svx_solve_options *options, const svx_field *b,
                                            svx_field *x, svx_solve_result *result);

SVX_END_DECLS
#endif
