#include "src/grid/windows.h"

#include "kernels/grid/window_kernels.h"
#include "mpi/ids.h"
#include "src/containers/offsets.h"

/* A batch is this share of the blocks, within these bounds: enough to fill a GPU. */
enum { BATCHES = 4, LEAST_BATCH = 64, LARGEST_BATCH = 1 << 16 };

static svx_status undo_refining(svx_arena *arena, int refine, svx_spread_blocks *blocks)
{
    SVX_SCRATCH(scratch, arena->ctx);
    svx_block_set fine = blocks->own;
    uint64_t *keys = SVX_NEW(&scratch, uint64_t, fine.count);
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, fine.count * SVX_BLOCK_WORDS);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(arena->ctx, undo_refining, fine.count, fine.keys, fine.records, refine, keys, masks);
    return svx_blocks_spread(arena, (svx_block_set){fine.count, 1, keys, masks}, blocks);
}

static svx_status list_distant_keys(svx_arena *arena, const svx_grid *grid,
                                    const int64_t *splitters, svx_id_set *out)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t blocks = grid->halo.owned, count = 0;
    int refine = svx_scan_refine(grid->scan);
    uint64_t low = (uint64_t)splitters[ctx->rank], high = (uint64_t)splitters[ctx->rank + 1];
    uint32_t *offsets = SVX_NEW(&scratch, uint32_t, blocks + 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, name_distant_blocks, blocks, grid->blocks, refine, low, high, offsets, NULL);
    SVX_TRY(svx_counts_to_offsets(ctx, blocks, offsets, &count));
    uint64_t *keys = SVX_NEW(&scratch, uint64_t, count);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, name_distant_blocks, blocks, grid->blocks, refine, low, high, offsets, keys);
    return svx_ids_distinct(arena, count, (const int64_t *)keys, out);
}

/* Gets the masks of the `asked` keys from their owners. Absent blocks have empty ones. */
static svx_status fetch_masks(svx_arena *arena, svx_spread_blocks scan, svx_id_set asked,
                              uint64_t **masks)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_parcels ours, theirs;
    svx_exchange plan = svx_exchange_whole(ctx, 0);
    size_t bytes = SVX_BLOCK_WORDS * sizeof **masks;
    SVX_TRY(svx_ids_announce(&scratch, scan.splitters, asked.count, asked.ids, &ours, &theirs));
    SVX_TRY(svx_exchange_route(&scratch, ours.firsts, theirs.firsts, bytes, &plan));
    uint64_t *keys = NULL, *found = SVX_NEW(&scratch, uint64_t, plan.sent * SVX_BLOCK_WORDS);
    SVX_TRY(SVX_UPLOAD(&scratch, theirs.items, plan.sent, &keys));
    SVX_LAUNCH(ctx, look_up_masks, plan.sent * SVX_BLOCK_WORDS, keys, scan.own.count, scan.own.keys,
               scan.own.records, found);
    *masks = SVX_NEW(arena, uint64_t, asked.count * SVX_BLOCK_WORDS);
    SVX_TRY(svx_agree(ctx, arena->status));
    svx_exchange_packed(&plan, bytes, found, *masks);
    return SVX_OK;
}

static svx_status add_distant_blocks(svx_arena *arena, const svx_grid *grid, svx_spread_blocks scan,
                                     svx_block_set *out)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    SVX_ON_RETURN(svx_accumulator_release) svx_accumulator *accumulator = NULL;
    svx_id_set asked;
    uint64_t *keys = NULL, *masks = NULL;
    SVX_TRY(list_distant_keys(&scratch, grid, scan.splitters, &asked));
    SVX_TRY(SVX_UPLOAD(&scratch, asked.ids, asked.count, &keys));
    SVX_TRY(fetch_masks(&scratch, scan, asked, &masks));

    svx_block_set blocks = {asked.count, 1, keys, masks};
    SVX_TRY(svx_accumulator_add(ctx, &accumulator, scan.own));
    SVX_TRY(svx_accumulator_add(ctx, &accumulator, blocks));
    SVX_TRY(svx_accumulator_sort(accumulator, &blocks));
    return svx_block_set_copy(arena, blocks, out);
}

svx_status svx_windows_create(svx_arena *arena, const svx_grid *grid, svx_spread_blocks shown,
                              svx_windows *out)
{
    int refine = svx_scan_refine(grid->scan);
    if (refine > 1) SVX_TRY(undo_refining(arena, refine, &shown));
    size_t batch = svx_min_size(grid->halo.owned / BATCHES + LEAST_BATCH, LARGEST_BATCH);
    *out = (svx_windows){grid, shown.own, .batch = svx_min_size(batch, grid->halo.owned)};
    if (grid->ctx->ranks > 1) SVX_TRY(add_distant_blocks(arena, grid, shown, &out->scan));
    out->plans = SVX_NEW(arena, svx_window_plan, out->batch);
    out->planes = SVX_NEW(arena, svx_plane, out->batch * SVX_WINDOW_EDGE);
    return arena->status;
}

size_t svx_windows_count(const svx_windows *windows, size_t first)
{
    return svx_min_size(windows->batch, windows->grid->halo.owned - first);
}

svx_windows_view svx_windows_fill(const svx_windows *windows, size_t first)
{
    const svx_grid *grid = windows->grid;
    size_t count = svx_windows_count(windows, first);
    int refine = svx_scan_refine(grid->scan);
    SVX_LAUNCH(grid->ctx, span_windows, count, grid->blocks, first, refine, windows->plans);
    SVX_LAUNCH(grid->ctx, plan_windows, count * SVX_WINDOW_BLOCKS * SVX_WINDOW_BLOCKS,
               windows->scan.count, windows->scan.keys, windows->plans);
    SVX_LAUNCH(grid->ctx, fill_windows, count * SVX_WINDOW_EDGE, windows->plans,
               windows->scan.records, windows->planes);
    return (svx_windows_view){windows->planes, grid->blocks.keys, first, refine};
}
