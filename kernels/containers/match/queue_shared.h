/* The count priority queue (Zhou et al., 2018), which keeps the k highest of a set of rising
 * counts. Any number of threads may offer counts at once. */
#ifndef SVX_KERNELS_CONTAINERS_MATCH_QUEUE_SHARED_H
#define SVX_KERNELS_CONTAINERS_MATCH_QUEUE_SHARED_H

#include <sparvox/detail/atomic.h>

enum { SVX_QUEUE_THREADS = 256 }; /* the most that offer at once */
#define SVX_QUEUE_OVERFLOWED UINT32_MAX

typedef struct svx_queue_state {
    uint32_t threshold;  /* the highest count that k objects have reached, or ..._OVERFLOWED */
    uint32_t insertions; /* since the table was last cleared */
    uint32_t saved;      /* entries that are set aside while it is cleared */
    uint32_t ties_of_warp[SVX_QUEUE_THREADS / 32]; /* for a GPU with no shared memory to spare */
} svx_queue_state;

/* Its memory starts cleared. */
typedef struct svx_match_queue {
    uint32_t k, max_count;
    svx_queue_state *state;
    uint32_t *reached; /* per count, from 0 to max_count: how many objects have reached it */
    uint64_t *table;   /* entries: age, object and count in 16, 32 and 16 bits */
    uint32_t table_bits;
} svx_match_queue;

/* Entries expire below the threshold. At most k are at it and fewer than k above it, besides one
 * for each thread that is still to raise it, so a probe always finds a slot to end in. */
SVX_FN uint32_t svx_queue_table_bits(size_t k)
{
    uint32_t bits = 0;
    while ((size_t)1 << bits < 4 * k + SVX_QUEUE_THREADS) bits++;
    return bits;
}

/* Probe distances (ages) grow with every entry that passes through the table. After this many
 * insertions it takes no more, until svx_match_renew rebuilds it from the live entries. */
SVX_FN uint32_t svx_queue_lifetime(svx_match_queue queue)
{
    return 2U << queue.table_bits;
}

SVX_FN uint64_t svx_entry_of(uint32_t object, uint32_t count)
{
    return (uint64_t)object << 16 | count;
}

SVX_FN uint32_t svx_entry_object(uint64_t entry)
{
    return (uint32_t)(entry >> 16);
}

SVX_FN uint32_t svx_entry_count(uint64_t entry)
{
    return (uint16_t)entry;
}

SVX_FN uint32_t svx_queue_home(svx_match_queue queue, uint32_t object)
{
    return object * 0x9e3779b1U >> (32 - queue.table_bits);
}

/* Robin Hood probing: the older entry keeps a slot, and the other moves on unless it has expired.
 * A slot's word only ever rises. So two entries of one object cannot pass each other, even while
 * one is being carried: they meet, at the same age, and the higher count stays. */
SVX_FN void svx_queue_insert(svx_match_queue queue, uint32_t object, uint32_t count)
{
    uint64_t entry = svx_entry_of(object, count);
    for (uint32_t slot = svx_queue_home(queue, object);; slot++) {
        entry += (uint64_t)1 << 48;
        uint64_t found = svx_atomic_max_64(&queue.table[slot % (1U << queue.table_bits)], entry);
        if (found == 0 || found >> 16 == entry >> 16) return;
        if (found < entry) entry = found;
        if (svx_entry_count(entry) < svx_atomic_load(&queue.state->threshold)) return;
    }
}

/* Reports that an object's count has risen from `before`, and returns a recent threshold. Counts
 * that are not above one need not be offered. Only the first k to reach a count enter the table. */
SVX_FN uint32_t svx_queue_offer(svx_match_queue queue, uint32_t object, uint32_t before,
                                uint32_t count)
{
    if (count > queue.max_count) svx_atomic_max(&queue.state->threshold, SVX_QUEUE_OVERFLOWED);
    uint32_t threshold = svx_atomic_load(&queue.state->threshold);
    bool admitted = false;
    for (uint32_t level = count; level > before && level > threshold; level--) {
        uint32_t place = svx_atomic_add(&queue.reached[level], 1) + 1;
        if (level == count) admitted = place <= queue.k;
        if (place >= queue.k) svx_atomic_max(&queue.state->threshold, threshold = level);
    }
    if (admitted && svx_atomic_add(&queue.state->insertions, 1) < svx_queue_lifetime(queue))
        svx_queue_insert(queue, object, count);
    return threshold;
}

#endif
