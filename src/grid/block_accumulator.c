#include "src/grid/block_accumulator.h"

#include <sparvox/detail/block.h>

#include "mpi/migration.h"
#include "mpi/partition.h"

svx_status svx_accumulator_add(svx_context *ctx, svx_accumulator **accumulator,
                               svx_block_set blocks)
{
    svx_sparse_field record = {
        .type = SVX_U64, .width = blocks.planes * SVX_BLOCK_WORDS, .op = SVX_OR};
    if (!*accumulator) SVX_TRY(svx_sparse_vector_create(ctx, 1, &record, accumulator));
    const void *records = blocks.records;
    return svx_sparse_vector_insert(*accumulator, blocks.count, blocks.keys, &records);
}

svx_status svx_accumulator_sort(svx_accumulator *accumulator, svx_block_set *out)
{
    *out = (svx_block_set){.planes = 1};
    if (!accumulator) return SVX_OK;
    SVX_TRY(svx_sparse_vector_flush(accumulator));
    svx_sparse_view view = svx_sparse_vector_get_view(accumulator);
    *out = (svx_block_set){view.size, view.table.bytes[1] / (SVX_BLOCK_WORDS * sizeof(uint64_t)),
                           svx_sparse_vector_keys(accumulator),
                           svx_sparse_vector_field(accumulator, 0)};
    return SVX_OK;
}

svx_status svx_block_set_copy(svx_arena *arena, svx_block_set from, svx_block_set *out)
{
    uint64_t *keys = NULL, *records = NULL;
    SVX_TRY(SVX_UPLOAD(arena, from.keys, from.count, &keys));
    SVX_TRY(
        SVX_UPLOAD(arena, from.records, (from.count * from.planes * SVX_BLOCK_WORDS), &records));
    *out = (svx_block_set){from.count, from.planes, keys, records};
    return SVX_OK;
}

void svx_accumulator_release(svx_accumulator **accumulator)
{
    svx_sparse_vector_destroy(*accumulator);
    *accumulator = NULL;
}

svx_status svx_block_set_send(svx_arena *arena, const int64_t *splitters, svx_block_set sorted,
                              svx_block_set *arrived)
{
    svx_context *ctx = arena->ctx;
    *arrived = sorted;
    if (ctx->ranks == 1) return SVX_OK;

    SVX_SCRATCH(scratch, ctx);
    size_t words = sorted.planes * SVX_BLOCK_WORDS;
    int64_t *bounds = NULL;
    svx_migration migration;
    SVX_TRY(svx_partition_bounds(&scratch, splitters, sorted.count, sorted.keys, &bounds));
    SVX_TRY(svx_migration_plan(&scratch, bounds, words * sizeof(uint64_t), &migration));
    uint64_t *keys = SVX_NEW(arena, uint64_t, migration.size);
    uint64_t *records = SVX_NEW(arena, uint64_t, (migration.size * words));
    SVX_TRY(svx_agree(ctx, arena->status));
    svx_migration_run(&migration, sizeof *keys, sorted.keys, keys);
    svx_migration_run(&migration, words * sizeof *records, sorted.records, records);
    *arrived = (svx_block_set){migration.size, sorted.planes, keys, records};
    return SVX_OK;
}
