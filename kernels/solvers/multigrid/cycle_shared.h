/* The K-cycle's scalars, which never leave the back end. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_SHARED_H

#include "kernels/backend/launch/launch.h"

/* How much of each of its two trials goes into a level's answer. */
typedef struct svx_mix {
    double first, second;
    double curvature; /* along the first */
} svx_mix;

/* The mix after step 0 or 1 of flexible conjugate gradients (Notay and Vassilevski, 2008), given
 * the sums of SVX_MEASURE. A trial of zero, from a right-hand side of zero, has no curvature. */
SVX_FN svx_mix svx_improve_mix(svx_mix mix, int step, svx_sums sums)
{
    if (step == 0) {
        svx_mix alone = {sums.of[0] > 0 ? sums.of[1] / sums.of[0] : 0, 0, sums.of[0]};
        return alone;
    }
    if (!(mix.curvature > 0 && sums.of[0] > 0)) return mix;
    double overlap = sums.of[2] / mix.curvature, curvature = sums.of[0] - overlap * sums.of[2];
    /* Less than this is rounding, and means that the second trial points along the first. */
    if (!(curvature > 1e-5 * sums.of[0])) return mix;
    mix.second = sums.of[1] / curvature;
    mix.first -= overlap * mix.second;
    return mix;
}

/* A level's answer is `gain` times a mix of its trials. In a linear cycle the mix never changes. */
typedef struct svx_answer {
    double gain;
    double *trial[2];
    svx_mix *mix;
} svx_answer;

#endif
