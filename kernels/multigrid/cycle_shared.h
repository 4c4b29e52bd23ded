/* The K-cycle's scalars, which never leave the back end. */
#ifndef SVX_KERNELS_CYCLE_SHARED_H
#define SVX_KERNELS_CYCLE_SHARED_H

#include "kernels/multigrid/graph_shared.h"
#include "kernels/multigrid/level_shared.h"

/* A level's answer is the best mix of its one or two trials, or with none, `trial[0]` as it is. In
 * a linear cycle it is their sum times a fixed gain. */
typedef struct svx_answer {
    int trials;
    double gain; /* 0 in a K-cycle */
    double *trial[2];
    svx_sums *sums; /* of each trial, or zeros; the second's also against A times the first */
} svx_answer;

/* A trial of zero, from a right-hand side of zero, has no curvature. The choices below are made
 * after dividing, so that a CPU loop can hoist them. */
SVX_FN double svx_first_step(svx_answer answer)
{
    double curvature = answer.sums[0].of[0], step = answer.sums[0].of[1] / curvature;
    step = curvature > 0 ? step : 0;
    return answer.gain > 0 ? 1 : step;
}

typedef struct svx_mix {
    double first, second;
} svx_mix;

/* Two steps of flexible conjugate gradients (Notay and Vassilevski, 2008). */
SVX_FN svx_mix svx_best_mix(svx_answer answer)
{
    svx_sums later = answer.sums[1];
    double overlap = later.of[2] / answer.sums[0].of[0];
    double curvature = later.of[0] - overlap * later.of[2];
    double first = svx_first_step(answer), second = later.of[1] / curvature;
    /* Less than this is rounding, and means that the second trial points along the first. */
    bool helps = (answer.sums[0].of[0] > 0) & (later.of[0] > 0) & (curvature > 1e-5 * later.of[0]);
    first = helps ? first - overlap * second : first;
    svx_mix mix = {answer.trials > 0 ? first : 1, helps ? second : 0};
    svx_mix fixed = {answer.gain, answer.trials > 1 ? answer.gain : 0};
    return answer.gain > 0 ? fixed : mix;
}

#endif
