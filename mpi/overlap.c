#include "mpi/overlap.h"

#include "kernels/backend/plan_kernels.h"
#include "kernels/containers/scan/scan.h"
#include "mpi/comm.h"

bool svx_overlap_is_worthwhile(const svx_exchange *plan)
{
    return plan->ghosts >= plan->ctx->comm->least_overlapped_ghosts;
}

svx_part svx_overlap_begin(const svx_exchange *plan, size_t item_bytes, void *items)
{
    if (svx_overlap_is_worthwhile(plan)) {
        svx_exchange_queue(plan, item_bytes, items);
        return SVX_INTERIOR;
    }
    svx_exchange_run(plan, item_bytes, items);
    return SVX_WHOLE;
}

svx_part svx_overlap_next(svx_part done, const svx_exchange *plan, size_t item_bytes, void *items)
{
    if (done != SVX_INTERIOR) return SVX_NO_PART;
    svx_exchange_end(plan, item_bytes, items);
    return SVX_BORDER;
}

svx_status svx_split_create(svx_arena *arena, size_t tiles, uint32_t *is_border, svx_split *out)
{
    svx_context *ctx = arena->ctx;
    uint32_t *order = SVX_NEW(arena, uint32_t, tiles);
    uint64_t border = 0;
    SVX_TRY(arena->status);
    SVX_TRY(SVX_TWIN(ctx, svx_scan)->offsets_32(ctx, tiles, is_border, is_border, &border));
    *out = (svx_split){order, tiles - border};
    SVX_LAUNCH(ctx, order_tiles, tiles, is_border, out->interior, order);
    return SVX_OK;
}
