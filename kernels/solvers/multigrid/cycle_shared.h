/* The K-cycle's scalars, which never leave the back end. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_SHARED_H

#include "kernels/backend/launch/launch.h"

/* How much of each of its two trials goes into a level's answer. */
typedef struct svx_step_lengths {
    double first, second;
    double curvature; /* along the first */
} svx_step_lengths;

/* The mix after step 0 or 1 of flexible conjugate gradients (Notay and Vassilevski, 2008), given
 * the sums of SVX_MEASURE. A trial of zero, from a right-hand side of zero, has no curvature. */
SVX_FN svx_step_lengths svx_update_lengths(svx_step_lengths lengths, int step, svx_sums sums)
{
    if (step == 0) {
        svx_step_lengths alone = {sums.of[0] > 0 ? sums.of[1] / sums.of[0] : 0, 0, sums.of[0]};
        return alone;
    }
    if (!(lengths.curvature > 0 && sums.of[0] > 0)) return lengths;
    double overlap = sums.of[2] / lengths.curvature, curvature = sums.of[0] - overlap * sums.of[2];
    /* Less than this is rounding, and means that the second trial points along the first. */
    if (!(curvature > 1e-5 * sums.of[0])) return lengths;
    lengths.second = sums.of[1] / curvature;
    lengths.first -= overlap * lengths.second;
    return lengths;
}

/* A level's answer is `gain` times a mix of its trials. In a linear cycle the mix never changes. */
typedef struct svx_correction {
    double overcorrection;
    double *direction[2];
    svx_step_lengths *lengths;
} svx_correction;

#endif
