#include "mpi/migration.h"

svx_status svx_migration_begin(svx_arena *arena, const int64_t *bounds, size_t item_bytes,
                               const void *items, svx_migration *out)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t first = (size_t)bounds[ctx->rank], end = (size_t)bounds[ctx->rank + 1];
    size_t kept = end - first, upward = (size_t)bounds[ctx->ranks] - end;
    char *leaving = svx_arena_take(&scratch, SVX_MEMORY_HOST, first + upward, item_bytes);
    int64_t *firsts = SVX_NEW_HOST(&scratch, int64_t, (size_t)ctx->ranks + 1);
    SVX_TRY(scratch.status);
    for (int rank = 0; rank <= ctx->ranks; rank++)
        firsts[rank] = bounds[rank] - (rank > ctx->rank ? (int64_t)kept : 0);
    SVX_TRY(svx_copy(ctx, leaving, items, first * item_bytes));
    if (upward > 0)
        SVX_TRY(svx_copy(ctx, leaving + first * item_bytes, (const char *)items + end * item_bytes,
                         upward * item_bytes));

    svx_parcels arrived;
    SVX_TRY(svx_deliver(arena, (svx_parcels){leaving, item_bytes, firsts}, &arrived));
    *out = (svx_migration){.item_bytes = item_bytes,
                           .size = kept + (size_t)arrived.firsts[ctx->ranks],
                           .from_below = (size_t)arrived.firsts[ctx->rank],
                           .first_kept = first,
                           .kept = kept,
                           .arrived = arrived.items};
    return SVX_OK;
}

void svx_migration_end(svx_context *ctx, const svx_migration *migration, const void *items,
                       void *to)
{
    size_t bytes = migration->item_bytes;
    size_t below = migration->from_below * bytes, kept = migration->kept * bytes;
    svx_copy_async(ctx, to, migration->arrived, below);
    if (kept > 0)
        svx_copy_async(ctx, (char *)to + below, (const char *)items + migration->first_kept * bytes,
                       kept);
    svx_copy_async(ctx, (char *)to + below + kept, migration->arrived + below,
                   migration->size * bytes - below - kept);
}
