/* Sorting blocks and sending them to the ranks that will own them. */
#include <string.h>

#include <sparvox/scan.h>

#include "kernels/grid/grid_kernels.h"
#include "mpi/partition.h"
#include "src/grid/grid.h"

svx_status svx_grid_choose_splitters(svx_context *ctx, size_t count, const uint64_t *keys,
                                     const int64_t *weights, int64_t *splitters)
{
    SVX_SCRATCH(scratch, ctx);
    int64_t *before = SVX_NEW(&scratch, int64_t, count + 1);
    SVX_TRY(scratch.status);
    svx_fill(ctx, before, 0, sizeof *before);
    SVX_TRY(svx_scan(ctx, SVX_INCLUSIVE, SVX_SUM, SVX_I64, count, weights, before + 1));
    return svx_partition(ctx, count, keys, before, splitters);
}

static svx_status split_evenly(svx_grid *grid, svx_block_set blocks)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    int64_t *weights = SVX_NEW(&scratch, int64_t, blocks.count);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, weigh_blocks, blocks.count, blocks.records, blocks.planes, weights);
    return svx_grid_choose_splitters(ctx, blocks.count, blocks.keys, weights, grid->splitters);
}

svx_status svx_grid_distribute(svx_grid *grid, svx_block_set blocks, const int64_t *splitters)
{
    int ranks = grid->ctx->ranks;
    grid->splitters = SVX_NEW_HOST(&grid->memory, int64_t, (size_t)ranks + 1);
    SVX_TRY(grid->memory.status);
    grid->splitters[ranks] = INT64_MAX;
    SVX_TRY(svx_accumulator_add(grid->ctx, &grid->store, blocks));
    SVX_TRY(svx_accumulator_sort(grid->store, &blocks));
    if (ranks == 1) return SVX_OK;
    if (splitters) memcpy(grid->splitters, splitters, (size_t)ranks * sizeof *splitters);
    if (!splitters) SVX_TRY(split_evenly(grid, blocks));

    SVX_SCRATCH(scratch, grid->ctx);
    SVX_TRY(svx_block_set_send(&scratch, grid->splitters, blocks, &blocks));
    svx_accumulator_release(&grid->store);
    SVX_TRY(svx_accumulator_add(grid->ctx, &grid->store, blocks));
    return svx_accumulator_sort(grid->store, &blocks);
}

svx_status svx_blocks_spread(svx_arena *arena, svx_block_set blocks, svx_spread_blocks *out)
{
    SVX_ON_RETURN(svx_grid_release_topology)
    svx_grid draft = {.memory = svx_arena_on(arena->ctx), .ctx = arena->ctx};
    SVX_TRY(svx_grid_distribute(&draft, blocks, NULL));
    svx_arena_move(&draft.memory, arena, draft.splitters);
    out->splitters = draft.splitters;
    SVX_TRY(svx_accumulator_sort(draft.store, &blocks));
    return svx_block_set_copy(arena, blocks, &out->own);
}
