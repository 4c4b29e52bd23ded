/* Maps the keys of some blocks to their positions, and looks up each block's neighbour along x. */
#include <inttypes.h>
#include <stdio.h>

#include <sparvox/hash_map.h>

#define KEY(z, y, x) ((uint64_t)(z) << 42 | (uint64_t)(y) << 21 | (uint64_t)(x))
#define NONE UINT64_MAX

enum { BLOCKS = 4 };

typedef struct table {
    uint64_t keys[BLOCKS], next_keys[BLOCKS], neighbours[BLOCKS];
} table;

int main(void)
{
    table host = {.keys = {KEY(0, 0, 1), KEY(9, 4, 0), KEY(0, 0, 0), KEY(0, 0, 2)}}, *t = NULL;
    for (size_t i = 0; i < BLOCKS; i++) host.next_keys[i] = host.keys[i] + KEY(0, 0, 1);

    svx_context *ctx;
    svx_hash_map *map = NULL;
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  svx_malloc(ctx, sizeof *t, (void **)&t) || svx_copy(ctx, t, &host, sizeof *t) ||
                  svx_hash_map_create(ctx, BLOCKS, &map) ||
                  svx_hash_map_insert(map, BLOCKS, t->keys, NULL, NULL, NULL) ||
                  svx_hash_map_find(map, BLOCKS, t->next_keys, NONE, t->neighbours, NULL) ||
                  svx_copy(ctx, &host, t, sizeof *t);
    if (failed) fprintf(stderr, "%s\n", svx_context_message(ctx));
    for (size_t i = 0; i < BLOCKS && !failed; i++)
        if (host.neighbours[i] != NONE)
            printf("block %zu is followed by block %" PRIu64 "\n", i, host.neighbours[i]);
    svx_hash_map_destroy(map);
    svx_free(ctx, t);
    svx_context_destroy(ctx);
    return failed;
}
