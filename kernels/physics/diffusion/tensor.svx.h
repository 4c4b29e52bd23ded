/* The periodic cell problem, in a network's units. The concentration is a gradient of 1 per voxel
 * along one axis, plus a periodic fluctuation. Absent voxels have the diffusivity 0. */
#ifndef SVX_KERNELS_PHYSICS_DIFFUSION_TENSOR_SVX_H
#define SVX_KERNELS_PHYSICS_DIFFUSION_TENSOR_SVX_H

#include <sparvox/kernel.h>

#include "kernels/solvers/network/boundary_shared.h"

/* The source: the net flux into a voxel that the uniform gradient causes. */
SVX_KERNEL(find_cell_source, SVX_STAR, SVX_IN(diffusivity), SVX_OUT(source),
           SVX_PARAMS(svx_boundary boundary; int axis))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0), source = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        source += svx_step_along(dir, a.axis) *
                  svx_face_conductance(a.boundary, dir, here, SVX_BESIDE(v, a.diffusivity, dir));
    }
    svx_put(v, a.source, source);
}

/* The energy product: one solution's flux times the other's difference, summed over all faces. */
SVX_KERNEL(sum_energy_product, SVX_STAR, SVX_IN(diffusivity, one, other),
           SVX_PARAMS(svx_boundary boundary; int one_axis, other_axis))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0), energy = 0;
    SVX_UNROLL for (int dir = 1; dir < SVX_DIRECTIONS; dir += 2)
    {
        double one = SVX_BESIDE(v, a.one, dir) - svx_at(v, a.one, 0, 0, 0);
        double other = SVX_BESIDE(v, a.other, dir) - svx_at(v, a.other, 0, 0, 0);
        energy += svx_face_conductance(a.boundary, dir, here, SVX_BESIDE(v, a.diffusivity, dir)) *
                  (one + svx_step_along(dir, a.one_axis)) *
                  (other + svx_step_along(dir, a.other_axis));
    }
    svx_sum(v, energy);
}

#endif
