#include "src/grid/launch/sweep.h"

#include "core/types.h"

/* How far ahead the GPU prefetches: about two microseconds of traffic. Much more would be evicted
 * before it is used. */
enum { LEAD_BYTES = 6 << 20, LINE_BYTES = 3 };

static void hint_at_inputs(const svx_binding *binding, svx_pass *pass)
{
    size_t row_bytes = 1, hints = 0;
    for (int line = 0; line < SVX_LINES; line++)
        row_bytes += svx_uses_line(binding->kernel->reach, line) ? LINE_BYTES : 0;
    for (const svx_slot *slot = binding->slots; slot < binding->slots + binding->count; slot++) {
        if (slot->first != slot) continue;
        svx_stream_hint hint = {*slot->values, svx_type_bytes(slot->field->type)};
        if (slot->role != SVX_AS_OUT && hints < SVX_STREAM_HINTS) pass->hints[hints++] = hint;
        row_bytes += hint.bytes;
    }
    pass->lead = (uint32_t)(LEAD_BYTES / (row_bytes * SVX_BATCH_ROWS));
}

/* Swaps have moved the values since the last pass. */
static void point_at_values(const svx_sweep *sweep)
{
    const svx_binding *binding = &sweep->binding;
    for (const svx_slot *slot = binding->slots; slot < binding->slots + binding->count; slot++) {
        svx_field *field = slot->field;
        *slot->values = slot->first->copy ? slot->first->copy : field->values;
        if (slot->copy)
            svx_copy_async(sweep->grid->ctx, slot->copy, field->values,
                           sweep->links->first_ghost * svx_type_bytes(field->type));
        if (svx_is_written(slot->role)) svx_field_overwrite(field);
    }
}

static void send(svx_transfer transfer)
{
    svx_route_field fields[SVX_MAX_KERNEL_FIELDS];
    for (size_t k = 0; k < transfer.count; k++) {
        const svx_slot *slot = transfer.slots[k];
        svx_field *field = slot->field;
        fields[k] = (svx_route_field){*slot->values, svx_type_bytes(field->type)};
        if (field->is_lent || slot->copy) continue;
        /* All wide reaches keep their ghosts in one place. */
        if (slot->ghosts > SVX_NEAR_GHOSTS) field->fresh_ghosts &= SVX_NEAR_GHOSTS;
        field->fresh_ghosts |= slot->ghosts;
    }
    svx_route_send(transfer.route, fields);
}

static void launch(svx_sweep *sweep, svx_pass *pass, const uint32_t *order, size_t batches)
{
    const svx_context *ctx = sweep->grid->ctx;
    const svx_binding *binding = &sweep->binding;
    if (batches == 0 || sweep->launch_error) return;
    pass->order = order;
    pass->batches = (uint32_t)batches;
    void *before = ctx->device->enter(ctx);
    if (ctx->backend == SVX_BACKEND_CUDA)
        sweep->launch_error = binding->kernel->cuda(pass, binding->arguments);
    else
        binding->kernel->cpu(pass, binding->arguments);
    ctx->device->leave(ctx, before);
}

void svx_sweep_run(svx_sweep *sweep, svx_transfer transfer, int64_t step, svx_tally *tallies)
{
    const svx_grid *grid = sweep->grid;
    const svx_grid_links *links = sweep->links;
    svx_pass pass = {.links = links->view,
                     .requests = grid->requests,
                     .tallies = tallies,
                     .faults = sweep->faults,
                     .step = step,
                     .threads = grid->ctx->threads,
                     .stream = grid->ctx->stream};
    for (int axis = 0; axis < 3; axis++)
        pass.closed[axis] = grid->domain.periodic[axis] ? 0 : (int32_t)grid->domain.shape[axis];
    point_at_values(sweep);
    hint_at_inputs(&sweep->binding, &pass);
    if (tallies) svx_fill(grid->ctx, tallies, 0, SVX_TALLIES * sizeof *tallies);

    bool overlaps = transfer.route && links->order;
    if (transfer.route) send(transfer);
    launch(sweep, &pass, overlaps ? links->order : NULL,
           overlaps ? links->interior : links->batches);
    if (transfer.route) svx_route_receive(transfer.route);
    if (overlaps)
        launch(sweep, &pass, links->order + links->interior, links->batches - links->interior);
}
