/* Halo exchanges in flight. Each needs buffers of its own, a channel, which the grid lends it. */
#ifndef SVX_GRID_FIELD_CHANNEL_H
#define SVX_GRID_FIELD_CHANNEL_H

#include "src/grid/field/field.h"

typedef struct svx_channel {
    struct svx_channel *next;
    svx_exchange plan;
    svx_field *field; /* NULL while it is free */
    bool is_reducing;
} svx_channel;

/* The channel that `field` occupies; with NULL, a free one. NULL if there is none. */
svx_channel *svx_channel_of(const svx_grid *grid, const svx_field *field);
const svx_exchange *svx_channel_occupy(svx_field *field, bool is_reducing);
const svx_exchange *svx_channel_vacate(const svx_field *field);

/* Makes sure that a channel is free. Local. */
svx_status svx_channel_reserve(svx_grid *grid);
/* SVX_ERR_ARGUMENT if the field, or with NULL any of the grid's, is between two halves. Local. */
svx_status svx_halo_require_idle(const svx_grid *grid, const svx_field *field);

/* Waits for any exchange that the field is in, and drops what comes. */
void svx_halo_abandon(const svx_field *field);

#endif
