#include "src/grid/grid.h"

#include "kernels/grid/grid_kernels.h"
#include "src/grid/field.h"
#include "src/grid/voxels.h"

static svx_status number_voxels(svx_grid *grid, size_t planes)
{
    svx_context *ctx = grid->ctx;
    const uint64_t *records = svx_sparse_vector_field(grid->store, 0);
    size_t owned_words = svx_grid_owned_words(grid), words = svx_grid_words(grid);

    uint64_t *masks = SVX_NEW(&grid->memory, uint64_t, words);

    SVX_TRY(grid->memory.status);

    SVX_LAUNCH(ctx, take_masks, owned_words, records, planes, masks);
    svx_fill(ctx, masks + owned_words, 0, (words - owned_words) * sizeof *masks);
    SVX_TRY(svx_grid_find_rim(grid, masks));
    SVX_TRY(svx_numbering_create(&grid->memory, grid, masks, &grid->voxels));
    if (grid->phases == 1) return SVX_OK;

    uint8_t *phase = SVX_NEW(&grid->memory, uint8_t, grid->voxels.halo.owned);
    SVX_TRY(grid->memory.status);
    SVX_LAUNCH(ctx, take_phases, owned_words, records, planes, grid->voxels.view, phase);
    grid->phase = phase;
    return SVX_OK;
}

static svx_status build(const svx_voxels *voxels, svx_grid **out)
{
    svx_arena memory = svx_arena_on(voxels->memory.ctx);
    svx_grid *grid = *out = SVX_NEW_HOST(&memory, svx_grid, 1);
    SVX_TRY(memory.status);
    *grid = (svx_grid){
        .memory = memory, .ctx = memory.ctx, .domain = voxels->domain, .phases = voxels->phases};

    SVX_TRY(svx_grid_distribute(grid, voxels));
    SVX_TRY(svx_grid_find_neighbours(grid));
    SVX_TRY(number_voxels(grid, voxels->planes));
    return svx_synchronize(grid->ctx);
}

svx_status svx_grid_create(const svx_voxels *voxels, svx_grid **out)
{
    svx_grid *grid = NULL;
    svx_status status = svx_agree(voxels->memory.ctx, build(voxels, &grid));
    if (status != SVX_OK) svx_grid_destroy(grid);
    *out = status == SVX_OK ? grid : NULL;
    return status;
}

void svx_grid_destroy(svx_grid *grid)
{
    if (!grid) return;
    while (grid->fields) svx_field_destroy(grid->fields);
    svx_sparse_vector_destroy(grid->store);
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
