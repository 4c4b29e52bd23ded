/* The first coarsening, from the voxels in cells of 2 x 2 x 2. */
#include "kernels/solvers/multigrid/cells_kernels.h"
#include "src/containers/offsets.h"
#include "src/solvers/multigrid/graph.h"

static svx_status describe(svx_arena *arena, const svx_network *network, int colour,
                           svx_colour_cells *out)
{
    const svx_numbering *voxels = &network->voxels[colour];
    svx_colour part = network->colours[colour];
    *out = (svx_colour_cells){.voxels = voxels->view,
                              .rows = voxels->halo.owned,
                              .material = part.material,
                              .stored = part.stored,
                              .shift = part.shift};
    if (svx_exchange_is_spread(&voxels->halo))
        out->parent = SVX_NEW(arena, uint32_t, svx_exchange_size(&voxels->halo));
    if (part.form != SVX_UNIFORM) out->strongest = SVX_NEW(arena, float, voxels->halo.owned);
    SVX_TRY(arena->status);
    if (out->strongest)
        SVX_LAUNCH(arena->ctx, find_largest_conductances, voxels->halo.owned, part, out->strongest);
    return SVX_OK;
}

static svx_status list_aggregates(svx_arena *arena, svx_topology topology, svx_cells *cells,
                                  size_t *count)
{
    svx_context *ctx = topology.ctx;
    size_t blocks = topology.words / SVX_BLOCK_WORDS;
    cells->owned = topology.halo->owned * SVX_BLOCK_CELLS;
    cells->present = SVX_NEW(arena, uint8_t, (blocks * SVX_BLOCK_CELLS));
    cells->first = SVX_NEW(arena, uint32_t, cells->owned + 1);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, find_corners, topology.words / 2, cells->red.voxels.masks,
               cells->black.voxels.masks, cells->present);
    SVX_LAUNCH(ctx, split_cells, cells->owned, *cells);
    SVX_TRY(svx_counts_to_offsets(ctx, cells->owned, cells->first, count));
    cells->aggregates = SVX_NEW(arena, uint64_t, *count);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, split_cells, cells->owned, *cells);
    return SVX_OK;
}

static svx_status find_cells(svx_arena *arena, const svx_network *network, float theta,
                             size_t first_row, svx_cells *cells, size_t *rows)
{
    const svx_colour *red = &network->colours[SVX_RED];
    *cells = (svx_cells){.blocks = network->topology.blocks,
                         .form = red->form,
                         .conductances = red->conductances,
                         .dirichlet_faces = network->dirichlet_faces,
                         .even_shift = (float)red->even_shift,
                         .theta = red->form == SVX_UNIFORM ? 0 : theta,
                         .first_row = (uint32_t)first_row};
    SVX_TRY(describe(arena, network, SVX_RED, &cells->red));
    SVX_TRY(describe(arena, network, SVX_BLACK, &cells->black));
    SVX_TRY(list_aggregates(arena, network->topology, cells, rows));
    if (cells->red.parent) SVX_LAUNCH(arena->ctx, set_voxel_parents, *rows, *cells);
    return SVX_OK;
}

svx_status svx_graph_from_networks(svx_arena *arena, svx_arena *keep, size_t count,
                                   const svx_network *networks, float theta, svx_graph *out,
                                   svx_aggregates *aggregates, size_t *firsts)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_cells cells[SVX_MOST_NETWORKS] = {0};
    svx_renumbering parents[SVX_COLOURS * SVX_MOST_NETWORKS] = {0};
    size_t rows = firsts[0] = 0;
    for (size_t k = 0; k < count; k++) {
        const svx_numbering *voxels = networks[k].voxels;
        size_t more = 0;
        SVX_TRY(find_cells(&scratch, &networks[k], theta, rows, &cells[k], &more));
        firsts[k + 1] = rows += more;
        parents[2 * k] = (svx_renumbering){&voxels[SVX_RED].halo, cells[k].red.parent};
        parents[2 * k + 1] = (svx_renumbering){&voxels[SVX_BLACK].halo, cells[k].black.parent};
    }
    *aggregates = (svx_aggregates){.count = rows, .packed = SVX_NEW(keep, svx_packed_batch, rows)};
    SVX_TRY(keep->status);
    svx_graph_allocate_rows(arena, rows, out);
    SVX_TRY(arena->status);
    SVX_TRY(svx_exchange_derive(arena, rows, SVX_COLOURS * count, parents, &out->halo));
    SVX_TRY(svx_aggregates_list_ghosts(keep, parents[0], aggregates));

    for (size_t k = 0; k < count; k++)
        SVX_LAUNCH(ctx, size_aggregates, firsts[k + 1] - firsts[k], cells[k],
                   out->csr.start + firsts[k]);
    SVX_TRY(svx_graph_allocate_entries(arena, out));
    for (size_t k = 0; k < count; k++)
        SVX_LAUNCH(ctx, connect_aggregates, firsts[k + 1] - firsts[k], cells[k], out->csr,
                   aggregates->packed);
    out->theta = cells[0].theta;
    return SVX_OK;
}
