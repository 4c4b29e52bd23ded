/* Finding each block's neighbours, the ghost blocks among them, and the ghost voxels in those. */
#include <sparvox/hash_map.h>

#include "kernels/grid/grid_kernels.h"
#include "kernels/grid/neighbours_kernels.h"
#include "mpi/ids.h"
#include "src/containers/offsets.h"
#include "src/grid/grid.h"

/* Words are numbered in 32 bits. */
enum { MAX_BLOCKS = UINT32_MAX / SVX_BLOCK_WORDS - 1 };

/* The keys beside our blocks that other ranks would own. */
static svx_status list_foreign_keys(svx_arena *arena, const svx_grid *grid, svx_id_set *keys)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t blocks = svx_sparse_vector_size(grid->store), count = 0;
    const uint64_t *own = svx_sparse_vector_keys(grid->store);
    uint64_t low = (uint64_t)grid->splitters[ctx->rank];
    uint64_t high = (uint64_t)grid->splitters[ctx->rank + 1];
    uint32_t *offsets = SVX_NEW(&scratch, uint32_t, blocks + 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, name_foreign, blocks, grid->blocks, own, low, high, offsets, NULL);
    SVX_TRY(svx_counts_to_offsets(ctx, blocks, offsets, &count));
    uint64_t *foreign = SVX_NEW(&scratch, uint64_t, count);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, name_foreign, blocks, grid->blocks, own, low, high, offsets, foreign);
    return svx_ids_distinct(arena, count, (const int64_t *)foreign, keys);
}

/* Replaces the keys that other ranks asked about with their blocks' global ids, or -1. */
static svx_status answer(svx_context *ctx, svx_hash_map *positions, int64_t first,
                         svx_parcels questions)
{
    SVX_SCRATCH(scratch, ctx);
    size_t count = (size_t)questions.firsts[ctx->ranks];
    uint64_t *keys = NULL, *found = SVX_NEW(&scratch, uint64_t, count);
    SVX_TRY(SVX_UPLOAD(&scratch, questions.items, count, &keys));
    SVX_TRY(svx_hash_map_find(positions, count, keys, UINT64_MAX, found, NULL));
    int64_t *ids = questions.items;
    SVX_TRY(svx_copy(ctx, ids, found, count * sizeof *ids));
    for (size_t i = 0; i < count; i++) ids[i] += ids[i] < 0 ? 0 : first;
    return SVX_OK;
}

/* Keeps only the answers that name a block. */
static void drop_absent(const svx_context *ctx, svx_parcels answers)
{
    int64_t *ids = answers.items;
    for (int64_t rank = 1, i = 0, kept = 0; rank <= ctx->ranks; rank++) {
        for (; i < answers.firsts[rank]; i++)
            if (ids[i] >= 0) ids[kept++] = ids[i];
        answers.firsts[rank] = kept;
    }
}

/* `*ghost_keys` is in host memory, in `arena`. */
static svx_status plan_halo(svx_arena *arena, svx_grid *grid, svx_hash_map *positions,
                            int64_t **ghost_keys)
{
    svx_context *ctx = grid->ctx;
    size_t owned = svx_sparse_vector_size(grid->store), ghosts = 0;
    grid->halo = svx_exchange_whole(ctx, owned);
    if (ctx->ranks == 1) return SVX_OK;

    SVX_SCRATCH(scratch, ctx);
    svx_id_set asked;
    svx_parcels ours, theirs, answers;
    SVX_TRY(svx_exchange_number(&grid->memory, &grid->halo));
    SVX_TRY(list_foreign_keys(&scratch, grid, &asked));
    SVX_TRY(svx_ids_announce(&scratch, grid->splitters, asked.count, asked.ids, &ours, &theirs));
    SVX_TRY(answer(ctx, positions, grid->halo.first, theirs));
    SVX_TRY(svx_deliver(&scratch, theirs, &answers));

    int64_t *ids = answers.items;
    for (size_t i = 0; i < asked.count; i++) {
        if (ids[i] < 0) continue;
        asked.ids[ghosts] = asked.ids[i];
        ids[ghosts++] = ids[i];
    }
    svx_arena_move(&scratch, arena, asked.ids);
    *ghost_keys = asked.ids;
    drop_absent(ctx, theirs);
    return svx_exchange_route_ids(&grid->memory, ghosts, ids, theirs,
                                  SVX_BLOCK_WORDS * sizeof(uint64_t), &grid->halo);
}

static svx_status link_blocks(svx_grid *grid, svx_hash_map *positions)
{
    svx_context *ctx = grid->ctx;
    size_t owned = svx_sparse_vector_size(grid->store);
    SVX_TRY(svx_hash_map_insert(positions, owned, svx_sparse_vector_keys(grid->store), NULL, NULL,
                                NULL));
    SVX_SCRATCH(scratch, ctx);
    int64_t *ghost_keys = NULL;
    SVX_TRY(plan_halo(&scratch, grid, positions, &ghost_keys));
    size_t blocks = svx_exchange_size(&grid->halo), sides = blocks * SVX_DIRECTIONS;
    if (blocks > MAX_BLOCKS)
        return svx_fail(ctx, SVX_ERR_LIMIT,
                        "rank %d would hold %zu blocks; use at least %zu times as many ranks",
                        ctx->rank, blocks, svx_divide_up(blocks, MAX_BLOCKS));

    uint64_t *keys = SVX_NEW(&grid->memory, uint64_t, blocks);
    uint32_t *neighbours = SVX_NEW(&grid->memory, uint32_t, sides);
    SVX_TRY(grid->memory.status);

    svx_copy_async(ctx, keys, svx_sparse_vector_keys(grid->store), owned * sizeof *keys);
    if (blocks > owned) {
        svx_copy_async(ctx, keys + owned, ghost_keys, (blocks - owned) * sizeof *keys);
        SVX_TRY(svx_hash_map_insert(positions, blocks, keys, NULL, NULL, NULL));
    }

    grid->blocks.keys = keys;
    grid->blocks.neighbours = neighbours;
    SVX_LAUNCH(ctx, find_faces, sides, grid->blocks, svx_hash_map_get_view(positions),
               (uint32_t)blocks, neighbours);
    return SVX_OK;
}

svx_status svx_grid_blocks_around(svx_arena *arena, const svx_grid *grid, size_t first,
                                  size_t count, const uint32_t **out)
{
    uint32_t *around = SVX_NEW(arena, uint32_t, count * SVX_AROUND);
    SVX_TRY(arena->status);
    SVX_LAUNCH(grid->ctx, find_around, count * SVX_AROUND, grid->blocks, grid->halo.owned,
               grid->halo.ghosts, first, around);
    *out = around;
    return SVX_OK;
}

/* A user's kernel may read across edges and corners, so a field's ghosts include those neighbours.
 * A solver needs only those that share a face, so `rim` is narrowed afterwards. */
static svx_status number_voxels(svx_grid *grid, svx_block_set blocks)
{
    SVX_SCRATCH(scratch, grid->ctx);
    size_t ghost_words = grid->halo.ghosts * SVX_BLOCK_WORDS;
    const uint32_t *around = NULL;
    size_t owned_words = svx_grid_owned_words(grid), words = svx_grid_words(grid);
    uint64_t *masks = SVX_NEW(&grid->memory, uint64_t, words);
    uint64_t *rim = SVX_NEW(&grid->memory, uint64_t, ghost_words);
    SVX_TRY(grid->memory.status);
    SVX_LAUNCH(grid->ctx, take_masks, owned_words, blocks.records, blocks.planes, masks);
    svx_fill(grid->ctx, masks + owned_words, 0, (words - owned_words) * sizeof *masks);
    SVX_TRY(svx_grid_blocks_around(&scratch, grid, grid->halo.owned, grid->halo.ghosts, &around));
    SVX_LAUNCH(grid->ctx, find_rim, ghost_words, grid->blocks, grid->halo.owned, around, masks,
               rim);
    grid->rim = rim;
    SVX_TRY(svx_numbering_create(&grid->memory, svx_topology_of(grid), masks, &grid->voxels));
    SVX_LAUNCH(grid->ctx, narrow_rim, ghost_words, grid->blocks, owned_words, masks, rim);
    return SVX_OK;
}

svx_status svx_grid_link(svx_grid *grid)
{
    for (int axis = 0; axis < 3; axis++) {
        grid->blocks.shape[axis] = grid->domain.shape[axis];
        grid->blocks.periodic[axis] = grid->domain.periodic[axis];
    }
    svx_block_set blocks;
    svx_hash_map *positions = NULL;
    SVX_TRY(svx_accumulator_sort(grid->store, &blocks));
    SVX_TRY(svx_hash_map_create(grid->ctx, blocks.count, &positions));
    svx_status status = link_blocks(grid, positions);
    svx_hash_map_destroy(positions);
    return status == SVX_OK ? number_voxels(grid, blocks) : status;
}
