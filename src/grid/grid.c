#include "src/grid/grid.h"

svx_grid svx_grid_draft(const svx_grid *grid)
{
    return (svx_grid){.memory = svx_arena_on(grid->ctx), .ctx = grid->ctx, .domain = grid->domain};
}

void svx_grid_release_topology(svx_grid *grid)
{
    svx_accumulator_release(&grid->store);
    svx_arena_release(&grid->memory);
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
