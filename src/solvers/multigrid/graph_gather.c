/* Copying a small graph to every rank, so that the levels below it need no messages. */
#include "src/solvers/multigrid/graph.h"

/* Solving a level redundantly pays while that takes less time than its exchanges, which holds for
 * more rows on a GPU. A rank with too few rows could not coarsen them by itself. MOST_ROWS keeps a
 * rank's memory from growing with the job. */
enum { CPU_ROWS = 5000, GPU_ROWS = 50000, ROWS_FOR_EACH_RANK = 256, MOST_ROWS = 400000 };

bool svx_graph_is_small(const svx_graph *distributed)
{
    const svx_context *ctx = distributed->halo.ctx;
    int64_t rows = distributed->halo.total;
    return rows <= (ctx->backend == SVX_BACKEND_CUDA ? GPU_ROWS : CPU_ROWS) ||
           (rows <= (int64_t)ROWS_FOR_EACH_RANK * ctx->ranks && rows <= MOST_ROWS);
}

typedef struct shared_row {
    uint64_t cell;
    uint32_t length;
    float shift;
} shared_row;

typedef struct shared_entry {
    uint32_t column;
    float weight;
} shared_entry;

static void write_own_part(const svx_exchange *halo, svx_csr own, shared_row *rows,
                           shared_entry *entries)
{
    for (size_t row = 0; row < halo->owned; row++) {
        rows[row] = (shared_row){own.cell[row], own.length[row], own.shift[row]};
        for (size_t k = own.start[row], end = k + own.length[row]; k < end; k++)
            *entries++ =
                (shared_entry){(uint32_t)svx_exchange_id(halo, own.column[k]), own.weight[k]};
    }
}

static svx_status assemble(svx_arena *arena, const shared_row *rows, const shared_entry *entries,
                           svx_graph *out)
{
    SVX_SCRATCH(scratch, arena->ctx);
    size_t count = out->halo.owned;
    svx_csr whole = svx_csr_on_host(&scratch, count, out->capacity);
    SVX_TRY(scratch.status);
    for (size_t row = 0; row < count; row++) {
        whole.start[row + 1] = whole.start[row] + rows[row].length;
        whole.length[row] = rows[row].length;
        whole.shift[row] = rows[row].shift;
        whole.cell[row] = rows[row].cell;
    }
    for (size_t k = 0; k < out->capacity; k++) {
        whole.column[k] = entries[k].column;
        whole.weight[k] = entries[k].weight;
    }
    return svx_csr_copy(arena, SVX_MEMORY_BACKEND, whole, count, out->capacity, &out->csr);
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
    shared_row *rows = SVX_NEW_HOST(&scratch, shared_row, out->halo.owned);
    shared_entry *entries = SVX_NEW_HOST(&scratch, shared_entry, out->capacity);
    SVX_TRY(scratch.status);
    write_own_part(halo, own, rows + halo->first, entries + entry_firsts[ctx->rank]);
    SVX_TRY(svx_share(ctx, halo->firsts, sizeof *rows, rows));
    SVX_TRY(svx_share(ctx, entry_firsts, sizeof *entries, entries));
    return assemble(arena, rows, entries, out);
}
