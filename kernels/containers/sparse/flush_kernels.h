/* The steps of a sparse vector's flush, apart from the sort, the scan and the move. */
#ifndef SVX_KERNELS_CONTAINERS_SPARSE_FLUSH_KERNELS_H
#define SVX_KERNELS_CONTAINERS_SPARSE_FLUSH_KERNELS_H

#include "kernels/containers/sort/sort.h"
#include "kernels/containers/sparse/element_shared.h"
#include "kernels/containers/sparse/plan_shared.h"

/* A key's inserts are combined in groups of this many, counted from its first. A long run thus
 * keeps many threads busy, and its rounding depends on no other key and on neither back end. */
enum { SVX_FOLD_GROUP = 512 };

/* Removals come first, and the sort is stable: so they also lead each key's run. */
SVX_MAP(list_changes, size_t removals; const uint64_t *removed, *inserted; svx_pairs out;)
{
    a.out.keys[i] = i < a.removals ? a.removed[i] : a.inserted[i - a.removals];
    a.out.items[i] = (uint32_t)i;
}

/* Skips the changes from `first` on that have `key` and an origin below `limit`. The stride doubles
 * and then halves, since most runs are short but one may be the whole batch. */
SVX_FN uint32_t svx_skip_changes(const svx_flush_plan *plan, size_t first, uint64_t key,
                                 size_t limit)
{
    bool widening = true;
    for (size_t stride = 1; stride > 0; stride = widening ? 2 * stride : stride / 2) {
        size_t last = first + stride - 1;
        if (last < plan->changes && plan->keys[last] == key && plan->origin[last] < limit)
            first += stride;
        else
            widening = false;
    }
    return (uint32_t)first;
}

SVX_MAP(plan_changes, svx_flush_plan plan; size_t size; const uint64_t *stored;)
{
    uint64_t key = a.plan.keys[i];
    size_t position = svx_lower_bound(a.stored, a.size, key);
    bool is_stored = position < a.size && a.stored[position] == key;
    svx_key_run run = {0, 0, false};
    uint32_t count = 1;
    if (i == 0 || a.plan.keys[i - 1] != key) {
        run.first = svx_skip_changes(&a.plan, i, key, a.plan.removals);
        run.end = svx_skip_changes(&a.plan, run.first, key, a.plan.changes);
        run.keeps_stored = is_stored && run.first == i;
        count = 1U + (run.first < run.end) - is_stored;
    }
    a.plan.runs[i] = run;
    a.plan.ranks[i] = position + is_stored;
    a.plan.offsets[i] = count;

    uint32_t *all_flags = &a.plan.offsets[a.plan.changes + 1];
    uint32_t flags = (count != 1 ? SVX_FLUSH_CHANGES_KEYS : 0) |
                     (run.end - run.first > SVX_FOLD_GROUP ? SVX_FLUSH_HAS_LONG_RUN : 0);
    if (flags && (flags & ~svx_atomic_load(all_flags))) svx_atomic_or(all_flags, flags);
}

SVX_MAP(rank_among_new_keys, svx_flush_plan plan;)
{
    a.plan.ranks[i] += (uint64_t)svx_plan_growth(&a.plan, i + 1);
}

SVX_MAP(place_new_keys, svx_flush_plan plan; uint64_t * keys;)
{
    if (svx_plan_growth(&a.plan, i + 1) > svx_plan_growth(&a.plan, i))
        a.keys[a.plan.ranks[i] - 1] = a.plan.keys[i];
}

/* One column of the inserts. */
typedef struct svx_fold {
    svx_flush_plan plan;
    svx_record_format format;
    void *inserted;
} svx_fold;

SVX_FN uint64_t svx_fold_load(const svx_fold *fold, size_t change, size_t element)
{
    size_t record = fold->plan.origin[change] - fold->plan.removals;
    return svx_element_load(fold->format, fold->inserted, record, element);
}

/* Starts from the first insert, not from an identity, which "keep first" does not have. */
SVX_FN uint64_t svx_fold_group(const svx_fold *fold, size_t first, size_t end, size_t element)
{
    uint64_t bits = svx_fold_load(fold, first, element);
    for (size_t change = first + 1; change < svx_min_size(end, first + SVX_FOLD_GROUP); change++)
        bits = svx_element_combine(fold->format, bits, svx_fold_load(fold, change, element));
    return bits;
}

/* Folds every group but a run's first into the record of its own first insert. An item looks at a
 * window of one group's length, in which at most one such group starts. */
SVX_MAP(fold_later_groups, svx_fold fold;)
{
    const svx_flush_plan *plan = &a.fold.plan;
    svx_record_share share = svx_share_of(a.fold.format, i);
    size_t window = (share.record + 1) * SVX_FOLD_GROUP;
    if (plan->keys[window - 1] != plan->keys[window]) return;
    svx_key_run run = plan->runs[svx_lower_bound(plan->keys, window, plan->keys[window])];
    if (run.first >= window) return;
    size_t first = run.first + svx_divide_up(window - run.first, SVX_FOLD_GROUP) * SVX_FOLD_GROUP;
    if (first >= run.end) return;
    for (size_t e = share.element; e < a.fold.format.width; e += a.fold.format.lanes)
        svx_element_store(a.fold.format, a.fold.inserted, plan->origin[first] - plan->removals, e,
                          svx_fold_group(&a.fold, first, run.end, e));
}

SVX_MAP(fold_runs, svx_fold fold; void *stored;)
{
    svx_record_format format = a.fold.format;
    svx_record_share share = svx_share_of(format, i);
    svx_key_run run = a.fold.plan.runs[share.record];
    if (run.first == run.end) return;
    size_t row = a.fold.plan.ranks[share.record] - 1;
    for (size_t e = share.element; e < format.width; e += format.lanes) {
        uint64_t bits = svx_fold_group(&a.fold, run.first, run.end, e);
        for (size_t group = run.first + SVX_FOLD_GROUP; group < run.end; group += SVX_FOLD_GROUP)
            bits = svx_element_combine(format, bits, svx_fold_load(&a.fold, group, e));
        if (run.keeps_stored)
            bits = svx_element_combine(format, svx_element_load(format, a.stored, row, e), bits);
        svx_element_store(format, a.stored, row, e, bits);
    }
}

#endif
