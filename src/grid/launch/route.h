/* How the halos of several fields travel together, in one message to each neighbour. It holds only
 * the values that a kernel can read. A set of links keeps its routes for later runs. */
#ifndef SVX_GRID_LAUNCH_ROUTE_H
#define SVX_GRID_LAUNCH_ROUTE_H

#include "kernels/grid/links/route_kernels.h"
#include "src/grid/launch/links.h"

typedef struct svx_route svx_route;

/* The route for the `wanted` ghosts of `count` fields, whose values have up to `width` bytes.
 * Collective if it is new, and then all ranks have it or none. */
svx_status svx_route_for(svx_grid *grid, svx_grid_links *links, size_t count,
                         const svx_ghost_set *wanted, size_t width, const svx_route **out);

/* Kernels that are queued between these two hide the exchange, and must leave the fields as they
 * are. `fields` is in host memory. */
void svx_route_send(const svx_route *route, const svx_route_field *fields);
void svx_route_receive(const svx_route *route);

#endif
