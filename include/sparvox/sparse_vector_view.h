/* sparvox/sparse_vector_view.h: a sparse vector from inside a kernel.
 *
 * Pass the view and the queue by value. They own nothing, and are stale after a flush. Under the
 * CPU back end the same functions serve any number of host threads.
 *
 * Launch your kernels on svx_context_stream(ctx), which orders them with the library's work. */
#ifndef SVX_SPARSE_VECTOR_VIEW_H
#define SVX_SPARSE_VECTOR_VIEW_H

#include <sparvox/detail/atomic.h>
#include <sparvox/detail/search.h>

enum { SVX_SPARSE_MAX_FIELDS = 15, SVX_SPARSE_MAX_WIDTH = 65536 };

/** Private: column 0 holds the keys, column 1 + f the records of field f. */
typedef struct svx_sparse_table {
    void *column[1 + SVX_SPARSE_MAX_FIELDS];
    uint32_t bytes[1 + SVX_SPARSE_MAX_FIELDS];
} svx_sparse_table;

typedef struct svx_sparse_view {
    size_t size;
    svx_sparse_table table; /**< Private. */
} svx_sparse_view;

/** Private: equal shares of slots, and after them a spare one that takes what does not fit. */
typedef struct svx_sparse_slots {
    uint32_t blocks, per_block;
    uint32_t *used;   /* per block */
    uint32_t *demand; /* 0 until a block overflows, then the most that any asked for */
} svx_sparse_slots;

/** All members are private. */
typedef struct svx_sparse_queue {
    svx_sparse_slots inserts, removals;
    svx_sparse_table inserted;
    uint64_t *sequence, *removed;
} svx_sparse_queue;

/** Private. */
SVX_FN void *svx_sparse_cell(const svx_sparse_table *table, size_t column, size_t row)
{
    return (char *)table->column[column] + row * table->bytes[column];
}

/** Private. */
SVX_FN size_t svx_sparse_take_slot(const svx_sparse_slots *slots, size_t block)
{
    uint32_t slot = block < slots->blocks ? svx_atomic_add(&slots->used[block], 1) : UINT32_MAX - 1;
    if (slot < slots->per_block) return block * slots->per_block + slot;
    svx_atomic_max(slots->demand, slot + 1);
    return (size_t)slots->blocks * slots->per_block;
}

/** The key at a position below the size. */
SVX_FN uint64_t svx_sparse_key(const svx_sparse_view *view, size_t position)
{
    return ((const uint64_t *)view->table.column[0])[position];
}

/** The key's position, or the size if it is absent. Threads of a warp never diverge here. */
SVX_FN size_t svx_sparse_find(const svx_sparse_view *view, uint64_t key)
{
    size_t position = svx_lower_bound((const uint64_t *)view->table.column[0], view->size, key);
    return svx_sparse_key(view, position) == key ? position : view->size;
}

/** The record at a position, to read; at the size, the background. */
SVX_FN const void *svx_sparse_at(const svx_sparse_view *view, size_t field, size_t position)
{
    return svx_sparse_cell(&view->table, 1 + field, position);
}

/** The key's record, to read; the background if it is absent. */
SVX_FN const void *svx_sparse_get(const svx_sparse_view *view, size_t field, uint64_t key)
{
    return svx_sparse_at(view, field, svx_sparse_find(view, key));
}

/** The record at a position, to change in place; NULL for the position of an absent key. */
SVX_FN void *svx_sparse_edit(const svx_sparse_view *view, size_t field, size_t position)
{
    return position < view->size ? svx_sparse_cell(&view->table, 1 + field, position) : NULL;
}

/** Queues an insert in `block` and returns its slot, for svx_sparse_record. Give the inserts of one
 * key distinct `sequence` numbers, and they combine in that order however threads are scheduled.
 * If the block is full or does not exist, the slot is still safe to fill, and the flush fails. */
SVX_FN size_t svx_sparse_insert_in(const svx_sparse_queue *queue, size_t block, uint64_t key,
                                   uint64_t sequence)
{
    size_t slot = svx_sparse_take_slot(&queue->inserts, block);
    ((uint64_t *)queue->inserted.column[0])[slot] = key;
    if (queue->sequence) queue->sequence[slot] = sequence;
    return slot;
}

/** The record of a queued insert, to fill. It starts as the background. */
SVX_FN void *svx_sparse_record(const svx_sparse_queue *queue, size_t field, size_t slot)
{
    return svx_sparse_cell(&queue->inserted, 1 + field, slot);
}

/** Queues a removal in `block`. */
SVX_FN void svx_sparse_remove_in(const svx_sparse_queue *queue, size_t block, uint64_t key)
{
    queue->removed[svx_sparse_take_slot(&queue->removals, block)] = key;
}

#ifdef __CUDACC__
/** Private. */
__device__ inline size_t svx_sparse_own_block()
{
    return blockIdx.x + gridDim.x * (blockIdx.y + static_cast<size_t>(gridDim.y) * blockIdx.z);
}

/** As svx_sparse_insert_in, in the block numbered like the calling thread block. */
__device__ inline size_t svx_sparse_insert(const svx_sparse_queue *queue, uint64_t key,
                                           uint64_t sequence)
{
    return svx_sparse_insert_in(queue, svx_sparse_own_block(), key, sequence);
}

/** As svx_sparse_remove_in, in the block numbered like the calling thread block. */
__device__ inline void svx_sparse_remove(const svx_sparse_queue *queue, uint64_t key)
{
    svx_sparse_remove_in(queue, svx_sparse_own_block(), key);
}
#endif

#endif
