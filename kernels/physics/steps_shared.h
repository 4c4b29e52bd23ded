/* Finding the steps of a scan's walls in its windows. */
#ifndef SVX_KERNELS_PHYSICS_STEPS_SHARED_H
#define SVX_KERNELS_PHYSICS_STEPS_SHARED_H

#include "kernels/grid/window_shared.h"

/* One plane of a window. What is neither pore nor solid is outside. */
typedef struct svx_section {
    svx_plane pore, solid, outside;
} svx_section;

SVX_FN svx_section svx_section_at(const svx_plane *pore, const svx_plane *outside, size_t plane)
{
    svx_section section = {pore[plane], {{0}}, {{0}}};
    if (outside) section.outside = outside[plane];
    section.solid = svx_not(svx_either(section.pore, section.outside));
    return section;
}

SVX_FN svx_section svx_section_seen_at(svx_section s, int dy, int dx)
{
    svx_section seen = {svx_seen_at(s.pore, dy, dx), svx_seen_at(s.solid, dy, dx),
                        svx_seen_at(s.outside, dy, dx)};
    return seen;
}

/* The faces from `here` to `there` that can be part of a flat wall, which may continue outside. */
SVX_FN svx_plane svx_may_be_wall(svx_section here, svx_section there)
{
    return svx_either(svx_both(here.pore, there.solid), svx_either(here.outside, there.outside));
}

/* Steps are the wall faces that lie in no 2 x 2 patch. `before` and `after` are the faces beside
 * them along one axis of their plane, and (dy, dx) is the other. */
SVX_FN svx_plane svx_steps_of(svx_plane wall, svx_plane before, svx_plane level, svx_plane after,
                              int dy, int dx)
{
    svx_plane low = svx_both(level, before), high = svx_both(level, after);
    return svx_without(wall, svx_either(svx_both(low, svx_on_either_side(low, dy, dx)),
                                        svx_both(high, svx_on_either_side(high, dy, dx))));
}

SVX_FN svx_plane svx_steps_across_z(svx_section here, svx_section there)
{
    svx_plane level = svx_may_be_wall(here, there);
    return svx_steps_of(svx_both(here.pore, there.solid), svx_seen_at(level, -1, 0), level,
                        svx_seen_at(level, 1, 0), 0, 1);
}

/* Of the middle one among three sections: the pores whose face towards (dy, dx) is a step. */
SVX_FN svx_plane svx_steps_towards(const svx_section *s, int dy, int dx)
{
    svx_plane level[3];
    SVX_UNROLL for (int k = 0; k < 3; k++)
    {
        level[k] = svx_may_be_wall(s[k], svx_section_seen_at(s[k], dy, dx));
    }
    svx_plane wall = svx_both(s[1].pore, svx_seen_at(s[1].solid, dy, dx));
    return svx_steps_of(wall, level[0], level[1], level[2], dx, dy);
}

#endif
