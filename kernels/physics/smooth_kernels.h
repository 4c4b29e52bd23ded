/* What turns the staircase of a scan into smooth walls, for diffusion and for flow. docs/methods.md
 * has the rules. A face across `axis` is named by the voxel above it. The grid is not refined. */
#ifndef SVX_KERNELS_PHYSICS_SMOOTH_KERNELS_H
#define SVX_KERNELS_PHYSICS_SMOOTH_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/physics/steps_shared.h"
#include "kernels/solvers/network/network_shared.h"

/* A voxel of the windows. `z` counts the planes of the whole batch. */
typedef struct svx_site {
    size_t z;
    int y, x;
} svx_site;

SVX_FN svx_site svx_site_of(size_t plane, int bit)
{
    svx_site site = {plane, SVX_WINDOW_MARGIN + bit / 8, SVX_WINDOW_MARGIN + bit % 8};
    return site;
}

SVX_FN svx_site svx_site_moved(svx_site site, int axis, int steps)
{
    site.z += (size_t)(axis == 0 ? steps : 0);
    site.y += axis == 1 ? steps : 0;
    site.x += axis == 2 ? steps : 0;
    return site;
}

/* The `nth` of a face's four neighbours in its own plane. */
SVX_FN svx_site svx_face_beside(svx_site face, int axis, int nth)
{
    return svx_site_moved(face, (axis + 1 + nth / 2) % 3, nth % 2 * 2 - 1);
}

SVX_FN int svx_is_set(const svx_plane *planes, svx_site site)
{
    return (int)(svx_plane_bits(planes + site.z, site.y, site.x) & 1);
}

/* The pores on a face's two sides: 2 if it is open, 1 if it is a wall, and 0 if it is buried. */
SVX_FN int svx_pores_at(const svx_plane *pore, svx_site face, int axis)
{
    return svx_is_set(pore, face) + svx_is_set(pore, svx_site_moved(face, axis, -1));
}

/* Per plane of a window: the faces across `axis` that are steps. */
SVX_MAP(find_steps, const svx_plane *pore; int axis; svx_plane * steps;)
{
    size_t z = i % SVX_WINDOW_EDGE;
    if (z < SVX_WINDOW_MARGIN - 1 || z > SVX_WINDOW_EDGE - SVX_WINDOW_MARGIN) return;
    svx_section s[3];
    SVX_UNROLL for (size_t k = 0; k < 3; k++) s[k] = svx_section_at(a.pore, NULL, i + k - 1);
    if (a.axis == 0)
        a.steps[i] = svx_either(svx_steps_across_z(s[1], s[0]), svx_steps_across_z(s[0], s[1]));
    else if (a.axis == 1)
        a.steps[i] =
            svx_either(svx_steps_towards(s, -1, 0), svx_seen_at(svx_steps_towards(s, 1, 0), -1, 0));
    else
        a.steps[i] =
            svx_either(svx_steps_towards(s, 0, -1), svx_seen_at(svx_steps_towards(s, 0, 1), 0, -1));
}

/* A conductor is all the voxels of one diffusivity. They are numbered from 1, and 0 is the solid.
 * Each bit of that number has windows of its own. */
enum { SVX_CONDUCTOR_BITS = 8 };
typedef struct svx_conductors {
    const svx_plane *with_bit[SVX_CONDUCTOR_BITS];
    int bits;
    const double *diffusivity; /* by number */
} svx_conductors;

/* Per word: the voxels whose conductor has that `bit`. */
SVX_MAP(mask_conductor_bit, svx_numbering_view voxels; const uint8_t *phase;
        const int *conductor_of_phase; int bit; uint64_t * masks;)
{
    uint64_t mask = 0;
    size_t next = a.voxels.offsets[i];
    for (uint64_t rest = a.voxels.masks[i]; rest; rest &= rest - 1)
        if (a.conductor_of_phase[a.phase[next++]] >> a.bit & 1) mask |= rest & ~(rest - 1);
    a.masks[i] = mask;
}

/* Per plane of a window. */
SVX_MAP(pick_conductor, svx_conductors all; int number; svx_plane * picked;)
{
    svx_plane none = {{0}}, picked = svx_not(none);
    SVX_UNROLL for (int bit = 0; bit < SVX_CONDUCTOR_BITS; bit++)
    {
        if (bit >= a.all.bits) break;
        svx_plane with = a.all.with_bit[bit][i];
        picked = a.number >> bit & 1 ? svx_both(picked, with) : svx_without(picked, with);
    }
    a.picked[i] = picked;
}

/* How much of a wall the `step` of the conductor `own` is: 1 before a solid, and 0 before a faster
 * conductor. */
SVX_FN double svx_step_strength(svx_conductors all, int own, svx_site step, int axis)
{
    if (all.bits == 1) return 1;
    int other = own; /* one side of the step cancels it, and leaves the other's number */
    SVX_UNROLL for (int bit = 0; bit < SVX_CONDUCTOR_BITS; bit++)
    {
        if (bit >= all.bits) break;
        other ^= svx_pores_at(all.with_bit[bit], step, axis) % 2 << bit;
    }
    double ratio = all.diffusivity[other] / all.diffusivity[own];
    return ratio < 1 ? (1 - ratio) * (1 - ratio) / (1 + ratio) : 0;
}

/* A step hands on 2/3 of a link's conductance. One to four links can share that exactly. */
enum { SVX_STEP_GAIN = 2 * SVX_GAIN_OF_ONE / 3 };

SVX_FN uint8_t svx_link_gain(svx_conductors all, int own, const svx_plane *pore,
                             const svx_plane *steps, svx_site link, int axis)
{
    double gain = 0.5;
    SVX_UNROLL for (int nth = 0; nth < 4; nth++)
    {
        svx_site step = svx_face_beside(link, axis, nth);
        if (!svx_is_set(steps, step)) continue;
        int links = 1;
        SVX_UNROLL for (int k = 0; k < 4; k++)
        {
            if (k != (nth ^ 1))
                links += svx_pores_at(pore, svx_face_beside(step, axis, k), axis) / 2;
        }
        int share = SVX_STEP_GAIN / links;
        gain += share * svx_step_strength(all, own, step, axis);
    }
    return (uint8_t)gain;
}

/* In one `plane`: the open faces across `axis` that have a step beside them. */
SVX_FN svx_plane svx_links_by_steps(const svx_plane *pore, const svx_plane *steps, size_t plane,
                                    int axis)
{
    if (axis == 0)
        return svx_both(svx_both(pore[plane], pore[plane - 1]), svx_grown_to_cross(steps[plane]));
    int dy = axis == 1, dx = axis == 2;
    svx_plane near = svx_either(svx_either(steps[plane - 1], steps[plane + 1]),
                                svx_on_either_side(steps[plane], dx, dy));
    return svx_both(near, svx_both(pore[plane], svx_seen_at(pore[plane], -dy, -dx)));
}

/* Where the gains of some voxels go, by direction. Directions may be left out. */
typedef struct svx_gain_target {
    svx_numbering_view voxels;
    uint8_t *towards[SVX_DIRECTIONS];
} svx_gain_target;

SVX_FN void svx_gains_of_word(svx_windows_view windows, const uint64_t *voxels, svx_conductors all,
                              int own, const svx_plane *steps, svx_gain_target to,
                              svx_gain_target or_to, size_t item, int axis)
{
    size_t nth = item / 2, word = windows.first * SVX_BLOCK_WORDS + nth;
    int end = (int)(item % 2);
    uint8_t *gains = end ? to.towards[2 * axis + 1] : to.towards[2 * axis];
    uint8_t *or_gains = end ? or_to.towards[2 * axis + 1] : or_to.towards[2 * axis];
    uint64_t first = to.voxels.masks[word],
             rest = (first | or_to.voxels.masks[word]) & voxels[word];
    if (!gains || !rest) return;
    size_t plane = svx_plane_of_word(windows, nth);
    svx_plane links = svx_links_by_steps(windows.planes, steps, plane + (axis == 0 && end), axis);
    if (axis > 0 && end) links = svx_seen_at(links, axis == 1, axis == 2);
    for (rest &= svx_window_word(windows, nth / SVX_BLOCK_WORDS, &links); rest; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        uint8_t gain = svx_link_gain(all, own, windows.planes, steps,
                                     svx_site_moved(svx_site_of(plane, bit), axis, end), axis);
        if (first >> bit & 1)
            gains[svx_number_of(to.voxels, word, bit)] = gain;
        else
            or_gains[svx_number_of(or_to.voxels, word, bit)] = gain;
    }
}

/* Twice per word of the windows' blocks, down and then up `axis`: writes the gains that are not 0,
 * for the links within the conductor `own`, which the windows show. A target's places that are not
 * among the grid's `voxels` are passed over. */
SVX_MAP(find_gains, svx_windows_view windows; const uint64_t *voxels; svx_conductors all;
        int own, axis; const svx_plane *steps; svx_gain_target to, or_to;)
{
    /* With a constant axis, every shift is one too. */
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        if (axis == a.axis)
            svx_gains_of_word(a.windows, a.voxels, a.all, a.own, a.steps, a.to, a.or_to, i, axis);
    }
}

/* What the walls beside a velocity are, along each of the two axes of its face. */
enum { SVX_NO_STEP, SVX_STEP_AND_WALL, SVX_ONLY_STEPS, SVX_KINDS_OF_DRAG };

/* Per word of the windows' blocks. A face's `material` gains twice the number that has those kinds
 * as its digits. `buried` is the larger count, along those axes, of its neighbours that are.
 * The ends of the `flow` axis hold a velocity across it at 0, like flat walls. */
SVX_MAP(find_drag, svx_windows_view windows; svx_blocks_view blocks; const svx_plane *steps;
        svx_numbering_view faces; int axis, flow; uint8_t * material, *buried;)
{
    size_t word = a.windows.first * SVX_BLOCK_WORDS + i, next = a.faces.offsets[word];
    size_t plane = svx_plane_of_word(a.windows, i);
    uint64_t at_ends =
        svx_on_face(a.blocks, word, 2 * a.flow) | svx_on_face(a.blocks, word, 2 * a.flow + 1);
    for (uint64_t rest = a.faces.masks[word]; rest; rest &= rest - 1, next++) {
        int bit = svx_lowest_bit(rest);
        svx_site face = svx_site_of(plane, bit);
        int kinds = 0, most_buried = 0;
        SVX_UNROLL for (int turn = 0; turn < 2; turn++)
        {
            int steps = 0, buried = 0,
                closed = (a.axis + 1 + turn) % 3 == a.flow && at_ends >> bit & 1;
            SVX_UNROLL for (int side = 0; side < 2; side++)
            {
                svx_site beside = svx_face_beside(face, a.axis, 2 * turn + side);
                int pores = svx_pores_at(a.windows.planes, beside, a.axis);
                steps += pores == 1 && svx_is_set(a.steps, beside);
                closed += pores < 2;
                buried += pores == 0;
            }
            int kind = !steps ? SVX_NO_STEP : steps < closed ? SVX_STEP_AND_WALL : SVX_ONLY_STEPS;
            kinds += turn ? SVX_KINDS_OF_DRAG * kind : kind;
            most_buried = buried > most_buried ? buried : most_buried;
        }
        a.material[next] += (uint8_t)(2 * kinds);
        a.buried[next] = (uint8_t)most_buried;
    }
}

#endif
