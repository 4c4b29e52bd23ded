/* The K-cycle's vector work. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_KERNELS_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_CYCLE_KERNELS_H

#include "kernels/backend/launch/choose.h"
#include "kernels/solvers/multigrid/graph_shared.h"
#include "kernels/solvers/multigrid/level_shared.h"

/* The first red half-sweep starts from zero, so it only multiplies the right-hand side by this. */
SVX_FN double svx_first_relaxation(svx_level_view level, size_t row, const void *guess)
{
    return svx_double_only_if(row < level.reds, guess ? level.inverse_diagonal[row] : 0);
}

/* If there is a `guess`, this also does that half-sweep, given its `factor`. */
SVX_FN void svx_set_rhs(svx_type type, svx_level_view level, size_t row, double rhs, double factor,
                        void *guess)
{
    svx_value_store(type, level.rhs, row, rhs);
    if (guess) svx_value_store(type, guess, row, factor * rhs);
}

/* The CPU has no teams, and is faster for knowing it. */
SVX_FN unsigned svx_team_shift(svx_aggregates aggregates)
{
#ifdef __CUDACC__
    return aggregates.team_shift;
#else
    (void)aggregates;
    return 0;
#endif
}

/* An item's share of an aggregate's members: a batch, and where their list goes on. */
typedef struct svx_members {
    svx_batch batch;
    uint32_t next, end;
} svx_members;

SVX_FN svx_members svx_next_batch(svx_aggregates aggregates, svx_members members)
{
    uint32_t shift = svx_team_shift(aggregates), left = members.end - members.next;
    members.batch.count = (left + (1U << shift) - 1) >> shift;
    SVX_UNROLL for (uint32_t j = 0; j < SVX_BATCH; j++)
    {
        members.batch.member[j] =
            aggregates.member[members.next + svx_only_if(j < members.batch.count, j << shift)];
    }
    members.next += (uint32_t)svx_min_size(left, (size_t)SVX_BATCH << shift);
    return members;
}

SVX_FN svx_members svx_members_of(svx_aggregates aggregates, size_t item)
{
    svx_members members = {{{0}, 0}, 0, 0};
    if (aggregates.packed) {
        members.batch = svx_unpack_batch(aggregates.packed[item]);
        return members;
    }
    size_t nth = item >> svx_team_shift(aggregates);
    members.next = aggregates.start[nth] + (uint32_t)(item - (nth << svx_team_shift(aggregates)));
    members.end = aggregates.start[nth + 1];
    return members.next < members.end ? svx_next_batch(aggregates, members) : members;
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

/* Over the whole team. */
SVX_FN double svx_sum_members(svx_type type, svx_aggregates aggregates, svx_members members,
                              const void *fine)
{
    double sum = members.batch.count > 0 ? svx_sum_batch(type, members.batch, fine) : 0;
    while (members.next < members.end) {
        members = svx_next_batch(aggregates, members);
        sum += svx_sum_batch(type, members.batch, fine);
    }
#ifdef __CUDA_ARCH__
    unsigned size = 1U << aggregates.team_shift;
    unsigned team = ((1U << size) - 1) << (threadIdx.x & (warpSize - size));
    for (unsigned step = size / 2; step > 0; step /= 2) sum += __shfl_xor_sync(team, sum, step);
#endif
    return sum;
}

/* This, restrict_own and prolong have a team of items for each aggregate. */
SVX_EAGER_REAL_MAP(restrict_residual, svx_aggregates aggregates; const void *residual;
                   const uint32_t *place; svx_level_view coarse; void *guess;)
{
    size_t nth = i >> svx_team_shift(a.aggregates), row = a.place[nth];
    svx_members members = svx_members_of(a.aggregates, i);
    double factor = svx_first_relaxation(a.coarse, row, a.guess);
    svx_await_earlier_kernels();
    double sum = svx_sum_members(a.type, a.aggregates, members, a.residual);
    if (i == nth << svx_team_shift(a.aggregates))
        svx_set_rhs(a.type, a.coarse, row, sum, factor, a.guess);
}

/* The same in two halves, between which the sums are gathered. */
SVX_REAL_MAP(restrict_own, svx_aggregates aggregates; const void *residual; void *sums;)
{
    size_t nth = i >> svx_team_shift(a.aggregates);
    double sum = svx_sum_members(a.type, a.aggregates, svx_members_of(a.aggregates, i), a.residual);
    if (i == nth << svx_team_shift(a.aggregates)) SVX_SET(a.sums, nth, sum);
}

SVX_REAL_MAP(set_gathered_rhs, const void *sums; const uint32_t *place; svx_level_view coarse;
             void *guess;)
{
    svx_set_rhs(a.type, a.coarse, a.place[i], SVX_GET(a.sums, i),
                svx_first_relaxation(a.coarse, a.place[i], a.guess), a.guess);
}

/* The residual after the first step becomes the right-hand side of the second. Without
 * `lengths`, that step had the length 1. Clears `product`, unless that is `guess`. */
SVX_REAL_MAP(set_second_rhs, svx_level_view level; const svx_step_lengths *lengths;
             void *product, *guess;)
{
    double length = a.lengths ? a.lengths->first : 1;
    svx_set_rhs(a.type, a.level, i, SVX_GET(a.level.rhs, i) - length * SVX_GET(a.product, i),
                svx_first_relaxation(a.level, i, a.guess), a.guess);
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

SVX_EAGER_REAL_MAP(prolong, svx_aggregates aggregates; const uint32_t *place;
                   svx_correction correction; bool replace; void *fine;)
{
    size_t row = a.place[i >> svx_team_shift(a.aggregates)];
    svx_members members = svx_members_of(a.aggregates, i);
    svx_await_earlier_kernels();
    double value = svx_correction_at(a.type, a.correction, row);
    if (members.batch.count > 0) svx_correct_batch(a.type, members.batch, value, a.replace, a.fine);
    while (members.next < members.end) {
        members = svx_next_batch(a.aggregates, members);
        svx_correct_batch(a.type, members.batch, value, a.replace, a.fine);
    }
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
