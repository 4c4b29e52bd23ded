#ifndef SVX_KERNELS_PHYSICS_STRUCTURE_JUNCTIONS_SVX_H
#define SVX_KERNELS_PHYSICS_STRUCTURE_JUNCTIONS_SVX_H

#include <sparvox/kernel.h>

/* Sums the lengths of the voxels' edges at which three phases meet. The three or four active voxels
 * around such an edge share it equally. */
SVX_KERNEL(sum_junctions, SVX_BOX, SVX_IN_AS(uint8_t, phase), SVX_PARAMS(double edge[3]))
{
    int own = svx_at(v, a.phase, 0, 0, 0);
    double length = 0;
    SVX_UNROLL for (int k = 0; k < 12; k++)
    {
        int axis = k / 4, around[3], present = 1;
        SVX_UNROLL for (int n = 0; n < 3; n++)
        {
            int s = n == 1 ? 0 : k % 2 * 2 - 1, t = n == 0 ? 0 : k / 2 % 2 * 2 - 1;
            int dz = axis == 0 ? 0 : s, dy = axis == 0 ? s : axis == 1 ? 0 : t;
            int dx = axis == 2 ? 0 : t, there = svx_at(v, a.phase, dz, dy, dx);
            bool is_active = svx_has(v, dz, dy, dx) > 0;
            around[n] = is_active ? there : own;
            present += is_active;
        }
        int others = (around[0] != own) + ((around[1] != own) & (around[1] != around[0])) +
                     ((around[2] != own) & (around[2] != around[0]) & (around[2] != around[1]));
        length += others < 2 ? 0 : present == 4 ? a.edge[axis] / 4 : a.edge[axis] / 3;
    }
    svx_sum(v, length);
}

#endif
