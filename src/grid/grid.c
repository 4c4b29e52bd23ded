#include "src/grid/grid.h"

#include "core/timers.h"
#include "kernels/grid/grid_kernels.h"
#include "src/grid/change/change.h"
#include "src/grid/outside.h"
#include "src/grid/voxels.h"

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

static svx_status add_phase_field(svx_grid *grid, size_t planes)
{
    svx_field *phase = NULL;
    SVX_TRY(svx_field_create(grid, SVX_PHASE_FIELD, SVX_U8, 0, &phase));
    SVX_LAUNCH(grid->ctx, take_phases, svx_grid_owned_words(grid),
               svx_sparse_vector_field(grid->store, 0), planes, svx_planes_for(grid->phases) - 1,
               grid->voxels.view, svx_field_overwrite(phase));
    return SVX_OK;
}

svx_status svx_grid_build_split(svx_context *ctx, const svx_domain *domain, svx_block_set blocks,
                                const int64_t *splitters, svx_grid **out)
{
    svx_arena memory = svx_arena_on(ctx);
    svx_grid *grid = *out = SVX_NEW_HOST(&memory, svx_grid, 1);
    SVX_TRY(memory.status);
    *grid = (svx_grid){.own_memory = memory,
                       .memory = svx_arena_on(ctx),
                       .ctx = ctx,
                       .domain = *domain,
                       .phases = 1,
                       .most_inserts = INT64_MAX};

    SVX_TRY(svx_grid_distribute(grid, blocks, splitters));
    return svx_grid_link(grid);
}

svx_status svx_grid_build(svx_context *ctx, const svx_domain *domain, size_t phases,
                          svx_block_set blocks, svx_grid **out)
{
    SVX_TRY(svx_grid_build_split(ctx, domain, blocks, NULL, out));
    (*out)->phases = phases;
    if (phases > 1) SVX_TRY(add_phase_field(*out, blocks.planes));
    return svx_synchronize(ctx);
}

svx_status svx_grid_hand_over(svx_context *ctx, svx_status status, svx_grid **grid)
{
    status = svx_agree(ctx, status);
    if (*grid) svx_accumulator_release(&(*grid)->store);
    if (status == SVX_OK) return SVX_OK;
    svx_grid_destroy(*grid);
    *grid = NULL;
    return status;
}

static svx_block_set blocks_of(const svx_voxels *voxels)
{
    return (svx_block_set){voxels->blocks, voxels->planes, voxels->keys, voxels->records};
}

static svx_status build_from_voxels(const svx_voxels *voxels, svx_grid **out)
{
    svx_context *ctx = voxels->memory.ctx;
    SVX_TRY(svx_grid_build(ctx, &voxels->domain, voxels->phases, blocks_of(voxels), out));
    (*out)->scan = voxels->scan;
    return voxels->outside ? svx_outside_attach(*out, blocks_of(voxels->outside)) : SVX_OK;
}

svx_status svx_grid_from_voxels(const svx_voxels *voxels, svx_grid **out)
{
    SVX_TIMED(voxels->memory.ctx, SVX_BUILDING);
    return svx_grid_hand_over(voxels->memory.ctx, build_from_voxels(voxels, out), out);
}

void svx_grid_destroy(svx_grid *grid)
{
    if (!grid) return;
    while (grid->fields) svx_field_destroy(grid->fields);
    svx_grid_empty_queue(grid);
    if (grid->outside) svx_arena_release(&grid->outside->memory);
    svx_grid_release_topology(grid);
    svx_arena_release(&grid->own_memory);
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
