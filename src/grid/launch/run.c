/* Running a kernel. Interior voxels are computed while the halo exchange is in flight, and those
 * that read ghosts after it. */
#include <xxhash.h>

#include "core/types.h"
#include "mpi/totals.h"
#include "src/grid/field/channel.h"
#include "src/grid/launch/binding.h"
#include "src/grid/launch/links.h"

typedef struct run {
    const svx_kernel *kernel;
    svx_grid *grid;
    svx_binding binding;
    svx_tally *tallies;
    uint32_t *faults;
    const char *launch_error;
} run;

/* How far ahead the GPU prefetches: about two microseconds of traffic. Much more would be evicted
 * before it is used. */
enum { LEAD_BYTES = 6 << 20, LINK_BYTES = 9 };

static void hint_at_inputs(const svx_binding *binding, svx_pass *pass)
{
    size_t row_bytes = LINK_BYTES;
    for (size_t k = 0; k < binding->outputs; k++)
        row_bytes += svx_type_bytes(binding->output[k]->type);
    for (size_t k = 0; k < binding->inputs; k++) {
        svx_stream_hint hint = {binding->input[k]->values, svx_type_bytes(binding->input[k]->type)};
        if (k < SVX_STREAM_HINTS) pass->hints[k] = hint;
        row_bytes += hint.bytes;
    }
    pass->lead = (uint32_t)(LEAD_BYTES / (row_bytes * SVX_BATCH_ROWS));
}

static void launch(run *r, const uint32_t *order, size_t batches)
{
    const svx_context *ctx = r->grid->ctx;
    svx_pass pass = {.links = r->grid->links->view,
                     .order = order,
                     .batches = (uint32_t)batches,
                     .requests = r->grid->requests,
                     .tallies = r->tallies,
                     .faults = r->faults,
                     .threads = ctx->threads,
                     .stream = ctx->stream};
    hint_at_inputs(&r->binding, &pass);
    if (batches == 0 || r->launch_error) return;
    void *before = ctx->device->enter(ctx);
    if (ctx->backend == SVX_BACKEND_CUDA)
        r->launch_error = r->kernel->cuda(&pass, r->binding.arguments);
    else
        r->kernel->cpu(&pass, r->binding.arguments);
    ctx->device->leave(ctx, before);
}

/* The only agreement before a run. It sets bit k of `stale` on all ranks if any rank's copy of
 * input k needs a halo exchange. */
static svx_status agree_to_run(const run *r, uint64_t *stale)
{
    if (r->kernel->reach != SVX_SELF && r->grid->ctx->ranks > 1) {
        for (size_t k = 0; k < r->binding.inputs; k++)
            *stale |= (uint64_t)!r->binding.input[k]->ghosts_are_fresh << k;
        SVX_TRY(svx_halo_reserve(r->grid, r->binding.inputs));
    }
    uint64_t hash = XXH3_64bits_withSeed(r->kernel->name, strlen(r->kernel->name), !r->tallies);
    return svx_require_same_with(
        r->grid->ctx, (int64_t)(hash + r->binding.identity),
        "all ranks must run the same kernel on the same fields, and all or "
        "none must ask for its totals",
        stale);
}

static svx_status sweep(run *r, uint64_t stale, uint32_t *faults)
{
    svx_context *ctx = r->grid->ctx;
    const svx_grid_links *links = r->grid->links;
    svx_fill(ctx, r->faults, 0, sizeof *r->faults);
    if (r->tallies) svx_fill(ctx, r->tallies, 0, SVX_TALLIES * sizeof *r->tallies);

    bool overlaps = stale && links->order;
    for (uint64_t rest = stale; rest; rest &= rest - 1)
        svx_halo_send(r->binding.input[svx_lowest_bit(rest)]);
    launch(r, overlaps ? links->order : NULL, overlaps ? links->interior : links->batches);
    for (uint64_t rest = stale; rest; rest &= rest - 1)
        svx_halo_receive(r->binding.input[svx_lowest_bit(rest)]);
    if (overlaps) launch(r, links->order + links->interior, links->batches - links->interior);

    if (r->launch_error)
        return svx_fail(ctx, SVX_ERR_DEVICE, "rank %d could not launch the kernel %s: %s",
                        ctx->rank, r->kernel->name, r->launch_error);
    return svx_copy(ctx, faults, r->faults, sizeof *faults);
}

static svx_status reserve_requests(svx_grid *grid)
{
    SVX_SCRATCH(memory, grid->ctx);
    svx_block_requests *requests = SVX_NEW_ZEROS(&memory, svx_block_requests, grid->halo.owned);
    SVX_TRY(memory.status);
    svx_arena_absorb(&grid->memory, &memory);
    grid->requests = requests;
    return SVX_OK;
}

/* Memory for inserts and removals is taken only once a kernel asks for one, and the kernel then
 * runs again. That is safe because no kernel reads its own outputs. */
static svx_status sweep_until_done(run *r, uint64_t stale)
{
    svx_context *ctx = r->grid->ctx;
    uint32_t faults = 0;
    SVX_TRY(sweep(r, stale, &faults));
    SVX_REQUIRE(ctx, !(faults & SVX_BAD_OFFSET),
                "the kernel %s uses an offset outside its neighbourhood", r->kernel->name);
    SVX_REQUIRE(ctx, !(faults & SVX_BAD_SUM),
                "the kernel %s adds to a sum that is not one of 0 to %d", r->kernel->name,
                SVX_TALLY_SUMS - 1);
    if (!(faults & SVX_NEEDS_REQUESTS)) return SVX_OK;
    SVX_TRY(reserve_requests(r->grid));
    return sweep(r, 0, &faults);
}

static svx_status run_kernel(const svx_kernel *kernel, svx_grid *grid, const void *arguments,
                             svx_totals *totals)
{
    SVX_SCRATCH(scratch, grid->ctx);
    run r = {.kernel = kernel,
             .grid = grid,
             .faults = SVX_NEW(&scratch, uint32_t, 1),
             .tallies = totals ? SVX_NEW(&scratch, svx_tally, SVX_TALLIES) : NULL};
    uint64_t stale = 0;
    SVX_TRY(svx_bind(&scratch, kernel, grid, arguments, &r.binding));
    SVX_TRY(svx_links_require(grid, kernel->reach));
    SVX_TRY(agree_to_run(&r, &stale));
    for (size_t k = 0; k < r.binding.outputs; k++) r.binding.output[k]->ghosts_are_fresh = false;
    SVX_TRY(sweep_until_done(&r, stale));
    if (!totals) return SVX_OK;

    svx_tally *tallies = NULL;
    SVX_TRY(SVX_DOWNLOAD(&scratch, r.tallies, SVX_TALLIES, &tallies));
    return svx_totals_collect(grid->ctx, tallies, totals);
}

svx_status svx_kernel_run(const svx_kernel *kernel, svx_grid *grid, const void *arguments,
                          svx_totals *totals)
{
    return svx_agree(grid->ctx, run_kernel(kernel, grid, arguments, totals));
}
