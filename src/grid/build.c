/* Making a grid from blocks, from a reader's voxels or from points. See also dense.c. */
#include "core/timers.h"
#include "kernels/grid/grid_kernels.h"
#include "src/grid/field/field.h"
#include "src/grid/outside.h"
#include "src/grid/voxels.h"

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
    svx_grid *grid = *out;
    grid->phases = phases;
    if (phases > 1) {
        svx_field *phase = NULL;
        SVX_TRY(svx_field_create(grid, SVX_PHASE_FIELD, SVX_U8, 0, &phase));
        SVX_LAUNCH(ctx, take_phases, svx_grid_owned_words(grid),
                   svx_sparse_vector_field(grid->store, 0), blocks.planes,
                   svx_planes_for(phases) - 1, grid->voxels.view, svx_field_overwrite(phase));
    }
    return svx_synchronize(ctx);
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

static svx_status build_from_points(svx_context *ctx, const svx_domain *domain, size_t n,
                                    const svx_point *points, svx_grid **out)
{
    SVX_ON_RETURN(svx_accumulator_release) svx_accumulator *accumulator = NULL;
    svx_block_set blocks;
    SVX_TRY(svx_domain_agree(ctx, domain));
    SVX_TRY(svx_accumulator_add_points(ctx, &accumulator, domain, n, points));
    SVX_TRY(svx_accumulator_sort(accumulator, &blocks));
    return svx_grid_build(ctx, domain, 1, blocks, out);
}

svx_status svx_grid_from_points(svx_context *ctx, const svx_domain *domain, size_t n,
                                const svx_point *points, svx_grid **out)
{
    *out = NULL;
    return svx_grid_hand_over(ctx, build_from_points(ctx, domain, n, points, out), out);
}
