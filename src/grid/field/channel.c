#include "src/grid/field/channel.h"

svx_channel *svx_channel_of(const svx_grid *grid, const svx_field *field)
{
    svx_channel *channel = grid->channels;
    while (channel && channel->field != field) channel = channel->next;
    return channel;
}

svx_status svx_channel_reserve(svx_grid *grid)
{
    if (svx_channel_of(grid, NULL)) return SVX_OK;
    SVX_SCRATCH(memory, grid->ctx);
    svx_channel *channel = SVX_NEW_HOST(&memory, svx_channel, 1);
    SVX_TRY(memory.status);
    SVX_TRY(svx_exchange_fork(&memory, &grid->voxels.halo, &channel->plan));
    svx_arena_absorb(&grid->memory, &memory);
    channel->next = grid->channels;
    grid->channels = channel;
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

const svx_exchange *svx_channel_occupy(svx_field *field, bool is_reducing)
{
    svx_channel *channel = svx_channel_of(field->grid, NULL);
    channel->field = field;
    channel->is_reducing = is_reducing;
    return &channel->plan;
}

const svx_exchange *svx_channel_vacate(const svx_field *field)
{
    svx_channel *channel = svx_channel_of(field->grid, field);
    channel->field = NULL;
    return &channel->plan;
}

void svx_halo_abandon(const svx_field *field)
{
    if (svx_channel_of(field->grid, field)) svx_exchange_wait(svx_channel_vacate(field));
}
