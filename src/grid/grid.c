#include "src/grid/grid.h"

#include "kernels/grid/grid_kernels.h"

svx_grid svx_grid_draft(const svx_grid *grid)
{
    return (svx_grid){.memory = svx_arena_on(grid->ctx), .ctx = grid->ctx, .domain = grid->domain};
}

void svx_grid_release_topology(svx_grid *grid)
{
    svx_accumulator_release(&grid->store);
    svx_arena_release(&grid->memory);
}

svx_status svx_grid_link(svx_grid *grid)
{
    svx_context *ctx = grid->ctx;
    svx_block_set blocks;
    SVX_TRY(svx_accumulator_sort(grid->store, &blocks));
    SVX_TRY(svx_grid_find_neighbours(grid));
    size_t owned_words = svx_grid_owned_words(grid), words = svx_grid_words(grid);
    uint64_t *masks = SVX_NEW(&grid->memory, uint64_t, words);
    SVX_TRY(grid->memory.status);

    SVX_LAUNCH(ctx, take_masks, owned_words, blocks.records, blocks.planes, masks);
    svx_fill(ctx, masks + owned_words, 0, (words - owned_words) * sizeof *masks);
    return svx_grid_number_voxels(grid, masks);
}

const svx_domain *svx_grid_domain(const svx_grid *grid)
{
    return &grid->domain;
}

int64_t svx_grid_size(const svx_grid *grid)
{
    return grid->voxels.halo.total;
}

size_t svx_grid_owned(const svx_grid *grid)
{
    return grid->voxels.halo.owned;
}
