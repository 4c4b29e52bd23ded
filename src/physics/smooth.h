/* Smooth walls in a solve: which solves to make, and the gains of diffusion's links. */
#ifndef SVX_PHYSICS_SMOOTH_H
#define SVX_PHYSICS_SMOOTH_H

#include <math.h>

#include <sparvox/sample.h>

#include "kernels/physics/smooth_kernels.h"
#include "src/grid/field/field.h"
#include "src/solvers/network/system.h"

/* Refuses walls that the grid cannot have. A refined grid has no steps to smooth, so there
 * SVX_WALLS_BOTH becomes SVX_WALLS_DEFAULT. Collective. */
svx_status svx_walls_choose(const svx_grid *grid, svx_walls asked, svx_walls *out);

/* The second solve need not be much more accurate than the walls are. */
static inline double svx_second_tolerance(double of_first)
{
    return fmax(of_first, 1e-3);
}

static inline double svx_resolution_error(double voxel, double smooth)
{
    return smooth > 0 ? fabs(voxel / smooth - 1) : NAN;
}

/* These take each phase's `diffusivity`, in host memory, and are collective. */

/* Fills one or two `targets`, whose arrays hold zeros. */
svx_status svx_gains_find(const svx_grid *grid, const double *diffusivity, size_t count,
                          const svx_gain_target *targets);
/* Writes the gain of each voxel's link up each axis to those `fields` that are given. They are of
 * SVX_U8, and hold zeros. */
svx_status svx_gains_load(const svx_grid *grid, const double *diffusivity,
                          svx_field *const fields[3]);
/* Gives smooth walls to a prepared system, which keeps its solution and its coarse levels. */
svx_status svx_system_smooth(svx_system *system, const double *diffusivity);

#endif
