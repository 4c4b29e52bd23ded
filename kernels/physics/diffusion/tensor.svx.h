/* The periodic cell problem, in a network's units. The concentration is a gradient of 1 per voxel
 * along one axis, plus a periodic fluctuation. Absent voxels have the diffusivity 0. */
#ifndef SVX_KERNELS_PHYSICS_DIFFUSION_TENSOR_SVX_H
#define SVX_KERNELS_PHYSICS_DIFFUSION_TENSOR_SVX_H

#include <sparvox/kernel.h>

#include "kernels/solvers/network/boundary_shared.h"

/* The gains are those of the links up each axis. */
#define SVX_CELL_CONDUCTANCE(v, a, dir, here)                                                      \
    (svx_face_conductance((a).boundary, dir, here, SVX_BESIDE(v, (a).diffusivity, dir)) *          \
     (1 + SVX_GAIN_UNIT * ((dir) / 2 == 0   ? SVX_GAIN_TOWARDS(v, (a).gain_z, dir)                 \
                           : (dir) / 2 == 1 ? SVX_GAIN_TOWARDS(v, (a).gain_y, dir)                 \
                                            : SVX_GAIN_TOWARDS(v, (a).gain_x, dir))))

/* The source: the net flux into a voxel that the uniform gradient causes. */
SVX_KERNEL(find_cell_source, SVX_STAR, SVX_IN(diffusivity),
           SVX_IN_AS(uint8_t, gain_z, gain_y, gain_x), SVX_OUT(source),
           SVX_PARAMS(svx_boundary boundary; int axis))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0), source = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        source += svx_step_along(dir, a.axis) * SVX_CELL_CONDUCTANCE(v, a, dir, here);
    }
    svx_put(v, a.source, source);
}

/* The energy product: one solution's flux times the other's difference, summed over all faces. */
SVX_KERNEL(sum_energy_product, SVX_STAR, SVX_IN(diffusivity, one, other),
           SVX_IN_AS(uint8_t, gain_z, gain_y, gain_x),
           SVX_PARAMS(svx_boundary boundary; int one_axis, other_axis))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0), energy = 0;
    SVX_UNROLL for (int dir = 1; dir < SVX_DIRECTIONS; dir += 2)
    {
        double one = SVX_BESIDE(v, a.one, dir) - svx_at(v, a.one, 0, 0, 0);
        double other = SVX_BESIDE(v, a.other, dir) - svx_at(v, a.other, 0, 0, 0);
        energy += SVX_CELL_CONDUCTANCE(v, a, dir, here) * (one + svx_step_along(dir, a.one_axis)) *
                  (other + svx_step_along(dir, a.other_axis));
    }
    svx_sum(v, energy);
}

#endif
