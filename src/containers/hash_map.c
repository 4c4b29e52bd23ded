#include <sparvox/hash_map.h>
#include <sparvox/scan.h>

#include <inttypes.h>

#include "kernels/containers/hash/hash_kernels.h"
#include "src/containers/slab_store.h"

typedef struct tallies {
    svx_hash_counters counters;
    svx_sums batch; /* what the latest bulk kernel inserted, erased and refused */
} tallies;

struct svx_hash_map {
    svx_arena memory;
    svx_slab_store store;
    tallies *tallies; /* in back-end memory */
};

static svx_status read_tallies(const svx_hash_map *map, tallies *out)
{
    return svx_copy(map->memory.ctx, out, map->tallies, sizeof *out);
}

static size_t size_from(svx_hash_counters counters)
{
    return counters.inserted - counters.erased;
}

static size_t refused_in_batch(tallies read)
{
    return (size_t)read.batch.of[2];
}

svx_status svx_hash_map_create(svx_context *ctx, size_t capacity, svx_hash_map **out)
{
    *out = NULL;
    SVX_SCRATCH(memory, ctx);
    svx_hash_map *map = SVX_NEW_HOST(&memory, svx_hash_map, 1);
    tallies *zeroed = SVX_NEW_ZEROS(&memory, tallies, 1);
    SVX_TRY(memory.status);
    SVX_TRY(svx_slab_store_create(ctx, capacity, &map->store));
    map->tallies = zeroed;
    map->memory = svx_arena_keep(&memory);
    *out = map;
    return SVX_OK;
}

void svx_hash_map_destroy(svx_hash_map *map)
{
    if (!map) return;
    svx_arena_release(&map->store.memory);
    svx_arena_release(&map->memory);
}

static svx_status copy_entries(const svx_hash_map *map, svx_slab_store *to)
{
    for (;;) {
        tallies read;
        SVX_LAUNCH(map->memory.ctx, hash_copy_buckets, map->store.table.buckets,
                   &map->tallies->batch, map->store.table, to->table);
        SVX_TRY(read_tallies(map, &read));
        if (refused_in_batch(read) == 0) {
            svx_hash_counters counters = {size_from(read.counters), 0, read.counters.refused};
            return svx_copy(map->memory.ctx, &map->tallies->counters, &counters, sizeof counters);
        }
        SVX_TRY(svx_slab_store_add_super_block(to));
    }
}

/* Moves the entries to a new table, which leaves the erased slots behind. */
static svx_status rebuild(svx_hash_map *map, size_t capacity)
{
    svx_slab_store next;
    SVX_TRY(svx_slab_store_create(map->memory.ctx, capacity, &next));
    svx_status status = copy_entries(map, &next);
    svx_arena_release(status == SVX_OK ? &map->store.memory : &next.memory);
    if (status == SVX_OK) map->store = next;
    return status;
}

/* The pool has run out because of too many keys, too many erased slots, or keys that collide. */
static svx_status grow_or_rebuild(svx_hash_map *map, svx_hash_counters counters, size_t refused)
{
    size_t size = size_from(counters);
    size_t capacity = svx_min_size(svx_hash_map_capacity(map), SVX_HASH_MAX_CAPACITY);
    if (size > capacity) {
        /* The refused inserts may all have one key, so the map grows by at most four times. */
        size_t wanted = size + (refused < size ? size : svx_min_size(refused, 3 * size));
        return rebuild(
            map, size > SVX_HASH_MAX_CAPACITY ? size : svx_min_size(wanted, SVX_HASH_MAX_CAPACITY));
    }
    if (counters.erased > capacity / 4) return rebuild(map, capacity);
    return svx_slab_store_add_super_block(&map->store);
}

svx_status svx_hash_map_insert(svx_hash_map *map, size_t n, const uint64_t *keys,
                               const uint64_t *values, uint64_t **places, uint8_t *won)
{
    svx_context *ctx = map->memory.ctx;
    SVX_REQUIRE(ctx, keys || n == 0, "the keys to insert are NULL");
    if (won) svx_fill(ctx, won, 0, n);
    for (;;) { /* the whole batch again, since places change when entries move */
        tallies read;
        svx_insert_job job = {{map->store.table, n, keys}, values, places, won};
        SVX_TWIN(ctx, svx_hash_insert_batch)(ctx, job, &map->tallies->batch);
        SVX_LAUNCH(ctx, hash_count_batch, 1, &map->tallies->batch, &map->tallies->counters);
        SVX_TRY(read_tallies(map, &read));
        if (refused_in_batch(read) == 0) return SVX_OK;
        SVX_TRY(grow_or_rebuild(map, read.counters, refused_in_batch(read)));
    }
}

svx_status svx_hash_map_commit(svx_hash_map *map)
{
    svx_context *ctx = map->memory.ctx;
    tallies read;
    SVX_TRY(read_tallies(map, &read));
    if (read.counters.refused == 0) return SVX_OK;
    SVX_TRY(grow_or_rebuild(map, read.counters, read.counters.refused));
    svx_fill(ctx, &map->tallies->counters.refused, 0, sizeof read.counters.refused);
    return svx_fail(ctx, SVX_ERR_FULL,
                    "the hash map refused %" PRIu64 " inserts and has made room; repeat them "
                    "with a new view",
                    read.counters.refused);
}

svx_status svx_hash_map_find(const svx_hash_map *map, size_t n, const uint64_t *keys,
                             uint64_t absent, uint64_t *values, uint8_t *found)
{
    svx_context *ctx = map->memory.ctx;
    SVX_REQUIRE(ctx, keys || n == 0, "the keys to find are NULL");
    SVX_LAUNCH(ctx, hash_find_batch, n, {map->store.table, n, keys}, absent, values, found);
    return SVX_OK;
}

svx_status svx_hash_map_erase(svx_hash_map *map, size_t n, const uint64_t *keys)
{
    svx_context *ctx = map->memory.ctx;
    SVX_REQUIRE(ctx, keys || n == 0, "the keys to erase are NULL");
    SVX_LAUNCH(ctx, hash_erase_batch, n, &map->tallies->batch, {map->store.table, n, keys});
    SVX_LAUNCH(ctx, hash_count_batch, 1, &map->tallies->batch, &map->tallies->counters);
    return SVX_OK;
}

void svx_hash_map_clear(svx_hash_map *map)
{
    svx_slab_store_clear(&map->store);
    svx_fill(map->memory.ctx, map->tallies, 0, sizeof *map->tallies);
}

svx_status svx_hash_map_reserve(svx_hash_map *map, size_t capacity)
{
    if (capacity <= svx_hash_map_capacity(map)) return SVX_OK;
    size_t size = 0;
    SVX_TRY(svx_hash_map_size(map, &size));
    return rebuild(map, capacity > size ? capacity : size);
}

svx_status svx_hash_map_size(const svx_hash_map *map, size_t *size)
{
    tallies read;
    SVX_TRY(read_tallies(map, &read));
    *size = size_from(read.counters);
    return SVX_OK;
}

svx_status svx_hash_map_entries(const svx_hash_map *map, size_t room, uint64_t *keys,
                                uint64_t *values)
{
    svx_context *ctx = map->memory.ctx;
    size_t size = 0, buckets = svx_hash_map_buckets(map);
    SVX_TRY(svx_hash_map_size(map, &size));
    if (room < size)
        return svx_fail(ctx, SVX_ERR_FULL,
                        "the hash map has %zu entries, but there is room for %zu", size, room);
    SVX_SCRATCH(scratch, ctx);
    uint32_t *sizes = SVX_NEW(&scratch, uint32_t, buckets);
    uint64_t *offsets = SVX_NEW(&scratch, uint64_t, buckets + 1);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_hash_map_bucket_sizes(map, sizes));
    SVX_TRY(svx_scan_offsets(ctx, buckets, sizes, offsets));
    SVX_LAUNCH(ctx, hash_list_entries, buckets, map->store.table, offsets, keys, values);
    return svx_synchronize(ctx);
}

size_t svx_hash_map_capacity(const svx_hash_map *map)
{
    return svx_slab_store_capacity(&map->store);
}

size_t svx_hash_map_buckets(const svx_hash_map *map)
{
    return map->store.table.buckets;
}

svx_status svx_hash_map_bucket_sizes(const svx_hash_map *map, uint32_t *sizes)
{
    svx_context *ctx = map->memory.ctx;
    SVX_REQUIRE(ctx, sizes, "the array for the buckets' sizes is NULL");
    SVX_LAUNCH(ctx, hash_bucket_sizes, svx_hash_map_buckets(map), map->store.table, sizes);
    return SVX_OK;
}

svx_hash_view svx_hash_map_get_view(const svx_hash_map *map)
{
    return (svx_hash_view){map->store.table, &map->tallies->counters};
}
