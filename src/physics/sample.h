/* What all transport between two faces of a box has in common. */
#ifndef SVX_PHYSICS_SAMPLE_H
#define SVX_PHYSICS_SAMPLE_H

#include <sparvox/profile.h>

#include "src/grid/components/components.h"
#include "src/grid/outside.h"

static inline const char *svx_solving_along(int axis)
{
    return (const char *[]){"solving along z", "solving along y", "solving along x"}[axis];
}

/* Refuses an axis across a sample that has an outside. Local. */
svx_status svx_check_cross_section(const svx_grid *grid, int axis);
/* Refuses that, an axis without faces, and ranks that differ in it. Collective. */
svx_status svx_check_axis(const svx_grid *grid, svx_axis axis);

/* These take `values` on the grid's voxels. The first sets the owned words of `masks` to the
 * clusters that join both ends of `axis`, and the second reads them there. */

/* Gives 1 to the clusters that touch the low end alone, and 0 to all that touch the high one. */
void svx_fill_dead_ends(const svx_components *components, svx_axis axis, uint64_t *masks,
                        double *values);
/* Replaces `*profile`, which is NULL or in the host memory of `arena`. Collective. */
svx_status svx_find_profile(svx_arena *arena, const svx_grid *grid, svx_axis axis,
                            const uint64_t *masks, const double *values, svx_layer **profile);

#endif
