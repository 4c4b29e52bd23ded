/* Moving a small graph onto fewer ranks, and in the end onto one, where it needs no messages. Each
 * group of consecutive ranks hands its rows to the first, so the rows keep their global ids. */
#include "kernels/backend/plan_kernels.h"
#include "kernels/solvers/multigrid/coarsen_kernels.h"
#include "src/containers/offsets.h"
#include "src/solvers/multigrid/graph.h"

/* One rank solves a level sooner than several, while that takes less time than their exchanges.
 * This holds for more rows on a GPU. On the CPU it must also be a small part of the whole job. */
enum { GPU_ROWS = 200000, FEWEST_CPU_ROWS = 5000, MOST_CPU_ROWS = 25000, VOXELS_FOR_EACH_ROW = 64 };
/* A larger level is gathered on several ranks, but only if each replaces at least this many. */
enum { SMALLEST_GROUP = 32 };

int64_t svx_graph_gathered_ranks(const svx_graph *graph, int64_t voxels)
{
    const svx_exchange *halo = &graph->halo;
    if (!svx_exchange_is_spread(halo)) return 0;
    int64_t most = voxels / VOXELS_FOR_EACH_ROW, holders = 0;
    most = most < FEWEST_CPU_ROWS ? FEWEST_CPU_ROWS : most > MOST_CPU_ROWS ? MOST_CPU_ROWS : most;
    if (halo->ctx->backend == SVX_BACKEND_CUDA) most = GPU_ROWS;
    if (halo->total <= most) return 1;
    for (int rank = 0; rank < halo->ctx->ranks; rank++)
        holders += halo->firsts[rank + 1] > halo->firsts[rank];
    int64_t groups = (halo->total + most - 1) / most;
    return groups * SMALLEST_GROUP <= holders ? groups : 0;
}

/* Cuts the ids into equal shares. The ranks whose rows begin in one share are a group. */
static svx_status plan_groups(svx_arena *arena, const svx_exchange *halo, int64_t groups,
                              int64_t **firsts, svx_exchange *up)
{
    int ranks = halo->ctx->ranks, own = halo->ctx->rank, leader = own;
    SVX_SCRATCH(scratch, halo->ctx);
    const int64_t *old = halo->firsts, share = halo->total / groups + 1;
    int64_t *in = SVX_NEW_HOST(&scratch, int64_t, (size_t)ranks + 1);
    int64_t *out = SVX_NEW_HOST(&scratch, int64_t, (size_t)ranks + 1);
    SVX_TRY(scratch.status);
    int64_t *new = *firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ranks + 1);
    SVX_TRY(arena->status);
    new[ranks] = halo->total;
    for (int rank = ranks - 1; rank > 0; rank--)
        new[rank] = old[rank] / share > old[rank - 1] / share ? old[rank] : new[rank + 1];
    while (leader > 0 && old[leader - 1] / share == old[own] / share) leader--;

    for (int rank = own + 1; leader == own && rank <= ranks; rank++)
        in[rank] = (old[rank] < new[own + 1] ? old[rank] : new[own + 1]) - old[own + 1];
    for (int rank = leader + 1; leader != own && rank <= ranks; rank++)
        out[rank] = (int64_t)halo->owned;
    *up = svx_exchange_whole(halo->ctx, halo->owned);
    SVX_TRY(svx_exchange_route(arena, in, out, sizeof(double), up));
    SVX_LAUNCH(halo->ctx, shift_indices, up->sent, NULL, 0, up->sent_index);
    return SVX_OK;
}

/* The columns become the global `ids` of the distributed graph's rows and ghosts. */
static svx_status send_rows(svx_arena *arena, svx_csr own, const uint32_t *ids,
                            const svx_exchange *up, svx_graph *out)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_csr *all = &out->csr;
    out->halo = svx_exchange_whole(ctx, svx_exchange_size(up));
    svx_graph_allocate_rows(arena, out->halo.owned, out);
    SVX_TRY(svx_agree(ctx, arena->status));
    SVX_LAUNCH(ctx, copy_rows, up->owned, own, *all);
    svx_exchange_run(up, sizeof *all->length, all->length);
    svx_exchange_run(up, sizeof *all->shift, all->shift);
    svx_exchange_run(up, sizeof *all->cell, all->cell);
    svx_copy_async(ctx, all->start, all->length, out->halo.owned * sizeof *all->start);
    SVX_TRY(svx_graph_allocate_entries(arena, out));
    SVX_LAUNCH(ctx, copy_entries, up->owned, own, ids, *all);

    svx_exchange entries = svx_exchange_whole(ctx, 0);
    SVX_TRY(svx_exchange_route_runs(&scratch, up, all->start, sizeof(float), &entries));
    entries.owned = out->capacity - entries.ghosts;
    SVX_TRY(svx_exchange_fill(&entries, sizeof *all->column, all->column));
    svx_exchange_run(&entries, sizeof *all->weight, all->weight);
    return SVX_OK;
}

svx_status svx_graph_gather(svx_arena *arena, svx_arena *keep, const svx_graph *distributed,
                            int64_t ranks, svx_graph *out, svx_gathering *way)
{
    svx_context *ctx = arena->ctx;
    const svx_exchange *halo = &distributed->halo;
    size_t size = svx_exchange_size(halo);
    int64_t *firsts = NULL;
    SVX_TRY(plan_groups(keep, halo, ranks, &firsts, &way->up));
    uint32_t *ids = way->place = SVX_NEW(keep, uint32_t, size);
    SVX_TRY(keep->status);
    SVX_LAUNCH(ctx, shift_indices, halo->owned, NULL, (size_t)halo->first, ids);
    SVX_TRY(svx_exchange_fill(halo, sizeof *ids, ids));
    *out = (svx_graph){.theta = distributed->theta};
    SVX_TRY(send_rows(arena, distributed->csr, ids, &way->up, out));
    SVX_TRY(svx_exchange_localise(keep, firsts, size, way->place, &way->down));

    size_t rows = way->down.owned;
    if (rows == 0) out->capacity = 0;
    out->halo = svx_exchange_whole(ctx, rows);
    way->values = SVX_NEW(keep, double, svx_exchange_size(&way->down));
    SVX_TRY(keep->status);
    return ranks == 1
               ? SVX_OK
               : svx_exchange_localise(arena, firsts, out->capacity, out->csr.column, &out->halo);
}
