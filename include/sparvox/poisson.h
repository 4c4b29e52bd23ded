/* sparvox/poisson.h: solves -div(a grad u) + b u = f on a grid. See docs/reference/poisson.md. */
#ifndef SVX_POISSON_H
#define SVX_POISSON_H

#include <sparvox/field.h>

SVX_BEGIN_DECLS

/** The largest ratio of two conductances, and the range of tolerances, that a solve accepts. A
 * conductance is a coefficient over the square of a voxel's edge. */
#define SVX_MAX_CONTRAST 1e9
#define SVX_MIN_TOLERANCE 1e-10
#define SVX_MAX_TOLERANCE 0.1

/** The values of `field`, of any type; or if that is NULL, `constant` everywhere. */
typedef struct svx_quantity {
    const svx_field *field;
    double constant;
} svx_quantity;

/** A face of the box, half a voxel beyond the outermost centres. It is closed unless `fixed`. */
typedef struct svx_face {
    bool fixed;
    double value;
} svx_face;

/** Nothing flows into absent voxels. Lengths are the domain's. Set its members by name: all but `a`
 *  may be left zero. */
typedef struct svx_poisson_problem {
    svx_quantity a; /**< Positive. Two neighbours are joined by the harmonic mean of theirs. */
    svx_quantity b; /**< Not negative. */
    const svx_field *fixed; /**< If given: u keeps its value wherever this is not 0. */
    svx_face faces[3][2];   /**< By axis, low then high. A fixed one needs a closed axis. */
} svx_poisson_problem;

typedef struct svx_poisson svx_poisson;

typedef struct svx_poisson_result {
    double error_estimate; /**< The largest error in u, over its largest magnitude. */
    int iterations;
} svx_poisson_result;

/** Sets up the multigrid, which serves until the grid's voxels or their ranks change. Collective.
 * Borrows `grid`, but not the problem or its fields. On failure `*out` is NULL. */
SVX_API svx_status svx_poisson_create(svx_grid *grid, const svx_poisson_problem *problem,
                                      svx_poisson **out);

/** Improves `u`, a field of SVX_F32 or SVX_F64, until its estimated error is within `tolerance`.
 * Collective. On failure `u` is as it was. `result` may be NULL.
 *
 * A cluster with no fixed voxel or face and b = 0 leaves a constant free, so it keeps the mean of
 * its starting values. Unless f adds up to 0 over such a cluster there is no solution:
 * SVX_ERR_ARGUMENT. An imbalance that is rounding, or negligible for u, is removed instead. An f
 * that is negligible costs no iterations. */
SVX_API svx_status svx_poisson_solve(svx_poisson *poisson, svx_quantity f, double tolerance,
                                     svx_field *u, svx_poisson_result *result);
SVX_API void svx_poisson_destroy(svx_poisson *poisson); /**< Accepts NULL. */

/** One multigrid cycle, to precondition the methods of sparvox/solve.h. It is a linear, symmetric
 *  and positive definite function from f to roughly u, where every fixed value counts as 0. On the
 *  fixed voxels it is the identity. */
typedef struct svx_poisson_cycle svx_poisson_cycle;

/** Like svx_poisson_create. */
SVX_API svx_status svx_poisson_cycle_create(svx_grid *grid, const svx_poisson_problem *problem,
                                            svx_poisson_cycle **out);
/** For a preconditioner of several parts; svx_solve_options takes a cycle by itself. The fields are
 *  of SVX_F64, and may be the same. Collective. */
SVX_API svx_status svx_poisson_cycle_apply(svx_poisson_cycle *cycle, const svx_field *in,
                                           svx_field *out);
SVX_API void svx_poisson_cycle_destroy(svx_poisson_cycle *cycle); /**< Accepts NULL. */

SVX_END_DECLS
#endif
