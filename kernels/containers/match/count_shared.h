/* Counting matches. A task takes one query through a run of chunks, in order, with one queue.
 *
 * Of the objects that tie at the final threshold, the queue holds all those of the chunks before
 * the one in which the threshold last rose. That chunk's are read from its counters, in order.
 * Those of later chunks have higher ids than k others, and lose. */
#ifndef SVX_KERNELS_CONTAINERS_MATCH_COUNT_SHARED_H
#define SVX_KERNELS_CONTAINERS_MATCH_COUNT_SHARED_H

#include <sparvox/match_counter.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/containers/match/queue_shared.h"

enum { SVX_NARROW_COUNT = 255, SVX_CANDIDATES_PER_K = 3, SVX_BATCH_QUERIES = 1 << 16 };

typedef struct svx_match_task {
    uint32_t query, first_chunk, end_chunk;
    size_t first_range, end_range;
    svx_match_queue queue;
    uint16_t *ties;  /* room for k members of a chunk */
    uint64_t *saved; /* room for the queue's live entries, 2 k */
} svx_match_task;

typedef struct svx_match_tally {
    uint32_t candidates, overflowed;
} svx_match_tally;

typedef struct svx_match_batch {
    const uint16_t *members;
    uint32_t max_count; /* SVX_NARROW_COUNT or SVX_MATCH_MAX_COUNT */
    size_t task_count, range_count;
    const svx_match_task *tasks;
    const svx_match_range *ranges;
    const svx_match_slice *slices; /* per chunk and range */
    uint64_t *candidates;
    svx_match_tally *tally;
} svx_match_batch;

/* The threshold's last rise. */
typedef struct svx_match_rise {
    uint32_t threshold, chunk, ties;
} svx_match_rise;

/* Candidates sort by query, then by falling count, then by object. */
SVX_FN void svx_match_nominate(svx_match_batch batch, uint64_t query, uint32_t object,
                               uint64_t count)
{
    batch.candidates[svx_atomic_add(&batch.tally->candidates, 1)] =
        query << 48 | (SVX_MATCH_MAX_COUNT - count) << 32 | object;
}

SVX_FN size_t svx_candidate_query(uint64_t candidate)
{
    return candidate >> 48;
}

SVX_FN svx_match svx_candidate_match(uint64_t candidate)
{
    svx_match match = {(uint32_t)candidate, (uint16_t) ~(candidate >> 32)};
    return match;
}

/* Waits for the other threads of a task. On the CPU there are none. */
SVX_FN void svx_match_barrier(void)
{
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
}

/* Follows the counting of a chunk, and rebuilds a table that has reached its lifetime: from its own
 * live entries for the earlier chunks, and from the counters, of `bytes` bytes each, for this one.
 * Each of the task's `threads` threads calls this. */
SVX_FN void svx_match_renew(const svx_match_task *task, uint32_t chunk, const void *counters,
                            size_t bytes, uint32_t thread, uint32_t threads)
{
    svx_match_queue queue = task->queue;
    svx_queue_state *state = queue.state;
    if (svx_atomic_load(&state->insertions) < svx_queue_lifetime(queue)) return;

    uint32_t first = chunk * SVX_MATCH_CHUNK, threshold = svx_atomic_load(&state->threshold);
    for (uint32_t slot = thread; slot < 1U << queue.table_bits; slot += threads) {
        uint64_t entry = svx_atomic_load_64(&queue.table[slot]);
        queue.table[slot] = 0;
        if (entry != 0 && svx_entry_count(entry) >= threshold && svx_entry_object(entry) < first)
            task->saved[svx_atomic_add(&state->saved, 1)] = entry;
    }
    for (uint32_t member = thread; member < SVX_MATCH_CHUNK; member += threads) {
        uint32_t count =
            bytes == 1 ? ((const uint8_t *)counters)[member] : ((const uint16_t *)counters)[member];
        if (count > threshold)
            task->saved[svx_atomic_add(&state->saved, 1)] = svx_entry_of(first + member, count);
    }
    svx_match_barrier();
    for (uint32_t i = thread, saved = svx_atomic_load(&state->saved); i < saved; i += threads)
        svx_queue_insert(queue, svx_entry_object(task->saved[i]), svx_entry_count(task->saved[i]));
    svx_match_barrier();
    if (thread == 0) state->insertions = state->saved = 0;
}

/* Ends a task. Each of its `threads` threads calls this. */
SVX_FN void svx_match_finish(svx_match_batch batch, svx_match_task task, svx_match_rise rise,
                             uint32_t thread, uint32_t threads)
{
    if (rise.threshold == SVX_QUEUE_OVERFLOWED) {
        svx_atomic_store(&batch.tally->overflowed, 1);
        return;
    }
    uint32_t first = rise.chunk * SVX_MATCH_CHUNK;
    for (uint32_t tie = thread; tie < rise.ties; tie += threads)
        svx_match_nominate(batch, task.query, first + task.ties[tie], rise.threshold);
    for (uint32_t slot = thread; slot < 1U << task.queue.table_bits; slot += threads) {
        uint64_t entry = svx_atomic_load_64(&task.queue.table[slot]);
        uint32_t object = svx_entry_object(entry), count = svx_entry_count(entry);
        if (count > rise.threshold || (count == rise.threshold && object < first))
            svx_match_nominate(batch, task.query, object, count);
    }
}

SVX_DECLARE_TWINS(count_matches, svx_match_batch batch)

#endif
