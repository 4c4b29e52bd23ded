/* The K-cycle's vector work. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_KERNELS_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_KERNELS_H

#include "kernels/backend/launch/choose.h"
#include "kernels/solvers/multigrid/graph_shared.h"
#include "kernels/solvers/multigrid/level_shared.h"

/* Sets a row's right-hand side. If there is a `guess`, it also does the first red half-sweep, which
 * starts from zero and so needs only the diagonal. */
SVX_FN void svx_set_rhs(svx_type type, svx_level_view level, size_t row, double rhs, void *guess)
{
    double relaxed =
        svx_double_only_if(row < level.reds, guess ? rhs * level.inverse_diagonal[row] : 0);
    svx_value_store(type, level.rhs, row, rhs);
    if (guess) svx_value_store(type, guess, row, relaxed);
}

SVX_FN double svx_sum_batch(svx_type type, svx_batch batch, const void *fine)
{
    double sum = 0;
    SVX_UNROLL for (size_t j = 0; j < SVX_BATCH; j++)
    {
        sum += svx_double_only_if(j < batch.count, svx_value_load(type, fine, batch.member[j]));
    }
    return sum;
}

SVX_FN double svx_sum_members(svx_type type, svx_aggregates aggregates, size_t i, const void *fine)
{
    if (aggregates.packed) {
        svx_batch batch = svx_unpack_batch(aggregates.packed[i]);
        return batch.count > 0 ? svx_sum_batch(type, batch, fine) : 0;
    }
    double sum = 0;
    for (size_t k = aggregates.start[i], end = aggregates.start[i + 1]; k < end; k += SVX_BATCH)
        sum += svx_sum_batch(type, svx_batch_from(aggregates, k, end), fine);
    return sum;
}

/* Per aggregate. */
SVX_REAL_MAP(restrict_residual, svx_aggregates aggregates; const void *residual;
             const uint32_t *place; svx_level_view coarse; void *guess;)
{
    size_t row = a.place[i];
    svx_set_rhs(a.type, a.coarse, row, svx_sum_members(a.type, a.aggregates, i, a.residual),
                a.guess);
}

/* The same in two halves, between which the sums are gathered. */
SVX_REAL_MAP(restrict_own, svx_aggregates aggregates; const void *residual; void *sums;)
{
    SVX_SET(a.sums, i, svx_sum_members(a.type, a.aggregates, i, a.residual));
}

SVX_REAL_MAP(set_gathered_rhs, const void *sums; const uint32_t *place; svx_level_view coarse;
             void *guess;)
{
    svx_set_rhs(a.type, a.coarse, a.place[i], SVX_GET(a.sums, i), a.guess);
}

/* The residual after the first step becomes the right-hand side of the second. Without
 * `lengths`, that step had the length 1. Clears `product`, unless that is `guess`. */
SVX_REAL_MAP(set_second_rhs, svx_level_view level; const svx_step_lengths *lengths;
             void *product, *guess;)
{
    double length = a.lengths ? a.lengths->first : 1;
    svx_set_rhs(a.type, a.level, i, SVX_GET(a.level.rhs, i) - length * SVX_GET(a.product, i),
                a.guess);
    if (a.product != a.guess) SVX_SET(a.product, i, 0);
}

SVX_FN double svx_correction_at(svx_type type, svx_correction correction, size_t row)
{
    double value = svx_value_load(type, correction.direction[0], row);
    if (correction.lengths)
        value = correction.lengths->first * value +
                correction.lengths->second * svx_value_load(type, correction.direction[1], row);
    return correction.overcorrection * value;
}

/* Per row of a gathered level, in the order of their ids. */
SVX_REAL_MAP(take_correction, const uint32_t *place; svx_correction correction; void *values;)
{
    SVX_SET(a.values, i, svx_correction_at(a.type, a.correction, a.place[i]));
}

/* Without `from`, it writes zeros. A GPU starts this sooner than a copy. */
SVX_REAL_MAP(copy_ghosts, size_t first; const void *from; void *to;)
{
    SVX_SET(a.to, a.first + i, a.from ? SVX_GET(a.from, a.first + i) : 0);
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

/* Adds to `fine`, or with `replace` overwrites it. */
SVX_FN void svx_correct_batch(svx_type type, svx_batch batch, double value, bool replace,
                              void *fine)
{
    double result[SVX_BATCH];
    SVX_UNROLL for (size_t j = 0; j < SVX_BATCH; j++)
    {
        result[j] = replace ? value : svx_value_load(type, fine, batch.member[j]) + value;
    }
    SVX_UNROLL for (size_t j = 0; j < SVX_BATCH; j++)
        svx_value_store(type, fine, batch.member[j], result[j]);
}

/* Per aggregate. */
SVX_REAL_MAP(prolong, svx_aggregates aggregates; const uint32_t *place; svx_correction correction;
             bool replace; void *fine;)
{
    size_t row = a.place[i];
    if (a.aggregates.packed) {
        svx_batch batch = svx_unpack_batch(a.aggregates.packed[i]);
        double value = svx_correction_at(a.type, a.correction, row);
        if (batch.count > 0) svx_correct_batch(a.type, batch, value, a.replace, a.fine);
        return;
    }
    size_t k = a.aggregates.start[i], end = a.aggregates.start[i + 1];
    double value = svx_correction_at(a.type, a.correction, row);
    for (; k < end; k += SVX_BATCH)
        svx_correct_batch(a.type, svx_batch_from(a.aggregates, k, end), value, a.replace, a.fine);
}

/* The same per ghost of the finer level, which saves an exchange there. */
SVX_REAL_MAP(prolong_ghosts, svx_ghost_parents ghosts; const uint32_t *place;
             svx_correction correction; bool replace; void *fine;)
{
    size_t ghost = a.ghosts.first + i;
    uint32_t parent = a.ghosts.parent[i];
    double value =
        parent == SVX_NONE ? 0 : svx_correction_at(a.type, a.correction, a.place[parent]);
    SVX_SET(a.fine, ghost, a.replace ? value : SVX_GET(a.fine, ghost) + value);
}

#endif
