/* The system that a steady solve works on, assembled for other solvers. */
#include "src/solvers/matrix/matrix.h"
#include "kernels/physics/diffusion/equations_kernels.h"
#include "src/physics/diffusion/diffusion.h"

static svx_status find_gains(svx_arena *arena, const svx_diffusion *diffusion,
                             const svx_numbering *voxels, uint8_t **out)
{
    size_t rows = voxels->halo.owned;
    *out = SVX_NEW_ZEROS(arena, uint8_t, (SVX_DIRECTIONS * rows));
    SVX_TRY(arena->status);
    svx_gain_target target = {.voxels = voxels->view};
    for (size_t dir = 0; dir < SVX_DIRECTIONS; dir++) target.towards[dir] = *out + dir * rows;
    return svx_gains_find(diffusion->grid, diffusion->relative, 1, &target);
}

static svx_status assemble(const svx_diffusion *diffusion, svx_axis axis, svx_matrix **a,
                           double **b)
{
    const svx_grid *grid = diffusion->grid;
    svx_context *ctx = grid->ctx;
    SVX_TRY(svx_check_axis(grid, diffusion->version, axis));
    SVX_SCRATCH(scratch, ctx);
    svx_numbering voxels;
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_words(grid));
    SVX_TRY(scratch.status);
    svx_components_select(&diffusion->components, 3U << 2 * axis, masks);
    SVX_TRY(svx_numbering_create(&scratch, svx_topology_of(grid), masks, &voxels));

    const uint8_t *phase = NULL;
    uint8_t *gains = NULL;
    double *relative = NULL;
    svx_axis_weights weights;
    svx_matrix_table table;
    for (int along = 0; along < 3; along++)
        weights.of[along] = diffusion->units.conductivity * diffusion->units.along[along];
    if (diffusion->contrast > 1)
        SVX_TRY(svx_numbering_phases(&scratch, svx_topology_of(grid), &voxels, &phase));
    if (diffusion->walls == SVX_WALLS_SMOOTH)
        SVX_TRY(find_gains(&scratch, diffusion, &voxels, &gains));
    SVX_TRY(SVX_UPLOAD(&scratch, diffusion->relative, grid->phases, &relative));
    SVX_TRY(svx_matrix_table_create(&scratch, voxels.halo.owned, 1 + SVX_DIRECTIONS, &table));
    SVX_TRY(svx_vector_create(ctx, table.rows, 0, b));
    SVX_LAUNCH(ctx, tabulate_diffusion, svx_grid_owned_words(grid), grid->blocks, voxels.view,
               phase, relative, gains, weights, axis, table, *b);
    SVX_TRY(svx_matrix_from_table(&voxels.halo, table, a));
    (*a)->symmetric = true;
    return SVX_OK;
}

svx_status svx_diffusion_assemble(const svx_diffusion *diffusion, svx_axis axis, svx_matrix **a,
                                  double **b)
{
    svx_context *ctx = diffusion->grid->ctx;
    double *right_side = NULL;
    *a = NULL;
    svx_status status = svx_agree(ctx, assemble(diffusion, axis, a, &right_side));
    if (status != SVX_OK) svx_free(ctx, right_side);
    *b = status == SVX_OK ? right_side : NULL;
    return status;
}
