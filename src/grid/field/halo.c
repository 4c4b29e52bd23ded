#include "src/grid/field/halo.h"

#include <sparvox/halo.h>

#include "core/types.h"

/* With NULL, a free one. */
static svx_channel *channel_of(const svx_grid *grid, const svx_field *field)
{
    svx_channel *channel = grid->channels;
    while (channel && channel->field != field) channel = channel->next;
    return channel;
}

svx_status svx_halo_reserve(svx_grid *grid, size_t count)
{
    for (const svx_channel *channel = grid->channels; channel && count > 0; channel = channel->next)
        count -= !channel->field;
    for (; count > 0; count--) {
        SVX_SCRATCH(memory, grid->ctx);
        svx_channel *channel = SVX_NEW_HOST(&memory, svx_channel, 1);
        SVX_TRY(memory.status);
        SVX_TRY(svx_exchange_fork(&memory, &grid->voxels.halo, &channel->plan));
        svx_arena_absorb(&grid->memory, &memory);
        channel->next = grid->channels;
        grid->channels = channel;
    }
    return SVX_OK;
}

svx_status svx_halo_require_idle(const svx_grid *grid, const svx_field *field)
{
    for (const svx_channel *channel = grid->channels; channel; channel = channel->next)
        SVX_REQUIRE(grid->ctx, !channel->field || (field && channel->field != field),
                    "the halo exchange of the field \"%s\" has begun and not ended",
                    channel->field->name);
    return SVX_OK;
}

static const svx_exchange *occupy(svx_field *field, bool is_reducing)
{
    svx_channel *channel = channel_of(field->grid, NULL);
    channel->field = field;
    channel->is_reducing = is_reducing;
    return &channel->plan;
}

static const svx_exchange *vacate(const svx_field *field)
{
    svx_channel *channel = channel_of(field->grid, field);
    channel->field = NULL;
    return &channel->plan;
}

void svx_halo_send(svx_field *field)
{
    svx_exchange_begin(occupy(field, false), svx_type_bytes(field->type), field->values);
}

void svx_halo_receive(svx_field *field)
{
    svx_exchange_end(vacate(field), svx_type_bytes(field->type), field->values);
    field->ghosts_are_fresh = !field->is_lent;
}

void svx_halo_abandon(const svx_field *field)
{
    if (channel_of(field->grid, field)) svx_exchange_wait(vacate(field));
}

static svx_status check_view(svx_field_view view)
{
    SVX_REQUIRE(
        view.field->grid->ctx, view.version == view.field->version,
        "this view of the field \"%s\" is stale: its grid has changed or it was swapped; take "
        "a new one with svx_field_edit",
        view.field->name);
    return SVX_OK;
}

static svx_status prepare_to_begin(svx_field_view view)
{
    SVX_TRY(check_view(view));
    SVX_TRY(svx_halo_require_idle(view.field->grid, view.field));
    return svx_halo_reserve(view.field->grid, 1);
}

static svx_status check_begun(svx_field_view view, bool is_reducing)
{
    SVX_TRY(check_view(view));
    const svx_channel *channel = channel_of(view.field->grid, view.field);
    SVX_REQUIRE(view.field->grid->ctx, channel && channel->is_reducing == is_reducing,
                "no halo %s of the field \"%s\" has begun", is_reducing ? "reduction" : "fill",
                view.field->name);
    return SVX_OK;
}

svx_status svx_halo_fill_begin(svx_field_view view)
{
    if (!view.field) return SVX_ERR_ARGUMENT;
    SVX_TRY(svx_field_agree(view.field->grid->ctx, prepare_to_begin(view), view.field, __func__));
    svx_halo_send(view.field);
    return SVX_OK;
}

svx_status svx_halo_fill_end(svx_field_view view)
{
    if (!view.field) return SVX_ERR_ARGUMENT;
    SVX_TRY(svx_field_agree(view.field->grid->ctx, check_begun(view, false), view.field, __func__));
    svx_halo_receive(view.field);
    return SVX_OK;
}

svx_status svx_halo_reduce_begin(svx_field_view view)
{
    if (!view.field) return SVX_ERR_ARGUMENT;
    svx_field *field = view.field;
    SVX_TRY(svx_field_agree(field->grid->ctx, prepare_to_begin(view), field, __func__));
    svx_exchange_return_begin(occupy(field, true), field->type, field->values);
    return SVX_OK;
}

static svx_status check_reduction(svx_field_view view, svx_operator op)
{
    bool is_integer = view.field->type == SVX_I32 || view.field->type == SVX_U8;
    SVX_REQUIRE(view.field->grid->ctx,
                op == SVX_SUM || op == SVX_MIN || op == SVX_MAX || (op == SVX_OR && is_integer),
                "a halo is reduced by SVX_SUM, SVX_MIN, SVX_MAX or, for integers, SVX_OR");
    return check_begun(view, true);
}

svx_status svx_halo_reduce_end(svx_field_view view, svx_operator op)
{
    if (!view.field) return SVX_ERR_ARGUMENT;
    svx_field *field = view.field;
    SVX_TRY(svx_field_agree(field->grid->ctx, check_reduction(view, op), field, __func__));
    SVX_TRY(svx_require_same(field->grid->ctx, op, "the ranks differ in the halo's operator"));
    svx_exchange_return_end(vacate(field), field->type, op, field->values);
    return SVX_OK;
}
