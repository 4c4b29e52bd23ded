/* What all transport through a sample has in common: its axes, profile, flux and walls. */
#ifndef SVX_PHYSICS_SAMPLE_H
#define SVX_PHYSICS_SAMPLE_H

#include <sparvox/profile.h>
#include <sparvox/sample.h>

#include "mpi/sums.h"
#include "src/grid/components/components.h"
#include "src/grid/outside.h"
#include "src/solvers/inputs.h"

static inline const char *svx_solving_along(int axis)
{
    return (const char *[]){"solving along z", "solving along y", "solving along x"}[axis];
}

/* Refuses an axis across a sample that has an outside. Local. */
svx_status svx_check_cross_section(const svx_grid *grid, int axis);
/* Refuses that, an axis without faces, ranks that differ in it, and a grid that has changed since
 * it had `version`. Collective. */
svx_status svx_check_axis(const svx_grid *grid, uint64_t version, svx_axis axis);

/* Gives the number of voxels in the owned words of `masks` as the first sum. If the `weights` of
 * the phases are given, in host memory, the second is that of their weights. Local. */
svx_status svx_count_own_voxels(const svx_grid *grid, const uint64_t *masks, const double *weights,
                                svx_sums *total);
/* The same over all ranks. Collective. */
svx_status svx_count_voxels_in(const svx_grid *grid, const uint64_t *masks, const double *weights,
                               svx_sums *total);

/* These take `values` on the grid's voxels. The first sets the owned words of `masks` to the
 * clusters that join both ends of `axis`, and the second reads them there. */

/* Gives 1 to the clusters that touch the low end alone, and 0 to those at the high one. Local. */
svx_status svx_fill_dead_ends(const svx_components *components, svx_axis axis, uint64_t *masks,
                              double *values);
/* Replaces `*profile`, which is NULL or in the host memory of `arena`. Collective. */
svx_status svx_find_profile(svx_arena *arena, const svx_grid *grid, svx_axis axis,
                            const uint64_t *masks, const double *values, svx_layer **profile);

/* Checks the fields for a flux. Any may be NULL, alike on all ranks; the others must be distinct.
 * Collective. */
svx_status svx_flux_check(const svx_grid *grid, svx_field *const flux[3],
                          const svx_field *concentration);

/* Writes the flux along `axis`, and the background in voxels that the marking leaves out.
 * `diffusivity` and `concentration` hold doubles. For smooth walls, `smoothed` has each phase's
 * diffusivity, and otherwise it is NULL. Collective. */
svx_status svx_flux_find(const svx_units *units, const svx_marking *marking, const double *smoothed,
                         svx_field *diffusivity, svx_field *concentration, int axis,
                         svx_field *flux);

/* A voxel face's weight is the area of smooth wall that it stands for, over the face's own area. */
typedef struct svx_wall_weights {
    double across[3]; /* their sums over the faces across each axis, on all ranks */
    /* Those that are given get, on the grid's voxels, the weight of the face in that direction; 0
     * if it is no wall. */
    double *of_face[SVX_DIRECTIONS];
} svx_wall_weights;

/* Counts the faces across each axis, on all ranks, that part the grid's voxels from the rest of the
 * box. With each phase's `diffusivity`, those between very unlike voxels count too, from both
 * sides. Collective. */
svx_status svx_walls_count(const svx_grid *grid, const double *diffusivity, double across[3]);
/* For the voxels in the owned words of `pores`. Collective. */
svx_status svx_walls_weigh(const svx_grid *grid, const svx_units *units, svx_walls walls,
                           const uint64_t *pores, svx_wall_weights *weights);

#endif
