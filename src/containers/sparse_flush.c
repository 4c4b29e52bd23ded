/* Applying a sparse vector's queued changes: sort them, find their places, move what is stored, and
 * fold each key's inserts into its record. Nothing is written before the last step that can fail.
 */
#include "kernels/containers/scan/scan.h"
#include "kernels/containers/sparse/flush_kernels.h"
#include "src/containers/sparse_vector.h"

static svx_status make_plan(const svx_sparse_vector *vector, svx_arena *scratch,
                            svx_flush_plan *plan)
{
    svx_context *ctx = scratch->ctx;
    size_t removals = vector->removals.count, changes = removals + vector->inserts.count;
    svx_pairs sorted = svx_pairs_take(scratch, changes);
    SVX_TRY(scratch->status);
    SVX_LAUNCH(ctx, list_changes, changes, removals, vector->removals.table.column[0],
               vector->inserts.table.column[0], sorted);
    SVX_TRY(svx_sort_pairs(scratch, changes, &sorted));

    *plan = (svx_flush_plan){.changes = changes,
                             .removals = removals,
                             .keys = sorted.keys,
                             .origin = sorted.items,
                             .runs = SVX_NEW(scratch, svx_key_run, changes),
                             .ranks = SVX_NEW(scratch, uint64_t, changes),
                             .offsets = SVX_NEW(scratch, uint32_t, changes + 2)};
    SVX_TRY(scratch->status);
    svx_fill(ctx, &plan->offsets[changes + 1], 0, sizeof *plan->offsets);
    SVX_LAUNCH(ctx, plan_changes, changes, *plan, vector->stored.size,
               svx_sparse_vector_keys(vector));
    return SVX_TWIN(ctx, svx_scan)->offsets_32(ctx, changes, plan->offsets, plan->offsets, NULL);
}

/* Gives the vector its new keys, and room for their records. */
static svx_status change_keys(svx_sparse_vector *vector, const svx_flush_plan *plan, size_t size)
{
    svx_context *ctx = vector->memory.ctx;
    SVX_SCRATCH(memory, ctx);
    svx_move move = {*plan, vector->columns, size + 1, vector->stored.table,
                     svx_sparse_table_take(vector, &memory, vector->columns, size + 1)};
    SVX_TRY(memory.status);
    SVX_LAUNCH(ctx, rank_among_new_keys, plan->changes, *plan);
    SVX_TRY(SVX_TWIN(ctx, svx_move_stored)(ctx, &move));
    SVX_LAUNCH(ctx, place_new_keys, plan->changes, *plan, move.to.column[0]);

    svx_arena_release(&vector->stored_memory);
    vector->stored_memory = svx_arena_keep(&memory);
    vector->stored = (svx_sparse_view){size, move.to};
    return SVX_OK;
}

static void fold_inserts(const svx_sparse_vector *vector, const svx_flush_plan *plan,
                         bool has_long_run)
{
    svx_context *ctx = vector->memory.ctx;
    size_t later_windows = has_long_run ? (plan->changes - 1) / SVX_FOLD_GROUP : 0;
    for (size_t c = 1; c < vector->columns; c++) {
        svx_fold fold = {*plan, vector->formats[c], vector->inserts.table.column[c]};
        SVX_LAUNCH(ctx, fold_later_groups, later_windows * fold.format.lanes, fold);
        SVX_LAUNCH(ctx, fold_runs, plan->changes * fold.format.lanes, fold,
                   vector->stored.table.column[c]);
    }
}

static svx_status apply_changes(svx_sparse_vector *vector)
{
    SVX_TRY(svx_sparse_queue_collect(vector));
    if (vector->inserts.count + vector->removals.count == 0) return SVX_OK;

    SVX_SCRATCH(scratch, vector->memory.ctx);
    svx_flush_plan plan;
    SVX_TRY(make_plan(vector, &scratch, &plan));
    struct {
        uint32_t total, flags;
    } outcome;
    SVX_TRY(svx_copy(scratch.ctx, &outcome, &plan.offsets[plan.changes], sizeof outcome));
    if (outcome.flags & SVX_FLUSH_CHANGES_KEYS)
        SVX_TRY(change_keys(vector, &plan, vector->stored.size + outcome.total - plan.changes));
    fold_inserts(vector, &plan, outcome.flags & SVX_FLUSH_HAS_LONG_RUN);
    return SVX_OK;
}

svx_status svx_sparse_vector_flush(svx_sparse_vector *vector)
{
    svx_status status = apply_changes(vector);
    svx_sparse_queue_reset(vector);
    return status;
}
