/* How a key's slots are visited, claimed and erased. Not part of the API.
 *
 * A key tries the slots of its bucket's chain in a fixed order and takes the first empty one. An
 * erased slot never becomes empty again, so a search may stop at an empty slot, and two threads
 * that insert one key meet at the same slot. */
#ifndef SVX_DETAIL_HASH_PROBE_H
#define SVX_DETAIL_HASH_PROBE_H

#include <sparvox/detail/mix.h>
#include <sparvox/detail/slab_pool.h>

/* The two keys that look like these marks have a bucket to themselves, the last, in which they are
 * stored plus SVX_SLOT_MARKS. */
enum { SVX_SLOT_EMPTY, SVX_SLOT_ERASED, SVX_SLOT_MARKS };

typedef struct svx_hash_table {
    svx_slab *heads;
    svx_slab_pool *pool;
    uint32_t buckets;
} svx_hash_table;

/* Since the table was built. */
typedef struct svx_hash_counters {
    uint64_t inserted, erased, refused;
} svx_hash_counters;

typedef struct svx_probe {
    svx_slab_pool *pool;
    svx_slab *slab;
    uint64_t key; /* as stored */
    uint32_t home, step;
} svx_probe;

typedef struct svx_claim {
    svx_slot *slot;
    bool is_new;
} svx_claim;

SVX_FN uint32_t svx_hash_scale(uint32_t hash, uint32_t range)
{
    return (uint32_t)((uint64_t)hash * range >> 32);
}

SVX_FN uint32_t svx_bucket_of(const svx_hash_table *table, uint64_t key)
{
    uint32_t last = table->buckets - 1;
    return key < SVX_SLOT_MARKS ? last : svx_hash_scale((uint32_t)(svx_hash_mix(key) >> 32), last);
}

SVX_FN svx_probe svx_probe_start(const svx_hash_table *table, uint64_t key)
{
    svx_probe probe = {table->pool, &table->heads[svx_bucket_of(table, key)],
                       key < SVX_SLOT_MARKS ? key + SVX_SLOT_MARKS : key,
                       svx_hash_scale((uint32_t)svx_hash_mix(key), SVX_SLAB_SLOTS), 0};
    return probe;
}

/* Memory moves in sectors of 32 and 64 bytes. XOR order finishes one sector before the next. */
SVX_FN svx_slot *svx_probe_slot(const svx_probe *probe)
{
    return &probe->slab->slots[probe->home ^ probe->step];
}

/* False at the end of the slab. */
SVX_FN bool svx_probe_step(svx_probe *probe)
{
    if ((probe->home ^ ++probe->step) == SVX_SLAB_SLOTS) probe->step++; /* the link's place */
    return probe->step <= SVX_SLAB_SLOTS;
}

/* False at the end of the chain, or if it may `extend` that, when the pool has run out. */
SVX_FN bool svx_probe_advance(svx_probe *probe, bool extend)
{
    if (svx_probe_step(probe)) return true;
    uint32_t next = svx_atomic_load(&probe->slab->next);
    if (next == SVX_NO_SLAB && extend)
        next = svx_slab_extend(probe->pool, probe->slab, (uint32_t)svx_hash_mix(probe->key));
    if (next == SVX_NO_SLAB) return false;
    probe->slab = svx_slab_at(probe->pool, next);
    probe->step = 0;
    return true;
}

SVX_FN svx_slot *svx_probe_search(svx_probe probe)
{
    do {
        uint64_t held = svx_atomic_load_64(&svx_probe_slot(&probe)->key);
        if (held == probe.key) return svx_probe_slot(&probe);
        if (held == SVX_SLOT_EMPTY) break;
    } while (svx_probe_advance(&probe, false));
    return NULL;
}

/* `reuse` lets the key take an erased slot, once the rest of the chain is known not to hold it.
 * That is sound only while nothing is being erased. */
SVX_FN svx_claim svx_probe_claim(svx_probe probe, bool reuse)
{
    svx_claim claim = {NULL, false};
    bool searched = false;
    do {
        svx_slot *slot = svx_probe_slot(&probe);
        uint64_t held = svx_atomic_load_64(&slot->key);
        if (reuse && held == SVX_SLOT_ERASED && !searched) {
            claim.slot = svx_probe_search(probe);
            if (claim.slot) break;
            searched = true;
        }
        if (held == SVX_SLOT_EMPTY || (reuse && held == SVX_SLOT_ERASED)) {
            uint64_t found = svx_atomic_cas_64(&slot->key, held, probe.key);
            claim.is_new = found == held;
            held = found;
        }
        if (claim.is_new || held == probe.key) claim.slot = slot;
    } while (!claim.slot && svx_probe_advance(&probe, true));
    return claim;
}

SVX_FN bool svx_probe_erase(svx_probe probe)
{
    svx_slot *slot = svx_probe_search(probe);
    return slot && svx_atomic_cas_64(&slot->key, probe.key, SVX_SLOT_ERASED) == probe.key;
}

#endif
