/* Queueing changes to a sparse vector, from bulk calls and from kernels. */
#include "kernels/containers/scan/scan.h"
#include "kernels/containers/sparse/access_kernels.h"
#include "src/containers/sparse_vector.h"

/* The first batch gets an exact fit, since it is often the only one. */
static svx_status reserve(svx_sparse_vector *vector, svx_change_list *list, size_t more)
{
    svx_context *ctx = vector->memory.ctx;
    if (more > SVX_SPARSE_MAX_CHANGES - vector->inserts.count - vector->removals.count)
        return svx_fail(ctx, SVX_ERR_LIMIT, "one flush takes at most %d changes; flush more often",
                        SVX_SPARSE_MAX_CHANGES);
    if (list->count + more <= list->capacity) return SVX_OK;

    SVX_SCRATCH(fresh, ctx);
    size_t capacity = list->count + (more > list->count ? more : list->count);
    svx_sparse_table table = svx_sparse_table_take(vector, &fresh, list->columns, capacity);
    SVX_TRY(fresh.status);
    for (size_t c = 0; c < list->columns; c++) {
        svx_copy_async(ctx, table.column[c], list->table.column[c], list->count * table.bytes[c]);
        svx_arena_drop(&vector->list_memory, list->table.column[c]);
        svx_arena_move(&fresh, &vector->list_memory, table.column[c]);
    }
    list->table = table;
    list->capacity = capacity;
    return SVX_OK;
}

static void gather(const svx_sparse_vector *vector, size_t column, size_t n, const uint32_t *rows,
                   const void *from, void *to)
{
    svx_record_format format = vector->formats[column];
    SVX_LAUNCH(vector->memory.ctx, gather_records, n * format.lanes, format, rows, from, to);
}

static void fill_with_background(const svx_sparse_vector *vector, size_t column, size_t n, void *to)
{
    const void *background = svx_sparse_cell(&vector->stored.table, column, vector->stored.size);
    gather(vector, column, n, NULL, background, to);
}

static svx_status append(svx_sparse_vector *vector, svx_change_list *list, size_t n,
                         const uint64_t *keys, const void *const *records)
{
    svx_context *ctx = vector->memory.ctx;
    if (n == 0) return SVX_OK;
    SVX_REQUIRE(ctx, keys, "the keys are NULL");
    SVX_TRY(reserve(vector, list, n));
    svx_copy_async(ctx, svx_sparse_cell(&list->table, 0, list->count), keys, n * sizeof *keys);
    for (size_t c = 1; c < list->columns; c++) {
        void *to = svx_sparse_cell(&list->table, c, list->count);
        if (records && records[c - 1])
            svx_copy_async(ctx, to, records[c - 1], n * list->table.bytes[c]);
        else
            fill_with_background(vector, c, n, to);
    }
    list->count += n;
    return SVX_OK;
}

svx_status svx_sparse_vector_insert(svx_sparse_vector *vector, size_t n, const uint64_t *keys,
                                    const void *const *records)
{
    return append(vector, &vector->inserts, n, keys, records);
}

svx_status svx_sparse_vector_remove(svx_sparse_vector *vector, size_t n, const uint64_t *keys)
{
    return append(vector, &vector->removals, n, keys, NULL);
}

/* Floating-point minima and maxima depend on the order too, through NaN and the sign of zero. */
static bool order_matters(const svx_sparse_vector *vector)
{
    for (size_t c = 1; c < vector->columns; c++) {
        svx_record_format format = vector->formats[c];
        if (format.type == SVX_F32 || format.type == SVX_F64 || format.op == SVX_KEEP_FIRST ||
            format.op == SVX_KEEP_LAST)
            return true;
    }
    return false;
}

/* The counters are followed by a place for their total, and by the demand. */
static svx_sparse_slots slots_over(uint32_t *counters, size_t blocks, size_t per_block)
{
    return (svx_sparse_slots){(uint32_t)blocks, (uint32_t)per_block, counters,
                              counters + blocks + 1};
}

svx_status svx_sparse_vector_open_queue(svx_sparse_vector *vector, size_t blocks, size_t inserts,
                                        size_t removals, svx_sparse_queue *out)
{
    svx_context *ctx = vector->memory.ctx;
    SVX_REQUIRE(ctx, !vector->queue.removed, "a queue is open already; flush it first");
    size_t most = SVX_SPARSE_MAX_CHANGES / (blocks ? blocks : 1);
    if (most == 0 || inserts > most || removals > most)
        return svx_fail(ctx, SVX_ERR_LIMIT, "a queue has at most %d blocks and slots of each kind",
                        SVX_SPARSE_MAX_CHANGES);

    SVX_SCRATCH(fresh, ctx);
    size_t rows = blocks * inserts + 1, counters_each = blocks + 2;
    svx_sparse_table inserted = svx_sparse_table_take(vector, &fresh, vector->columns, rows);
    uint64_t *sequence = order_matters(vector) ? SVX_NEW(&fresh, uint64_t, rows) : NULL;
    uint64_t *removed = SVX_NEW(&fresh, uint64_t, blocks * removals + 1);
    uint32_t *counters = SVX_NEW_ZEROS(&fresh, uint32_t, 2 * counters_each);
    SVX_TRY(fresh.status);
    for (size_t c = 1; c < vector->columns; c++)
        fill_with_background(vector, c, rows, inserted.column[c]);

    vector->slot_memory = svx_arena_keep(&fresh);
    *out = vector->queue = (svx_sparse_queue){
        slots_over(counters, blocks, inserts),
        slots_over(counters + counters_each, blocks, removals), inserted, sequence, removed};
    return SVX_OK;
}

static svx_status count_used(svx_context *ctx, const char *kind, svx_sparse_slots slots,
                             size_t *count)
{
    uint32_t total_and_demand[2];
    SVX_TRY(SVX_TWIN(ctx, svx_scan)->offsets_32(ctx, slots.blocks, slots.used, slots.used, NULL));
    SVX_TRY(svx_copy(ctx, total_and_demand, slots.used + slots.blocks, sizeof total_and_demand));
    *count = total_and_demand[0];
    uint32_t demand = total_and_demand[1];
    if (demand == 0) return SVX_OK;
    if (demand == UINT32_MAX)
        return svx_fail(ctx, SVX_ERR_FULL, "%s were queued outside the queue's %u blocks", kind,
                        slots.blocks);
    return svx_fail(ctx, SVX_ERR_FULL, "a block of the queue got %u %s but has room for %u", demand,
                    kind, slots.per_block);
}

static svx_status collect(svx_sparse_vector *vector, const char *kind, svx_sparse_slots slots,
                          const uint64_t *sequence, const svx_sparse_table *from,
                          svx_change_list *list)
{
    svx_context *ctx = vector->memory.ctx;
    size_t n = 0;
    SVX_TRY(count_used(ctx, kind, slots, &n));
    if (n == 0) return SVX_OK;
    SVX_TRY(reserve(vector, list, n));

    SVX_SCRATCH(scratch, ctx);
    svx_pairs used = {SVX_NEW(&scratch, uint64_t, sequence ? n : 0),
                      SVX_NEW(&scratch, uint32_t, n)};
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, list_used_slots, (size_t)slots.blocks * slots.per_block, slots, sequence, used);
    if (sequence) SVX_TRY(svx_sort_pairs(&scratch, n, &used));
    for (size_t c = 0; c < list->columns; c++)
        gather(vector, c, n, used.items, from->column[c],
               svx_sparse_cell(&list->table, c, list->count));
    list->count += n;
    return SVX_OK;
}

svx_status svx_sparse_queue_collect(svx_sparse_vector *vector)
{
    const svx_sparse_queue *queue = &vector->queue;
    if (!queue->removed) return SVX_OK;
    svx_sparse_table removed = {.column = {queue->removed}};
    SVX_TRY(collect(vector, "removals", queue->removals, NULL, &removed, &vector->removals));
    SVX_TRY(collect(vector, "inserts", queue->inserts, queue->sequence, &queue->inserted,
                    &vector->inserts));
    svx_arena_release(&vector->slot_memory);
    return SVX_OK;
}
