#ifndef SVX_KERNELS_PHYSICS_FLUX_SVX_H
#define SVX_KERNELS_PHYSICS_FLUX_SVX_H

#include <math.h>

#include <sparvox/kernel.h>

#include "kernels/solvers/network/boundary_shared.h"

/* The mean of the flows up `axis` through a voxel's two faces, times `unit`. Absent voxels have
 * the diffusivity 0. A voxel whose concentration is NaN has no flux, and counts as 0 to others.
 * `gain` is that of the link up `axis`, and counts in the `gain_unit`. */
SVX_KERNEL(find_flux, SVX_STAR, SVX_IN(diffusivity, concentration), SVX_IN_AS(uint8_t, marks, gain),
           SVX_OUT(flux), SVX_PARAMS(svx_boundary boundary; int axis; double unit, gain_unit))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0), own = svx_at(v, a.concentration, 0, 0, 0);
    double flow = 0;
    unsigned marks = svx_at(v, a.marks, 0, 0, 0);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double conductance =
            svx_face_conductance(a.boundary, dir, here, SVX_BESIDE(v, a.diffusivity, dir)) *
            (1 + a.gain_unit * SVX_GAIN_TOWARDS(v, a.gain, dir));
        double beside = SVX_BESIDE(v, a.concentration, dir);
        double to_voxel = conductance * (isnan(beside) ? own : own - beside);
        double to_face =
            svx_dirichlet_conductance(a.boundary, dir, here, marks) * (own - a.boundary.value[dir]);
        flow += svx_step_along(dir, a.axis) * (to_voxel + to_face);
    }
    flow = isnan(own) ? 0 : flow / 2 * a.unit;
    svx_put(v, a.flux, marks & SVX_LEFT_OUT ? (double)NAN : flow);
}

#endif
