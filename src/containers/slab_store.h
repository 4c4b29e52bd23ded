/* The memory of a hash table: the first slab of every bucket, and the pool for the rest. */
#ifndef SVX_CONTAINERS_SLAB_STORE_H
#define SVX_CONTAINERS_SLAB_STORE_H

#include <sparvox/detail/hash_probe.h>

#include "core/context.h"

typedef struct svx_slab_store {
    svx_arena memory;
    svx_hash_table table;
    svx_slab_pool pool; /* what the host has put in table.pool */
} svx_slab_store;

/* Makes an empty table with one super-block, whose memory the caller then owns. */
svx_status svx_slab_store_create(svx_context *ctx, size_t capacity, svx_slab_store *out);
size_t svx_slab_store_capacity(const svx_slab_store *store);
/* SVX_ERR_LIMIT past SVX_MAX_SUPER_BLOCKS. */
svx_status svx_slab_store_add_super_block(svx_slab_store *store);
void svx_slab_store_clear(const svx_slab_store *store);

#endif
