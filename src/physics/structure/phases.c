#include "src/physics/structure/phases.h"

#include <string.h>

svx_status svx_count_masked(const svx_grid *grid, const uint64_t *masks, double *count)
{
    svx_sums sums;
    SVX_TRY(svx_count_voxels_in(grid, masks, NULL, &sums));
    *count = sums.of[0];
    return SVX_OK;
}

svx_status svx_phase_masks_create(svx_arena *arena, const svx_grid *grid, svx_phase_masks *out)
{
    svx_context *ctx = grid->ctx;
    *out = (svx_phase_masks){.grid = grid};
    SVX_REQUIRE(ctx, grid->phases <= SVX_MOST_MEASURED,
                "at most %d phases can be measured, not %zu; join some", SVX_MOST_MEASURED,
                grid->phases);
    SVX_REQUIRE(ctx, svx_box_voxels(grid) > 0, "a sample needs a shape along every axis");
    SVX_TRY(svx_grid_check_phases(grid));
    SVX_TRY(svx_units_choose(grid, 1, 1, &out->units));
    uint64_t *all = SVX_NEW_ZEROS(arena, uint64_t, (grid->phases * svx_grid_words(grid)));
    SVX_TRY(arena->status);
    for (size_t phase = 0; phase < grid->phases; phase++) {
        uint64_t *masks = out->of[phase] = all + phase * svx_grid_words(grid);
        SVX_LAUNCH(ctx, mask_phase, svx_grid_owned_words(grid), grid->voxels.view, grid->phase,
                   (int)phase, masks);
        SVX_TRY(svx_exchange_fill(&grid->halo, SVX_BLOCK_WORDS * sizeof *masks, masks));
        SVX_TRY(svx_count_masked(grid, masks, &out->voxels[phase]));
    }
    return SVX_OK;
}

/* Adds the area from `ours` to each phase. One axis at a time takes a third of the memory. */
static svx_status weigh_contacts_of(const svx_phase_masks *phases, svx_walls walls, size_t ours,
                                    double *areas)
{
    const svx_grid *grid = phases->grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    bool is_smooth = walls != SVX_WALLS_VOXEL;
    double *down = is_smooth ? SVX_NEW(&scratch, double, svx_grid_owned(grid)) : NULL;
    double *up = is_smooth ? SVX_NEW(&scratch, double, svx_grid_owned(grid)) : NULL;
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1);
    SVX_TRY(scratch.status);
    for (size_t axis = 0; axis < 3; axis++) {
        svx_wall_weights weights = {0};
        weights.of_face[2 * axis] = down;
        weights.of_face[2 * axis + 1] = up;
        if (is_smooth)
            SVX_TRY(svx_walls_weigh(grid, &phases->units, walls, phases->of[ours], &weights));
        for (size_t theirs = 0; theirs < grid->phases; theirs++) {
            if (theirs == ours) continue;
            double faces = 0;
            SVX_LAUNCH(ctx, weigh_contacts, svx_grid_owned_words(grid), sums, grid->blocks,
                       grid->voxels.view, phases->of[ours], phases->of[theirs], (int)axis, down,
                       up);
            SVX_TRY(svx_copy(ctx, &faces, sums, sizeof faces));
            areas[theirs] += faces / phases->units.edge[axis];
        }
    }
    return svx_all_reduce(ctx, SVX_SUM, SVX_F64, grid->phases, areas);
}

svx_status svx_find_interfaces(const svx_phase_masks *phases, svx_walls walls,
                               double areas[SVX_MOST_MEASURED][SVX_MOST_MEASURED])
{
    size_t count = phases->grid->phases;
    memset(areas, 0, SVX_MOST_MEASURED * sizeof *areas);
    for (size_t ours = 0; ours < count && count > 1; ours++)
        SVX_TRY(weigh_contacts_of(phases, walls, ours, areas[ours]));
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            areas[i][j] = areas[j][i] =
                (areas[i][j] + areas[j][i]) / (2 * svx_sample_voxels(phases->grid));
    return SVX_OK;
}
