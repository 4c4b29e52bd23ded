/* The offsets that a kernel may read, and their numbers. Not part of the API.
 *
 * A reach is the number of neighbours at distance 1, plus SVX_WIDER for each further layer. Each of
 * its offsets has a signed number, its step. Opposite offsets have opposite steps and form a line.
 */
#ifndef SVX_DETAIL_REACH_H
#define SVX_DETAIL_REACH_H

#include <sparvox/detail/portable.h>

#define SVX_WIDER 32

enum {
    SVX_LINES = 13,      /* suffice for every reach but the wide box */
    SVX_OUTER_LINES = 62 /* follow those in the wide box */
};

#define SVX_IS_REACH(reach)                                                                        \
    ((reach) == 0 || (reach) == 18 || (reach) == 26 || (reach) == 26 + SVX_WIDER ||                \
     ((reach) % SVX_WIDER == 6 && (reach) < 4 * SVX_WIDER))

SVX_FN int svx_radius_of(int reach)
{
    return reach / SVX_WIDER + 1;
}

SVX_FN bool svx_is_star(int reach)
{
    return reach % SVX_WIDER == 6;
}

SVX_FN int svx_magnitude(int number)
{
    return number < 0 ? -number : number;
}

SVX_FN bool svx_reaches(int reach, int dz, int dy, int dx)
{
    unsigned radius = (unsigned)svx_radius_of(reach);
    int axes = (dz != 0) + (dy != 0) + (dx != 0), most_axes = (reach % SVX_WIDER + 6) / 10;
    return (dz + radius <= 2 * radius) & (dy + radius <= 2 * radius) & (dx + radius <= 2 * radius) &
           (axes <= most_axes);
}

SVX_FN bool svx_is_step(int dz, int dy, int dx)
{
    return svx_reaches(26, dz, dy, dx);
}

/* For offsets of -1, 0 or 1: from -13 to 13, and the same in every reach. */
SVX_FN int svx_step_of(int dz, int dy, int dx)
{
    return 9 * dz + 3 * dy + dx;
}

/* A wide star's further offsets take the numbers of the edges and corners, which it lacks. */
SVX_FN int svx_step_in(int reach, int dz, int dy, int dx)
{
    if (reach < SVX_WIDER || svx_is_step(dz, dy, dx)) return svx_step_of(dz, dy, dx);
    int far = svx_is_star(reach) ? dz + dy + dx : 25 * dz + 5 * dy + dx;
    int skipped = !svx_is_star(reach) ? SVX_LINES : dz ? 8 : dy ? 2 : svx_magnitude(dx) > 2 ? 4 : 0;
    return far < 0 ? far - skipped : far + skipped;
}

SVX_FN int svx_line_of(int step)
{
    return svx_magnitude(step) - 1;
}

/* Whether the reach uses that one of the first SVX_LINES. */
SVX_FN bool svx_uses_line(int reach, int line)
{
    const unsigned corners = 1 << 4 | 1 << 6 | 1 << 10 | 1 << 12;
    unsigned along = (1U << svx_radius_of(reach)) - 1;
    unsigned star = along << 8 | along << 2 | (along & 3) | along >> 2 << 6;
    return (reach == 0 ? 0 : svx_is_star(reach) ? star : reach == 18 ? ~corners : ~0U) >> line & 1;
}

/* The step of a lattice's direction: rest, then opposite pairs across faces, edges and corners. */
SVX_FN int svx_lattice_step(int direction)
{
    const uint64_t sizes = UINT64_C(0xdb75ca86429310); /* four bits for each pair */
    int size = (int)(sizes >> 4 * ((direction + 1) / 2 & 15) & 15);
    return direction % 2 ? size : -size;
}

#endif
