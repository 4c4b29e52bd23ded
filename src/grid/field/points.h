/* Users' lists of coordinates, which lie in host memory. */
#ifndef SVX_GRID_FIELD_POINTS_H
#define SVX_GRID_FIELD_POINTS_H

#include <sparvox/grid.h>

#include "src/grid/block_accumulator.h"

/* Copies `n` points to `inside`, wrapped around periodic axes. Any outside are an error. */
svx_status svx_points_bring_inside(svx_context *ctx, const svx_domain *domain, size_t n,
                                   const svx_point *points, svx_point *inside);

/* Adds the points to an accumulator of plain masks. */
svx_status svx_accumulator_add_points(svx_context *ctx, svx_accumulator **accumulator,
                                      const svx_domain *domain, size_t n, const svx_point *points);

#endif
