/* Users' lists of coordinates, which lie in host memory. */
#ifndef SVX_GRID_FIELD_POINTS_H
#define SVX_GRID_FIELD_POINTS_H

#include <sparvox/grid.h>

#include "src/grid/pile.h"

/* Copies `n` points to `inside`, wrapped around periodic axes. Any outside are an error. */
svx_status svx_points_bring_inside(svx_context *ctx, const svx_domain *domain, size_t n,
                                   const svx_point *points, svx_point *inside);

/* Adds the points to a pile of plain masks. */
svx_status svx_pile_add_points(svx_context *ctx, svx_pile **pile, const svx_domain *domain,
                               size_t n, const svx_point *points);

#endif
