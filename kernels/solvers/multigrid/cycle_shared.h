/* The K-cycle's scalars, which never leave the back end. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_SHARED_H

#include "kernels/backend/launch/launch.h"

/* The coefficients of the two directions p0 and p1 in a level's solution. */
typedef struct svx_step_lengths {
    double first, second;
    double curvature; /* p0 . A p0 */
} svx_step_lengths;

/* The coefficients after step 0 or 1 of flexible CG (Notay and Vassilevski, 2008), from the sums of
 * SVX_MULTIPLY. A right-hand side of zero gives a direction of zero, which has no curvature. */
SVX_FN svx_step_lengths svx_update_lengths(svx_step_lengths lengths, int step, svx_sums sums)
{
    if (step == 0) {
        svx_step_lengths alone = {sums.of[0] > 0 ? sums.of[1] / sums.of[0] : 0, 0, sums.of[0]};
        return alone;
    }
    if (!(lengths.curvature > 0 && sums.of[0] > 0)) return lengths;
    double overlap = sums.of[2] / lengths.curvature, curvature = sums.of[0] - overlap * sums.of[2];
    /* Anything less is rounding, and means that p1 is parallel to p0. */
    if (!(curvature > 1e-5 * sums.of[0])) return lengths;
    lengths.second = sums.of[1] / curvature;
    lengths.first -= overlap * lengths.second;
    return lengths;
}

/* The correction is overcorrection (first p0 + second p1). A linear cycle has no lengths, and
 * only p0. */
typedef struct svx_correction {
    double overcorrection;
    void *direction[2];
    svx_step_lengths *lengths;
} svx_correction;

#endif
