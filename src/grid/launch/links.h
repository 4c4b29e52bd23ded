/* A grid's links, built when the first kernel needs them and dropped with its numbering. */
#ifndef SVX_GRID_LAUNCH_LINKS_H
#define SVX_GRID_LAUNCH_LINKS_H

#include <sparvox/detail/links.h>

#include "src/grid/grid.h"

typedef struct svx_grid_links {
    svx_links_view view;
    svx_neighbourhood reach;
    size_t batches, interior;
    /* Per batch, and NULL without ghosts. The first `interior` in `order` read no ghost. */
    uint8_t *is_border;
    uint32_t *order;
} svx_grid_links;

/* Makes `grid->links` cover at least `reach`. Local. */
svx_status svx_links_require(svx_grid *grid, svx_neighbourhood reach);

#endif
