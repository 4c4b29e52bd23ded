/* Counting on the masks of a grid's phases. */
#ifndef SVX_KERNELS_PHYSICS_STRUCTURE_STRUCTURE_KERNELS_H
#define SVX_KERNELS_PHYSICS_STRUCTURE_STRUCTURE_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_shared.h"

/* Per owned word. */
SVX_MAP(mask_phase, svx_numbering_view voxels; const uint8_t *phase; int wanted; uint64_t * masks;)
{
    uint64_t mask = 0, all = a.voxels.masks[i];
    uint32_t next = a.voxels.offsets[i];
    for (uint64_t rest = a.phase ? all : 0; rest; rest &= rest - 1)
        mask |= (uint64_t)(a.phase[next++] == a.wanted) << svx_lowest_bit(rest);
    a.masks[i] = a.phase ? mask : all;
}

/* Per owned word. */
SVX_MAP(mask_difference, const uint64_t *all, *some; uint64_t * rest;)
{
    a.rest[i] = a.all[i] & ~a.some[i];
}

/* Per owned word: sums the weights of the faces across `axis` from `ours` to `theirs`, whose ghosts
 * are filled. Without weights, each is 1. */
SVX_TOTAL(weigh_contacts, svx_blocks_view blocks; svx_numbering_view voxels;
          const uint64_t *ours, *theirs; int axis; const double *down, *up;)
{
    double sum = 0;
    for (int side = 0; side < 2 && a.ours[i]; side++) {
        const double *weights = side ? a.up : a.down;
        uint64_t faces = a.ours[i] & svx_facing(a.blocks, a.theirs, i, 2 * a.axis + side);
        if (!weights) sum += svx_popcount(faces);
        for (; weights && faces; faces &= faces - 1)
            sum += weights[svx_number_of(a.voxels, i, svx_lowest_bit(faces))];
    }
    return svx_terms(sum, 0, 0);
}

/* Per owned voxel: adds the area of its two walls across an axis, over its volume. A voxel of
 * binder counts by its share of pore. */
SVX_MAP(add_wall_areas, const double *down, *up; double edge; const uint8_t *phase;
        double of_binder; double *areas;)
{
    double share = a.phase && a.phase[i] > 0 ? a.of_binder : 1;
    a.areas[i] += share * (a.down[i] + a.up[i]) / a.edge;
}

SVX_TOTAL(weigh_potential, const double *areas, *potential;)
{
    return svx_terms(a.areas[i], a.areas[i] * a.potential[i], 0);
}

#endif
