/* The public calls that fill or reduce a field's ghosts, in two halves each. */
#include <sparvox/halo.h>

#include "core/types.h"
#include "src/grid/field/channel.h"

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
    return svx_channel_reserve(view.field->grid);
}

static svx_status check_begun(svx_field_view view, bool is_reducing)
{
    SVX_TRY(check_view(view));
    const svx_channel *channel = svx_channel_of(view.field->grid, view.field);
    SVX_REQUIRE(view.field->grid->ctx, channel && channel->is_reducing == is_reducing,
                "no halo %s of the field \"%s\" has begun", is_reducing ? "reduction" : "fill",
                view.field->name);
    return SVX_OK;
}

svx_status svx_halo_fill_begin(svx_field_view view)
{
    if (!view.field) return SVX_ERR_ARGUMENT;
    svx_field *field = view.field;
    SVX_TRY(svx_field_agree(field->grid->ctx, prepare_to_begin(view), field, __func__));
    svx_exchange_begin(svx_channel_occupy(field, false), svx_type_bytes(field->type),
                       field->values);
    return SVX_OK;
}

svx_status svx_halo_fill_end(svx_field_view view)
{
    if (!view.field) return SVX_ERR_ARGUMENT;
    svx_field *field = view.field;
    SVX_TRY(svx_field_agree(field->grid->ctx, check_begun(view, false), field, __func__));
    svx_exchange_end(svx_channel_vacate(field), svx_type_bytes(field->type), field->values);
    return SVX_OK;
}

svx_status svx_halo_reduce_begin(svx_field_view view)
{
    if (!view.field) return SVX_ERR_ARGUMENT;
    svx_field *field = view.field;
    SVX_TRY(svx_field_agree(field->grid->ctx, prepare_to_begin(view), field, __func__));
    svx_exchange_return_begin(svx_channel_occupy(field, true), field->type, field->values);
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
    svx_exchange_return_end(svx_channel_vacate(field), field->type, op, field->values);
    return SVX_OK;
}
