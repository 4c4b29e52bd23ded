/* A grid's links, built when the first kernel needs them and dropped with its numbering.
 *
 * All reaches of distance 1 share one set, `grid->links`, which gains lines as they are needed and
 * leads to the grid's own ghosts. Each wide reach has a set of its own, with ghosts of its own. */
#ifndef SVX_GRID_LAUNCH_LINKS_H
#define SVX_GRID_LAUNCH_LINKS_H

#include <sparvox/detail/links.h>

#include "src/grid/field/field.h"

typedef struct svx_grid_links {
    struct svx_grid_links *next; /* the wide ones follow `grid->links` */
    svx_links_view view;
    int reach;
    size_t batches, interior;
    /* Per batch, and NULL without ghosts. The first `interior` in `order` read no ghost. */
    uint8_t *is_border;
    uint32_t *order;

    svx_exchange halo;
    size_t first_ghost;   /* in a field's values */
    uint32_t *reached_by; /* per ghost, its svx_ghost_set; NULL for a wide reach */
    struct svx_route *routes;
} svx_grid_links;

/* The ghosts that a kernel may read. */
svx_ghost_set svx_ghosts_in(int reach);

/* The values that a field needs for every reach that has been used on this numbering. */
size_t svx_links_capacity(const svx_grid *grid);

/* Makes `grid->links` cover at least `reach`, which is not wide. Local. */
svx_status svx_links_require(svx_grid *grid, int reach);
/* The links of any `reach`. Collective if that is wide, and then all ranks have them or none. */
svx_status svx_links_for(svx_grid *grid, int reach, svx_grid_links **out);

#endif
