/* Counting on the masks of a grid's phases. */
#ifndef SVX_KERNELS_PHYSICS_STRUCTURE_STRUCTURE_KERNELS_H
#define SVX_KERNELS_PHYSICS_STRUCTURE_STRUCTURE_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/around_shared.h"

enum { SVX_MOST_MEASURED = 16 };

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

/* The places in a block's word `z` that have a voxel of `masks` at (dz, dy, dx) from them. `around`
 * is that block's, in a box without periodic axes. */
SVX_FN uint64_t svx_set_at(const uint32_t *around, const uint64_t *masks, int z, int dz, int dy,
                           int dx)
{
    int slab = z + dz < 0 ? -1 : z + dz >= SVX_BLOCK_EDGE, last = SVX_BLOCK_EDGE - 1;
    int along_y = SVX_DOWN_Y + (dy > 0), along_x = SVX_DOWN_X + (dx > 0);
    const uint64_t *plane = masks + (z + dz + SVX_BLOCK_EDGE) % SVX_BLOCK_EDGE;
    uint64_t set = 0;
    for (int beyond = 0; beyond <= (dy != 0); beyond++) {
        const uint32_t *row = around + svx_around_place(slab, beyond * dy, 0);
        uint64_t word = plane[(size_t)row[0] * SVX_BLOCK_WORDS];
        if (dx != 0)
            word = svx_facing_within(word, along_x) |
                   svx_facing_across(plane[(size_t)row[dx] * SVX_BLOCK_WORDS], along_x, last);
        set |= beyond    ? svx_facing_across(word, along_y, last)
               : dy != 0 ? svx_facing_within(word, along_y)
                         : word;
    }
    return set;
}

/* Per owned word: the voxels' edges along each axis at which three phases meet, in twelfths. The
 * three or four active voxels around such an edge share it equally. `masks` has those of the
 * phases, with their ghosts, `words` apart. */
SVX_TOTAL(count_junctions, const uint32_t *around; const uint64_t *active, *masks;
          size_t phases, words;)
{
    const uint32_t *around = a.around + i / SVX_BLOCK_WORDS * SVX_AROUND;
    int z = (int)(i % SVX_BLOCK_WORDS);
    svx_sums twelfths = {{0}};
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        for (int corner = 0; corner < 4 && a.active[i]; corner++) {
            uint64_t one = 0, two = 0, three = 0, active[3] = {0};
            for (size_t phase = 0; phase < a.phases; phase++) {
                const uint64_t *masks = a.masks + phase * a.words;
                uint64_t meets = masks[i];
                SVX_UNROLL for (int n = 0; n < 3; n++)
                {
                    int s = n == 1 ? 0 : corner % 2 * 2 - 1, t = n == 0 ? 0 : corner / 2 * 2 - 1;
                    uint64_t set = svx_set_at(around, masks, z, axis == 0 ? 0 : s,
                                              axis == 0   ? s
                                              : axis == 1 ? 0
                                                          : t,
                                              axis == 2 ? 0 : t);
                    active[n] |= set;
                    meets |= set;
                }
                three |= two & meets;
                two |= one & meets;
                one |= meets;
            }
            three &= a.active[i];
            twelfths.of[axis] +=
                4 * svx_popcount(three) - svx_popcount(three & active[0] & active[1] & active[2]);
        }
    }
    return twelfths;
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
