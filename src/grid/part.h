/* Some of a grid's voxels as a grid of their own, to solve on. */
#ifndef SVX_GRID_PART_H
#define SVX_GRID_PART_H

#include "src/grid/grid.h"

/* Of the voxels in the owned words of `masks`. It has the same owners, scan and outside, and one
 * phase unless it `keeps_phases`. Collective. Whatever the outcome, the caller destroys `*out`. */
svx_status svx_grid_part(const svx_grid *grid, const uint64_t *masks, bool keeps_phases,
                         svx_grid **out);

/* For SVX_ON_RETURN. */
static inline void svx_grid_release(svx_grid **grid)
{
    svx_grid_destroy(*grid);
}

#endif
