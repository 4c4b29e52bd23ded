/* Copying a small graph to every rank, so that the levels below it need no messages. */
#include "src/solvers/multigrid/graph.h"

/* Solving a level redundantly pays while that takes less time than its exchanges, which holds for
 * more rows on a GPU. On the CPU it must also be a small part of the whole job. A rank with too few
 * rows could not coarsen them by itself. MOST_ROWS keeps a rank's memory from growing with the job.
 */
enum { GPU_ROWS = 50000, FEWEST_CPU_ROWS = 5000, MOST_CPU_ROWS = 25000, VOXELS_FOR_EACH_ROW = 64 };
enum { ROWS_FOR_EACH_RANK = 256, MOST_ROWS = 400000 };

bool svx_graph_is_small(const svx_graph *distributed, int64_t voxels)
{
    const svx_context *ctx = distributed->halo.ctx;
    int64_t rows = distributed->halo.total;
    if (rows <= (int64_t)ROWS_FOR_EACH_RANK * ctx->ranks && rows <= MOST_ROWS) return true;
    if (ctx->backend == SVX_BACKEND_CUDA) return rows <= GPU_ROWS;
    return rows <= FEWEST_CPU_ROWS ||
           (rows <= MOST_CPU_ROWS && rows * VOXELS_FOR_EACH_ROW <= voxels);
}

/* Writes this rank's rows into the `whole` graph, their entries from `next` on. */
static void write_own_part(const svx_exchange *halo, svx_csr own, size_t next, svx_csr whole)
{
    for (size_t row = 0, to = (size_t)halo->first; row < halo->owned; row++, to++) {
        whole.cell[to] = own.cell[row];
        whole.length[to] = own.length[row];
        whole.shift[to] = own.shift[row];
        for (size_t k = own.start[row], end = k + own.length[row]; k < end; k++, next++) {
            whole.column[next] = (uint32_t)svx_exchange_id(halo, own.column[k]);
            whole.weight[next] = own.weight[k];
        }
    }
}

svx_status svx_graph_gather(svx_arena *arena, const svx_graph *distributed, svx_graph *out)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    const svx_exchange *halo = &distributed->halo;
    svx_csr own;
    size_t own_entries = 0;
    int64_t *entry_firsts = NULL;
    SVX_TRY(svx_csr_copy(&scratch, SVX_MEMORY_HOST, distributed->csr, halo->owned,
                         distributed->capacity, &own));
    for (size_t row = 0; row < halo->owned; row++) own_entries += own.length[row];
    SVX_TRY(svx_number_globally(&scratch, own_entries, &entry_firsts));

    *out = (svx_graph){.capacity = (size_t)entry_firsts[ctx->ranks],
                       .halo = svx_exchange_whole(ctx, (size_t)halo->total),
                       .theta = distributed->theta};
    size_t rows = out->halo.owned;
    svx_csr whole = svx_csr_on_host(&scratch, rows, out->capacity);
    SVX_TRY(scratch.status);
    write_own_part(halo, own, (size_t)entry_firsts[ctx->rank], whole);
    SVX_TRY(svx_share(ctx, entry_firsts, sizeof *whole.column, whole.column));
    svx_share_unchecked(ctx, entry_firsts, sizeof *whole.weight, whole.weight);
    svx_share_unchecked(ctx, halo->firsts, sizeof *whole.cell, whole.cell);
    svx_share_unchecked(ctx, halo->firsts, sizeof *whole.length, whole.length);
    svx_share_unchecked(ctx, halo->firsts, sizeof *whole.shift, whole.shift);
    for (size_t row = 0; row < rows; row++)
        whole.start[row + 1] = whole.start[row] + whole.length[row];
    return svx_csr_copy(arena, SVX_MEMORY_BACKEND, whole, rows, out->capacity, &out->csr);
}
