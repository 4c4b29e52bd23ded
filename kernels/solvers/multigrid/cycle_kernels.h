/* The K-cycle's vector work. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_KERNELS_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_KERNELS_H

#include "kernels/backend/launch/choose.h"
#include "kernels/solvers/multigrid/graph_shared.h"
#include "kernels/solvers/multigrid/level_shared.h"

/* Sets a row's right-hand side. If there is a `guess`, it also does the first red half-sweep, which
 * starts from zero and so needs only the diagonal. */
SVX_FN void svx_set_rhs(svx_level_view level, size_t row, double rhs, double *guess)
{
    level.rhs[row] = rhs;
    if (guess) guess[row] = svx_double_only_if(row < level.reds, rhs * level.inverse_diagonal[row]);
}

SVX_FN double svx_sum_members(svx_aggregates aggregates, size_t i, const double *fine)
{
    double sum = 0;
    for (size_t k = aggregates.start[i], end = aggregates.start[i + 1]; k < end; k += SVX_BATCH) {
        SVX_UNROLL for (size_t j = 0; j < SVX_BATCH; j++)
        {
            sum += svx_double_only_if(j == 0 || k + j < end, fine[aggregates.member[k + j]]);
        }
    }
    return sum;
}

/* Per aggregate. */
SVX_MAP(restrict_residual, svx_aggregates aggregates; const double *residual; const uint32_t *place;
        svx_level_view coarse; double *guess;)
{
    svx_set_rhs(a.coarse, a.place[i], svx_sum_members(a.aggregates, i, a.residual), a.guess);
}

/* The same in two halves, between which the sums are gathered. */
SVX_MAP(restrict_own, svx_aggregates aggregates; const double *residual; double *sums;)
{
    a.sums[i] = svx_sum_members(a.aggregates, i, a.residual);
}

SVX_MAP(set_gathered_rhs, const double *sums; const uint32_t *place; svx_level_view coarse;
        double *guess;)
{
    svx_set_rhs(a.coarse, a.place[i], a.sums[i], a.guess);
}

/* The residual after the first step becomes the right-hand side of the second. Without
 * `lengths`, that step had the length 1. Clears `product`, unless that is `guess`. */
SVX_MAP(set_second_rhs, svx_level_view level; const svx_step_lengths *lengths;
        double *product, *guess;)
{
    svx_set_rhs(a.level, i, a.level.rhs[i] - (a.lengths ? a.lengths->first : 1) * a.product[i],
                a.guess);
    if (a.product != a.guess) a.product[i] = 0;
}

SVX_FN double svx_correction_at(svx_correction correction, size_t row)
{
    if (!correction.lengths) return correction.overcorrection * correction.direction[0][row];
    return correction.overcorrection * (correction.lengths->first * correction.direction[0][row] +
                                        correction.lengths->second * correction.direction[1][row]);
}

/* Per row of a gathered level, in the order of their ids. */
SVX_MAP(take_correction, const uint32_t *place; svx_correction correction; double *values;)
{
    a.values[i] = svx_correction_at(a.correction, a.place[i]);
}

/* Without `from`, it writes zeros. A GPU starts this sooner than a copy. */
SVX_MAP(copy_ghosts, size_t first; const double *from; double *to;)
{
    a.to[a.first + i] = a.from ? a.from[a.first + i] : 0;
}

/* For one item, with the sums of both steps over all ranks. The second went on from a first of
 * length 1. The two directions span the same space as with the best length, so both lengths could
 * wait for one reduction. */
SVX_MAP(find_both_lengths, const svx_sums *sums; svx_step_lengths * lengths;)
{
    svx_step_lengths none = {0, 0, 0}, first = svx_update_lengths(none, 0, a.sums[0]);
    svx_sums second = a.sums[1];
    second.of[1] += (1 - first.first) * second.of[2];
    a.lengths[i] = svx_update_lengths(first, 1, second);
}

/* Per aggregate. Adds to `fine`, or with `replace` overwrites it. */
SVX_MAP(prolong, svx_aggregates aggregates; const uint32_t *place; svx_correction correction;
        bool replace; double *fine;)
{
    size_t row = a.place[i], end = a.aggregates.start[i + 1];
    double value = svx_correction_at(a.correction, row);
    for (size_t k = a.aggregates.start[i]; k < end; k += SVX_BATCH) {
        const uint32_t *batch = a.aggregates.member + k;
        size_t member[SVX_BATCH];
        double result[SVX_BATCH];
        SVX_UNROLL for (size_t j = 0; j < SVX_BATCH; j++)
        {
            member[j] = batch[svx_only_if(k + j < end, j)];
            result[j] = a.replace ? value : a.fine[member[j]] + value;
        }
        SVX_UNROLL for (size_t j = 0; j < SVX_BATCH; j++) a.fine[member[j]] = result[j];
    }
}

/* The same per ghost of the finer level, which saves an exchange there. */
SVX_MAP(prolong_ghosts, svx_ghost_parents ghosts; const uint32_t *place; svx_correction correction;
        bool replace; double *fine;)
{
    size_t ghost = a.ghosts.first + i;
    uint32_t parent = a.ghosts.parent[i];
    double value = parent == SVX_NONE ? 0 : svx_correction_at(a.correction, a.place[parent]);
    a.fine[ghost] = a.replace ? value : a.fine[ghost] + value;
}

#endif
