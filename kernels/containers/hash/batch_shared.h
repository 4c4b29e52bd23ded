/* Arrays of keys for a hash map's bulk operations, and the insert, which each back end tunes. */
#ifndef SVX_KERNELS_CONTAINERS_HASH_BATCH_SHARED_H
#define SVX_KERNELS_CONTAINERS_HASH_BATCH_SHARED_H

#include <sparvox/hash_map_view.h>

#include "kernels/backend/launch/launch.h"

typedef struct svx_key_batch {
    svx_hash_table table;
    size_t n;
    const uint64_t *keys;
} svx_key_batch;

/* The CPU has too few threads to hide cache misses, so it prefetches a later key's slot. */
SVX_FN svx_probe svx_probe_batch(const svx_key_batch *batch, size_t i)
{
#ifndef __CUDA_ARCH__
    enum { AHEAD = 16 };
    if (i + AHEAD < batch->n) {
        svx_probe later = svx_probe_start(&batch->table, batch->keys[i + AHEAD]);
        __builtin_prefetch(svx_probe_slot(&later));
    }
#endif
    return svx_probe_start(&batch->table, batch->keys[i]);
}

/* `won` is only ever set, so that a batch can be run again. */
typedef struct svx_insert_job {
    svx_key_batch batch;
    const uint64_t *values;
    uint64_t **places;
    uint8_t *won;
} svx_insert_job;

SVX_FN uint64_t svx_insert_value(const svx_insert_job *job, size_t i)
{
    return job->values ? job->values[i] : i;
}

SVX_FN void svx_insert_report(const svx_insert_job *job, size_t i, svx_claim claim)
{
    if (claim.is_new && job->won) job->won[i] = 1;
    if (claim.slot && job->places) job->places[i] = &claim.slot->value;
}

SVX_FN svx_claim svx_insert_item(const svx_insert_job *job, size_t i)
{
    svx_claim claim = svx_probe_claim(svx_probe_batch(&job->batch, i), true);
    if (claim.is_new) claim.slot->value = svx_insert_value(job, i);
    svx_insert_report(job, i, claim);
    return claim;
}

/* Like every bulk change, this counts what it has inserted, erased and refused in `sums`. */
SVX_DECLARE_TWINS(hash_insert_batch, svx_insert_job job, svx_sums *sums)

#endif
