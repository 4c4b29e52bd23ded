/* The K-cycle's vector work. */
#ifndef SVX_KERNELS_CYCLE_KERNELS_H
#define SVX_KERNELS_CYCLE_KERNELS_H

#include "kernels/multigrid/cycle_shared.h"

/* Sets a row's right-hand side, and takes the red half-sweep from zero, which needs no links. */
SVX_FN void svx_pose(svx_level_view level, size_t row, double rhs, double *guess)
{
    level.rhs[row] = rhs;
    guess[row] = rhs * level.inverse_diagonal[row] * (row < level.reds ? 1.0 : 0.0);
}

SVX_FN double svx_sum_members(svx_aggregates aggregates, size_t i, const double *fine)
{
    double sum = 0;
    for (uint32_t k = aggregates.start[i]; k < aggregates.start[i + 1]; k++)
        sum += fine[aggregates.member[k]];
    return sum;
}

/* Per aggregate. */
SVX_MAP(restrict_residual, svx_aggregates aggregates; const double *residual; const uint32_t *place;
        svx_level_view coarse; double *guess;)
{
    svx_pose(a.coarse, a.place[i], svx_sum_members(a.aggregates, i, a.residual), a.guess);
}

/* The same in two halves, between which the ranks share their sums. */
SVX_MAP(restrict_own, svx_aggregates aggregates; const double *residual; double *sums;)
{
    a.sums[i] = svx_sum_members(a.aggregates, i, a.residual);
}

SVX_MAP(pose_shared, const double *sums; const uint32_t *place; svx_level_view coarse;
        double *guess;)
{
    svx_pose(a.coarse, a.place[i], a.sums[i], a.guess);
}

/* Poses what the first trial left unsolved. */
SVX_MAP(pose_remainder, svx_level_view level; svx_answer answer; const double *product;
        double *guess;)
{
    svx_pose(a.level, i, a.level.rhs[i] - svx_first_step(a.answer) * a.product[i], a.guess);
}

/* Per aggregate. Adds to `fine`, or with `replace` overwrites it. */
SVX_MAP(prolong, svx_aggregates aggregates; const uint32_t *place; svx_answer answer; bool replace;
        double *fine;)
{
    svx_mix mix = svx_best_mix(a.answer);
    uint32_t row = a.place[i];
    double value = mix.first * a.answer.trial[0][row] + mix.second * a.answer.trial[1][row];
    for (uint32_t k = a.aggregates.start[i]; k < a.aggregates.start[i + 1]; k++) {
        double *member = &a.fine[a.aggregates.member[k]];
        *member = a.replace ? value : *member + value;
    }
}

#endif
