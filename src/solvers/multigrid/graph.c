/* Coarsening a graph. */
#include "src/solvers/multigrid/graph.h"

#include "kernels/solvers/multigrid/coarsen_kernels.h"
#include "src/containers/offsets.h"

svx_status svx_aggregates_allocate(svx_arena *arena, size_t count, size_t members,
                                   svx_aggregates *out)
{
    *out = (svx_aggregates){.count = count,
                            .start = SVX_NEW(arena, uint32_t, count + 1),
                            .member = SVX_NEW(arena, uint32_t, members)};
    return arena->status;
}

svx_status svx_aggregates_list_ghosts(svx_arena *arena, svx_renumbering parents,
                                      svx_aggregates *aggregates)
{
    const svx_exchange *halo = parents.plan;
    if (halo->ghosts == 0) return SVX_OK;
    aggregates->ghosts = (svx_ghost_parents){.first = halo->owned, .count = halo->ghosts};
    return SVX_UPLOAD(arena, parents.number + halo->owned, halo->ghosts,
                      &aggregates->ghosts.parent);
}

void svx_graph_allocate_rows(svx_arena *arena, size_t rows, svx_graph *graph)
{
    graph->csr.start = SVX_NEW(arena, uint32_t, rows + 1);
    graph->csr.length = SVX_NEW(arena, uint32_t, rows);
    graph->csr.shift = SVX_NEW(arena, float, rows);
    graph->csr.cell = SVX_NEW(arena, uint64_t, rows);
}

svx_status svx_graph_allocate_entries(svx_arena *arena, svx_graph *graph)
{
    SVX_TRY(
        svx_counts_to_offsets(arena->ctx, graph->halo.owned, graph->csr.start, &graph->capacity));
    graph->csr.column = SVX_NEW(arena, uint32_t, graph->capacity);
    graph->csr.weight = SVX_NEW(arena, float, graph->capacity);
    return arena->status;
}

/* Aggregates the rows within cells twice as wide, and numbers the aggregates' roots. */
static svx_status join(const svx_graph *fine, bool drop_dominant, svx_sets sets, uint32_t *number,
                       size_t *aggregates)
{
    svx_context *ctx = fine->halo.ctx;
    size_t rows = fine->halo.owned;
    SVX_LAUNCH(ctx, widen_cells, rows, fine->csr, rows, drop_dominant, fine->is_last, sets);
    SVX_LAUNCH(ctx, join_rows, rows, fine->csr, fine->theta, sets);
    SVX_LAUNCH(ctx, mark_roots, rows, sets, number);
    return svx_counts_to_offsets(ctx, rows, number, aggregates);
}

/* A level that hardly shrank would cost as much as the one before, and add nothing. */
static bool shrinks(const svx_graph *fine, int64_t aggregates)
{
    return 10 * aggregates <= 9 * fine->halo.total;
}

/* For a level that one rank has all of. Each retry widens the cells, halves theta and keeps the
 * diagonally dominant rows, so in the end all connected rows join. */
static svx_status find_whole_aggregates(svx_graph *fine, svx_sets sets, uint32_t *number,
                                        size_t *aggregates)
{
    for (bool is_first = true;; is_first = false) {
        SVX_TRY(join(fine, is_first, sets, number, aggregates));
        if (shrinks(fine, (int64_t)*aggregates)) return SVX_OK;
        fine->theta /= 2;
    }
}

/* One attempt only. If the ranks' borders stall the coarsening, a lower theta would not help: it
 * would join well-conducting regions across poorly conducting gaps. */
static svx_status find_distributed_aggregates(svx_graph *fine, svx_sets sets, uint32_t *number,
                                              size_t *aggregates, bool *stalled)
{
    svx_context *ctx = fine->halo.ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t rows = fine->halo.owned;
    uint64_t *cells = SVX_NEW(&scratch, uint64_t, rows);
    SVX_TRY(scratch.status);
    svx_copy_async(ctx, cells, fine->csr.cell, rows * sizeof *cells);
    SVX_TRY(join(fine, true, sets, number, aggregates));
    int64_t total = (int64_t)*aggregates;
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, 1, &total));
    *stalled = !shrinks(fine, total);
    return *stalled ? svx_copy(ctx, fine->csr.cell, cells, rows * sizeof *cells) : SVX_OK;
}

svx_status svx_graph_coarsen(svx_arena *arena, svx_arena *keep, svx_graph *fine, svx_graph *out,
                             svx_aggregates *aggregates, bool *stalled)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(kept, ctx);
    SVX_SCRATCH(scratch, ctx);
    size_t fine_rows = fine->halo.owned, rows = 0;
    uint32_t *parent = SVX_NEW(&kept, uint32_t, svx_exchange_size(&fine->halo));
    SVX_TRY(kept.status);
    svx_sets sets = {SVX_NEW(&scratch, uint32_t, fine_rows), SVX_NEW(&scratch, uint32_t, fine_rows),
                     fine->theta > 0 ? SVX_NEW(&scratch, float, fine_rows) : NULL};
    uint32_t *number = SVX_NEW(&scratch, uint32_t, fine_rows + 1);
    uint32_t *index = SVX_NEW(&scratch, uint32_t, fine_rows);
    SVX_TRY(scratch.status);
    *stalled = false;
    SVX_TRY(svx_exchange_is_spread(&fine->halo)
                ? find_distributed_aggregates(fine, sets, number, &rows, stalled)
                : find_whole_aggregates(fine, sets, number, &rows));
    if (*stalled) return SVX_OK;
    out->theta = fine->theta;

    SVX_TRY(svx_aggregates_allocate(keep, rows, fine_rows, aggregates));
    svx_graph_allocate_rows(arena, rows, out);
    SVX_TRY(arena->status);
    svx_fill(ctx, aggregates->start, 0, rows * sizeof(uint32_t));
    svx_fill(ctx, out->csr.start, 0, rows * sizeof(uint32_t));
    SVX_LAUNCH(ctx, assign_parents, fine_rows, fine->csr, out->csr, sets, number, parent, index,
               aggregates->start);
    SVX_TRY(svx_counts_to_offsets(ctx, rows, aggregates->start, &aggregates->members));
    SVX_LAUNCH(ctx, fill_members, fine_rows, parent, index, *aggregates);
    svx_arena_release(&scratch); /* the entries take most memory */
    svx_renumbering parents = {&fine->halo, parent};
    SVX_TRY(svx_exchange_derive(arena, rows, 1, &parents, &out->halo));
    SVX_TRY(svx_aggregates_list_ghosts(keep, parents, aggregates));

    SVX_TRY(svx_graph_allocate_entries(arena, out));
    SVX_LAUNCH(ctx, merge_rows, rows, fine->csr, out->csr, *aggregates, parent);
    return SVX_OK;
}
