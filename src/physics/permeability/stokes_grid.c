/* Where the unknowns of Stokes flow lie, and the way back from them to the user's grid. */
#include <math.h>

#include "kernels/physics/permeability/stokes_kernels.h"
#include "kernels/physics/smooth_kernels.h"
#include "mpi/sums.h"
#include "src/containers/offsets.h"
#include "src/grid/windows.h"
#include "src/physics/permeability/stokes.h"

static svx_status pad(svx_stokes *stokes)
{
    const svx_grid *grid = stokes->grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t blocks = grid->halo.owned, words = svx_grid_owned_words(grid);
    uint64_t *keys = SVX_NEW(&scratch, uint64_t, 2 * blocks);
    uint64_t *records = SVX_NEW(&scratch, uint64_t, 2 * words);
    SVX_TRY(scratch.status);
    svx_copy_async(ctx, keys, grid->blocks.keys, blocks * sizeof *keys);
    svx_copy_async(ctx, records, grid->voxels.view.masks, words * sizeof *records);
    SVX_LAUNCH(ctx, pad_outlet, blocks, grid->blocks, grid->voxels.view.masks, stokes->axis,
               keys + blocks, records + words);

    svx_domain domain = grid->domain;
    domain.shape[stokes->axis]++;
    svx_block_set both = {2 * blocks, 1, keys, records};
    svx_status status = svx_grid_build_split(ctx, &domain, both, grid->splitters, &stokes->padded);
    return svx_grid_hand_over(ctx, status, &stokes->padded);
}

static svx_padding padding_of(const svx_stokes *stokes)
{
    const svx_grid *padded = stokes->padded;
    return (svx_padding){stokes->grid->blocks.keys, padded->blocks.keys, padded->halo.owned};
}

static svx_status share_masks(const svx_grid *grid, uint64_t *masks)
{
    return svx_exchange_fill(&grid->halo, SVX_BLOCK_WORDS * sizeof *masks, masks);
}

/* A velocity has no normal gradient at the sides that it runs along, nor has the flow's own at the
 * ends. Unlike no-slip walls, those `mirrors` take the table's Dirichlet column, which is 0. */
static svx_status connect_faces(svx_stokes *stokes, int axis, uint64_t *faces)
{
    const svx_grid *padded = stokes->padded;
    size_t words = svx_grid_owned_words(padded);
    bool has_ends = axis == stokes->axis;
    unsigned all = (1U << SVX_DIRECTIONS) - 1;
    unsigned mirrors = all ^ 3U << 2 * axis ^ 3U << 2 * stokes->axis;
    svx_system_block *block = &stokes->block[axis];
    SVX_LAUNCH(padded->ctx, find_open_faces, words, padded->blocks, stokes->fluid, axis, has_ends,
               faces);
    SVX_TRY(svx_block_connect(&stokes->memory, svx_topology_of(padded), faces, mirrors,
                              stokes->rows, block));
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        SVX_LAUNCH(padded->ctx, mark_ends, words, padded->blocks,
                   block->network.voxels[colour].view, axis, has_ends, block->material[colour]);
    stokes->rows = block->end;
    return SVX_OK;
}

/* A first pass counts the faces, and a second lists them. The block along the axis comes first, so
 * 32 bits hold its rows. */
static svx_status list_inlet(svx_stokes *stokes)
{
    const svx_grid *padded = stokes->padded;
    SVX_SCRATCH(scratch, padded->ctx);
    const svx_system_block *flow = &stokes->block[stokes->axis];
    size_t words = svx_grid_owned_words(padded);
    uint32_t *offsets = SVX_NEW(&scratch, uint32_t, SVX_COLOURS * words + 1);
    SVX_TRY(scratch.status);
    for (;;) {
        for (size_t colour = 0; colour < SVX_COLOURS; colour++)
            SVX_LAUNCH(padded->ctx, list_inlet, words, padded->blocks,
                       flow->network.voxels[colour].view, stokes->axis,
                       (uint32_t)flow->first[colour], offsets + colour * words, stokes->inlet);
        if (stokes->inlet) return SVX_OK;
        SVX_TRY(
            svx_counts_to_offsets(padded->ctx, SVX_COLOURS * words, offsets, &stokes->inlet_faces));
        stokes->inlet = SVX_NEW(&stokes->memory, uint32_t, stokes->inlet_faces);
        SVX_TRY(stokes->memory.status);
    }
}

svx_status svx_stokes_connect(svx_stokes *stokes, const svx_grid *grid, const svx_units *units,
                              int axis, const uint64_t *masks)
{
    *stokes = (svx_stokes){svx_arena_on(grid->ctx), grid, *units, .axis = axis};
    SVX_TRY(pad(stokes));
    SVX_SCRATCH(scratch, grid->ctx);
    uint64_t *faces = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(stokes->padded));
    SVX_TRY(scratch.status);
    stokes->fluid = SVX_NEW_ZEROS(&stokes->memory, uint64_t, svx_grid_words(stokes->padded));
    SVX_TRY(stokes->memory.status);
    SVX_LAUNCH(grid->ctx, pad_masks, svx_grid_owned_words(grid), padding_of(stokes), masks,
               stokes->fluid);
    SVX_TRY(share_masks(stokes->padded, stokes->fluid));

    for (int turn = 0; turn < 3; turn++) SVX_TRY(connect_faces(stokes, (axis + turn) % 3, faces));
    svx_system_block *pressure = &stokes->block[SVX_PRESSURE];
    svx_topology inner = svx_topology_of(stokes->padded);
    inner.blocks.shape[axis]--; /* the pressure's outlet lies before the padding */
    SVX_TRY(svx_block_connect(&stokes->memory, inner, stokes->fluid, 3U << 2 * axis, stokes->rows,
                              pressure));
    stokes->rows = pressure->end;
    SVX_TRY(svx_blocks_join(&stokes->memory, SVX_STOKES_BLOCKS, stokes->block, &stokes->all));
    stokes->velocities = stokes->all;
    stokes->velocities.count = SVX_PRESSURE;
    return list_inlet(stokes);
}

/* The windows lie about the padded grid's blocks, but mirror the scan at its own faces. */
svx_status svx_stokes_smooth(svx_stokes *stokes)
{
    const svx_grid *grid = stokes->grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_grid about = *stokes->padded;
    about.blocks.shape[stokes->axis]--;
    svx_windows windows;
    SVX_TRY(svx_windows_create(&scratch, &about,
                               (svx_spread_blocks){svx_grid_owned_blocks(grid), grid->splitters},
                               &windows));
    svx_plane *steps = SVX_NEW(&scratch, svx_plane, windows.batch * SVX_WINDOW_EDGE);
    SVX_TRY(scratch.status);
    stokes->buried = SVX_NEW_ZEROS(&stokes->memory, uint8_t, stokes->rows);
    SVX_TRY(stokes->memory.status);
    for (size_t first = 0; first < about.halo.owned; first += windows.batch) {
        size_t count = svx_windows_count(&windows, first);
        svx_windows_view view = svx_windows_fill(&windows, first);
        for (int axis = 0; axis < 3; axis++) {
            const svx_system_block *block = &stokes->block[axis];
            SVX_LAUNCH(ctx, find_steps, count * SVX_WINDOW_EDGE, view.planes, axis, steps);
            for (int colour = 0; colour < SVX_COLOURS; colour++)
                SVX_LAUNCH(ctx, find_drag, count * SVX_BLOCK_WORDS, view, about.blocks, steps,
                           block->network.voxels[colour].view, axis, stokes->axis,
                           block->material[colour], stokes->buried + block->first[colour]);
        }
    }
    return svx_exchange_fill(&stokes->all.of_both, 1, stokes->buried);
}

void svx_stokes_release(svx_stokes *stokes)
{
    for (int k = 0; k < SVX_STOKES_BLOCKS; k++)
        if (stokes->block[k].nth == 0) svx_multigrid_release(&stokes->block[k].multigrid);
    if (stokes->memory.ctx) svx_arena_release(&stokes->memory);
    svx_grid_destroy(stokes->padded);
    *stokes = (svx_stokes){0};
}

/* On the padded grid, with the ghosts'. */
static svx_status find_narrows(svx_arena *arena, const svx_stokes *stokes, uint64_t **out)
{
    const svx_grid *grid = stokes->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    svx_windows windows;
    SVX_TRY(svx_windows_create(&scratch, grid,
                               (svx_spread_blocks){svx_grid_owned_blocks(grid), grid->splitters},
                               &windows));
    uint64_t *narrows = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    *out = SVX_NEW_ZEROS(arena, uint64_t, svx_grid_words(stokes->padded));
    SVX_TRY(scratch.status);
    SVX_TRY(arena->status);
    for (size_t first = 0; first < grid->halo.owned; first += windows.batch)
        SVX_LAUNCH(grid->ctx, mark_narrows, svx_windows_count(&windows, first) * SVX_BLOCK_WORDS,
                   svx_windows_fill(&windows, first), grid->voxels.view.masks, narrows);
    SVX_LAUNCH(grid->ctx, pad_masks, svx_grid_owned_words(grid), padding_of(stokes), narrows, *out);
    return share_masks(stokes->padded, *out);
}

svx_status svx_stokes_find_narrow_share(const svx_stokes *stokes, double *share)
{
    const svx_grid *padded = stokes->padded;
    SVX_SCRATCH(scratch, padded->ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1), total;
    double *viscous_force = SVX_NEW(&scratch, double, stokes->rows);
    uint64_t *narrows = NULL;
    SVX_TRY(find_narrows(&scratch, stokes, &narrows));
    svx_blocks_multiply(&stokes->velocities, SVX_F64, stokes->x, viscous_force);
    double in_narrows = 0, in_all = 0;
    for (int axis = 0; axis < 3; axis++) {
        const svx_system_block *block = &stokes->block[axis];
        for (int colour = 0; colour < SVX_COLOURS; colour++) {
            SVX_LAUNCH(padded->ctx, sum_dissipation, svx_grid_owned_words(padded), sums,
                       padded->blocks, block->network.voxels[colour].view, narrows, axis,
                       stokes->x + block->first[colour], viscous_force + block->first[colour]);
            SVX_TRY(svx_sums_over_ranks(padded->ctx, sums, &total));
            in_narrows += total.of[0];
            in_all += total.of[1];
        }
    }
    *share = fmin(fmax(in_narrows / in_all, 0), 1);
    return SVX_OK;
}

void svx_stokes_unpad(const svx_stokes *stokes, const double *vector, double *values)
{
    const svx_grid *grid = stokes->grid;
    const svx_system_block *block = &stokes->block[SVX_PRESSURE];
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        SVX_LAUNCH(grid->ctx, unpad_values, svx_grid_owned_words(grid), padding_of(stokes),
                   grid->voxels.view, block->network.voxels[colour].view,
                   vector + block->first[colour], values);
}

svx_status svx_stokes_write_velocity(const svx_stokes *stokes, int axis, double low, double high,
                                     double *values)
{
    SVX_SCRATCH(scratch, stokes->grid->ctx);
    double *sums = SVX_NEW_ZEROS(&scratch, double, stokes->rows);
    SVX_TRY(svx_agree(scratch.ctx, scratch.status));
    svx_blocks_fill_ghosts(&stokes->all, SVX_F64, stokes->x);
    svx_stokes_add_faces(stokes, axis, low, high, SVX_F64, stokes->x, sums);
    svx_stokes_unpad(stokes, sums, values);
    return SVX_OK;
}
