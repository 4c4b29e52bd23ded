/* A hash map's bulk operations. One thread serves one key: a slot's neighbours arrive with it, so
 * nearly every key costs a single access to memory, and each lane of a warp has one in flight. */
#ifndef SVX_KERNELS_CONTAINERS_HASH_HASH_KERNELS_H
#define SVX_KERNELS_CONTAINERS_HASH_HASH_KERNELS_H

#include "kernels/containers/hash/batch_shared.h"

SVX_TOTAL(hash_erase_batch, svx_key_batch batch;)
{
    return svx_terms(0, svx_probe_erase(svx_probe_batch(&a.batch, i)), 0);
}

/* One item. Bulk changes count by sums, which spares their threads a shared counter. */
SVX_MAP(hash_count_batch, const svx_sums *sums; svx_hash_counters * counters;)
{
    a.counters[i].inserted += (uint64_t)a.sums->of[0];
    a.counters[i].erased += (uint64_t)a.sums->of[1];
}

/* Nothing writes meanwhile, so key and value come in one ordinary, cached load. */
SVX_MAP(hash_find_batch, svx_key_batch batch; uint64_t absent, *values; uint8_t * found;)
{
    svx_probe probe = svx_probe_batch(&a.batch, i);
    svx_slot slot;
    do slot = *svx_probe_slot(&probe);
    while (slot.key != probe.key && slot.key != SVX_SLOT_EMPTY && svx_probe_advance(&probe, false));
    if (a.values) a.values[i] = slot.key == probe.key ? slot.value : a.absent;
    if (a.found) a.found[i] = slot.key == probe.key;
}

/* Visits the entries of one bucket. */
typedef struct svx_bucket_walk {
    const svx_slab_pool *pool;
    const svx_slab *slab;
    uint32_t next_slot, key_offset;
    svx_slot entry;
} svx_bucket_walk;

SVX_FN svx_bucket_walk svx_walk_bucket(const svx_hash_table *table, size_t bucket)
{
    uint32_t key_offset = bucket == table->buckets - 1 ? SVX_SLOT_MARKS : 0;
    svx_bucket_walk walk = {table->pool, &table->heads[bucket], 0, key_offset, {0, 0}};
    return walk;
}

SVX_FN bool svx_walk_on(svx_bucket_walk *walk)
{
    do {
        if (walk->next_slot == SVX_SLAB_SLOTS) {
            if (walk->slab->next == SVX_NO_SLAB) return false;
            walk->slab = svx_slab_at(walk->pool, walk->slab->next);
            walk->next_slot = 0;
        }
        walk->entry = walk->slab->slots[walk->next_slot++];
    } while (walk->entry.key < SVX_SLOT_MARKS);
    walk->entry.key -= walk->key_offset;
    return true;
}

SVX_MAP(hash_bucket_sizes, svx_hash_table table; uint32_t * sizes;)
{
    uint32_t size = 0;
    for (svx_bucket_walk walk = svx_walk_bucket(&a.table, i); svx_walk_on(&walk);) size++;
    a.sizes[i] = size;
}

SVX_MAP(hash_list_entries, svx_hash_table table; const uint64_t *offsets; uint64_t * keys, *values;)
{
    size_t at = a.offsets[i];
    for (svx_bucket_walk walk = svx_walk_bucket(&a.table, i); svx_walk_on(&walk); at++) {
        if (a.keys) a.keys[at] = walk.entry.key;
        if (a.values) a.values[at] = walk.entry.value;
    }
}

/* Counts refusals. Buckets follow the order of the hashes in both tables, so this is a stream. */
SVX_TOTAL(hash_copy_buckets, svx_hash_table from, to;)
{
    uint32_t refused = 0;
    for (svx_bucket_walk walk = svx_walk_bucket(&a.from, i); svx_walk_on(&walk);) {
        svx_claim claim = svx_probe_claim(svx_probe_start(&a.to, walk.entry.key), false);
        if (claim.is_new) claim.slot->value = walk.entry.value;
        refused += !claim.slot;
    }
    return svx_terms(0, 0, refused);
}

#endif
