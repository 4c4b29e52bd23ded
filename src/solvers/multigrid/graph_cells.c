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

svx_status svx_graph_from_network(svx_arena *arena, svx_arena *keep, const svx_network *network,
                                  svx_graph *out, svx_aggregates *aggregates)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    const svx_colour *red = &network->colours[SVX_RED];
    svx_cells cells = {.blocks = network->topology.blocks,
                       .form = red->form,
                       .conductances = red->conductances,
                       .dirichlet_faces = network->dirichlet_faces,
                       .theta = red->form == SVX_UNIFORM ? 0 : SVX_FIRST_THETA};
    size_t rows = 0;
    SVX_TRY(describe(&scratch, network, SVX_RED, &cells.red));
    SVX_TRY(describe(&scratch, network, SVX_BLACK, &cells.black));
    SVX_TRY(list_aggregates(&scratch, network->topology, &cells, &rows));

    SVX_TRY(svx_aggregates_allocate(keep, rows, cells.red.rows, aggregates));
    svx_graph_allocate_rows(arena, rows, out);
    SVX_TRY(arena->status);
    if (cells.red.parent) SVX_LAUNCH(ctx, set_voxel_parents, rows, cells);
    svx_renumbering parents[] = {{&network->voxels[SVX_RED].halo, cells.red.parent},
                                 {&network->voxels[SVX_BLACK].halo, cells.black.parent}};
    SVX_TRY(svx_exchange_derive(arena, rows, SVX_COLOURS, parents, &out->halo));
    SVX_TRY(svx_aggregates_list_ghosts(keep, parents[SVX_RED], aggregates));

    SVX_LAUNCH(ctx, size_aggregates, rows, cells, out->csr.start, aggregates->start);
    SVX_TRY(svx_counts_to_offsets(ctx, rows, aggregates->start, &aggregates->members));
    SVX_TRY(svx_graph_allocate_entries(arena, out));
    SVX_LAUNCH(ctx, connect_aggregates, rows, cells, out->csr, *aggregates);
    out->theta = cells.theta;
    return SVX_OK;
}
