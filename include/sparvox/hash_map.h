/* sparvox/hash_map.h: a map from any 64-bit keys to 64-bit values, which grows by itself.
 *
 * Every call is local to the rank, and is queued on the context's stream unless it says that it
 * synchronises. Arrays lie in back-end memory. Entries move, and views go stale, only in
 * svx_hash_map_insert, svx_hash_map_reserve and a svx_hash_map_commit that fails. */
#ifndef SVX_HASH_MAP_H
#define SVX_HASH_MAP_H

#include <sparvox/core.h>
#include <sparvox/hash_map_view.h>

SVX_BEGIN_DECLS

#define SVX_HASH_MAX_CAPACITY ((size_t)3 << 30)

typedef struct svx_hash_map svx_hash_map;

/** Makes an empty map for `capacity` keys, at 42 bytes each. Borrows `ctx`. On failure `*out` is
 * NULL. */
SVX_API svx_status svx_hash_map_create(svx_context *ctx, size_t capacity, svx_hash_map **out);
SVX_API void svx_hash_map_destroy(svx_hash_map *map); /**< Accepts NULL. */

/** Adds the keys that are absent; one that is present keeps its value. Of equal keys in one call,
 * exactly one wins, and which is unspecified. If `values` is NULL, key i gets the value i.
 * Unless they are NULL, `places[i]` gets the address of the value that key i now has, and `won[i]`
 * 1 if it made that entry, else 0. Synchronises. After a failure, some keys may have been added. */
SVX_API svx_status svx_hash_map_insert(svx_hash_map *map, size_t n, const uint64_t *keys,
                                       const uint64_t *values, uint64_t **places, uint8_t *won);
/** Writes each key's value, or `absent`, and 1 or 0 to `found`. Either output may be NULL. */
SVX_API svx_status svx_hash_map_find(const svx_hash_map *map, size_t n, const uint64_t *keys,
                                     uint64_t absent, uint64_t *values, uint8_t *found);
/** Absent and repeated keys are harmless. */
SVX_API svx_status svx_hash_map_erase(svx_hash_map *map, size_t n, const uint64_t *keys);
/** Erases everything and keeps the capacity. */
SVX_API void svx_hash_map_clear(svx_hash_map *map);
/** Raises the capacity to at least `capacity`. May synchronise. On failure nothing changes. */
SVX_API svx_status svx_hash_map_reserve(svx_hash_map *map, size_t capacity);

/** Writes the number of entries to host memory. Synchronises. */
SVX_API svx_status svx_hash_map_size(const svx_hash_map *map, size_t *size);
/** Lists the entries, bucket by bucket, in arrays of `room` items; either may be NULL.
 * Synchronises. SVX_ERR_FULL, with nothing written, if `room` is less than the size. */
SVX_API svx_status svx_hash_map_entries(const svx_hash_map *map, size_t room, uint64_t *keys,
                                        uint64_t *values);
/** The keys that the buckets are meant for. The map grows at about 1.4 times as many. */
SVX_API size_t svx_hash_map_capacity(const svx_hash_map *map);
SVX_API size_t svx_hash_map_buckets(const svx_hash_map *map);
/** Writes the number of entries in each of the buckets. */
SVX_API svx_status svx_hash_map_bucket_sizes(const svx_hash_map *map, uint32_t *sizes);

SVX_API svx_hash_view svx_hash_map_get_view(const svx_hash_map *map);
/** Follows kernels that insert through a view. Synchronises. SVX_ERR_FULL: some inserts were
 * refused, and the map has now made more room; take a new view and repeat them. */
SVX_API svx_status svx_hash_map_commit(svx_hash_map *map);

SVX_END_DECLS
#endif
