/* What a flush knows of its changes once they are sorted by key, and how stored records move. */
#ifndef SVX_KERNELS_CONTAINERS_SPARSE_PLAN_SHARED_H
#define SVX_KERNELS_CONTAINERS_SPARSE_PLAN_SHARED_H

#include <sparvox/sparse_vector_view.h>

#include "kernels/backend/launch/launch.h"

/* The changes of one key: its removals, and from `first` to `end` its inserts. */
typedef struct svx_key_run {
    uint32_t first, end;
    bool keeps_stored; /* the key has a record, and no removal */
} svx_key_run;

enum { SVX_FLUSH_CHANGES_KEYS = 1, SVX_FLUSH_HAS_LONG_RUN = 2 };

/* Each array has an entry per change. */
typedef struct svx_flush_plan {
    size_t changes, removals;
    const uint64_t *keys;
    const uint32_t *origin; /* below `removals` a removal; from there on, the inserts in order */
    svx_key_run *runs;      /* empty unless the change is its key's first */
    uint64_t *ranks;        /* the keys up to and including this one: stored ones, and later all */
    /* A change counts 2 if it adds a key, 0 if it drops one, and otherwise 1. One scan of these
     * thus tells how far everything moves. They are followed by their total and the flags above. */
    uint32_t *offsets;
} svx_flush_plan;

/* How many more keys there are once the first `change` changes have been made. */
SVX_FN int32_t svx_plan_growth(const svx_flush_plan *plan, size_t change)
{
    return (int32_t)((int64_t)plan->offsets[change] - (int64_t)change);
}

/* How many changes lie before the new `position`, given that it is from `first` to `last`. */
SVX_FN size_t svx_plan_changes_before(const svx_flush_plan *plan, size_t first, size_t last,
                                      size_t position)
{
    return first + svx_lower_bound(plan->ranks + first, last - first, position + 1);
}

/* Every one of the `rows` rows of `to` is fetched from `from`, the background included. That of a
 * new key gets a copy of its successor, to be overwritten. */
typedef struct svx_move {
    svx_flush_plan plan;
    size_t columns, rows;
    svx_sparse_table from, to;
} svx_move;

SVX_BEGIN_DECLS
svx_status svx_move_stored_cpu(svx_context *ctx, const svx_move *move);
svx_status svx_move_stored_cuda(svx_context *ctx, const svx_move *move);
SVX_END_DECLS

#endif
