/* The periodic cell problem, in a network's units. The concentration rises by 1 a voxel along one
 * axis, plus a periodic wobble. Absent voxels have the diffusivity 0. */
#ifndef SVX_KERNELS_PHYSICS_DIFFUSION_TENSOR_SVX_H
#define SVX_KERNELS_PHYSICS_DIFFUSION_TENSOR_SVX_H

#include <sparvox/kernel.h>

#include "kernels/solvers/network/boundary_shared.h"

/* What the rise alone makes flow into a voxel. */
SVX_KERNEL(find_cell_source, SVX_STAR, SVX_IN(diffusivity), SVX_OUT(source),
           SVX_PARAMS(svx_boundary boundary; int axis))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0), source = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        source += svx_step_along(dir, a.axis) *
                  svx_voxel_link(a.boundary, dir, here, SVX_BESIDE(v, a.diffusivity, dir));
    }
    svx_put(v, a.source, source);
}

/* Sums the flow of one solution times the rise of another, over all links. */
SVX_KERNEL(find_cross_power, SVX_STAR, SVX_IN(diffusivity, one, other),
           SVX_PARAMS(svx_boundary boundary; int one_axis, other_axis))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0), power = 0;
    SVX_UNROLL for (int dir = 1; dir < SVX_DIRECTIONS; dir += 2)
    {
        double one = SVX_BESIDE(v, a.one, dir) - svx_at(v, a.one, 0, 0, 0);
        double other = SVX_BESIDE(v, a.other, dir) - svx_at(v, a.other, 0, 0, 0);
        power += svx_voxel_link(a.boundary, dir, here, SVX_BESIDE(v, a.diffusivity, dir)) *
                 (one + svx_step_along(dir, a.one_axis)) *
                 (other + svx_step_along(dir, a.other_axis));
    }
    svx_sum(v, power);
}

#endif
