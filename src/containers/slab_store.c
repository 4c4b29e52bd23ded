#include "src/containers/slab_store.h"

#include <sparvox/hash_map.h>

/* At capacity each bucket's first slab is half full on average, and one in 37 has overflowed. A
 * super-block has a slab for every eighth bucket, so four would hold all keys even in one
 * bucket. */
enum { BUCKETS_PER_POOL_SLAB = 8, FEWEST_BUCKETS = 64 };

static size_t pool_slabs(const svx_slab_store *store)
{
    return (size_t)store->pool.words * SVX_SLABS_PER_WORD;
}

static void clear_super_block(const svx_slab_store *store, size_t which)
{
    svx_context *ctx = store->memory.ctx;
    svx_fill(ctx, store->pool.slabs[which], 0, pool_slabs(store) * sizeof(svx_slab));
    svx_fill(ctx, store->pool.taken[which], 0, store->pool.words * sizeof(uint32_t));
}

void svx_slab_store_clear(const svx_slab_store *store)
{
    svx_context *ctx = store->memory.ctx;
    svx_fill(ctx, store->table.heads, 0, store->table.buckets * sizeof(svx_slab));
    svx_fill(ctx, &store->table.pool->linked, 0, sizeof store->pool.linked);
    for (size_t which = 0; which < store->pool.super_blocks; which++)
        clear_super_block(store, which);
}

svx_status svx_slab_store_add_super_block(svx_slab_store *store)
{
    svx_context *ctx = store->memory.ctx;
    svx_slab_pool *pool = &store->pool;
    if (pool->super_blocks == SVX_MAX_SUPER_BLOCKS)
        return svx_fail(ctx, SVX_ERR_LIMIT, "the hash map's pool of slabs cannot grow further");
    SVX_SCRATCH(fresh, ctx);
    svx_slab *slabs = SVX_NEW(&fresh, svx_slab, pool_slabs(store));
    uint32_t *taken = SVX_NEW(&fresh, uint32_t, pool->words);
    SVX_TRY(fresh.status);
    svx_arena_move(&fresh, &store->memory, slabs);
    svx_arena_move(&fresh, &store->memory, taken);
    pool->slabs[pool->super_blocks] = slabs;
    pool->taken[pool->super_blocks] = taken;
    clear_super_block(store, pool->super_blocks++);
    svx_copy_async(ctx, store->table.pool, pool, offsetof(svx_slab_pool, linked));
    return SVX_OK;
}

svx_status svx_slab_store_create(svx_context *ctx, size_t capacity, svx_slab_store *out)
{
    if (capacity > SVX_HASH_MAX_CAPACITY)
        return svx_fail(ctx, SVX_ERR_LIMIT, "a hash map is for at most %zu keys, not %zu",
                        SVX_HASH_MAX_CAPACITY, capacity);
    size_t buckets = svx_divide_up(2 * capacity, SVX_SLAB_SLOTS) + 1;
    if (buckets < FEWEST_BUCKETS) buckets = FEWEST_BUCKETS;
    size_t words = svx_divide_up(buckets, (size_t)BUCKETS_PER_POOL_SLAB * SVX_SLABS_PER_WORD);

    svx_slab_store store = {.memory = svx_arena_on(ctx), .pool.words = (uint32_t)words};
    store.table = (svx_hash_table){SVX_NEW(&store.memory, svx_slab, buckets),
                                   SVX_NEW(&store.memory, svx_slab_pool, 1), (uint32_t)buckets};
    svx_status status = store.memory.status;
    if (status == SVX_OK) {
        svx_fill(ctx, store.table.pool, 0, sizeof store.pool);
        svx_slab_store_clear(&store);
        status = svx_slab_store_add_super_block(&store);
    }
    if (status != SVX_OK) svx_arena_release(&store.memory);
    *out = store;
    return status;
}

size_t svx_slab_store_capacity(const svx_slab_store *store)
{
    return (size_t)(store->table.buckets - 1) * SVX_SLAB_SLOTS / 2;
}
