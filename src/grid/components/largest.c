#include "kernels/grid/components_kernels.h"
#include "src/grid/components/components.h"

static svx_status find_largest(const svx_grid *grid, size_t k, svx_component *largest)
{
    svx_context *ctx = grid->ctx;
    SVX_REQUIRE(ctx, largest || k == 0, "the array for %zu components is NULL", k);
    SVX_SCRATCH(scratch, ctx);
    svx_components all;
    SVX_TRY(svx_components_create(&scratch, grid, &all));
    svx_match *best = SVX_NEW_HOST(&scratch, svx_match, k), *matches = NULL;
    SVX_TRY(scratch.status);
    SVX_TRY(svx_top_counts_global(ctx, all.halo.owned, all.voxels, k, best));

    svx_component *ours = SVX_NEW(&scratch, svx_component, k);
    SVX_TRY(SVX_UPLOAD(&scratch, best, k, &matches));
    SVX_LAUNCH(ctx, describe_components, k, matches, all.halo.first,
               all.halo.first + (int64_t)all.halo.owned, grid->blocks, grid->halo.owned, all.first,
               all.pieces, all.faces, ours);
    SVX_TRY(svx_copy(ctx, largest, ours, k * sizeof *ours));
    return svx_all_reduce(ctx, SVX_OR, SVX_U64, k * sizeof *largest / sizeof(uint64_t), largest);
}

svx_status svx_grid_largest_components(const svx_grid *grid, size_t k, svx_component *largest)
{
    return svx_agree(grid->ctx, find_largest(grid, k, largest));
}
