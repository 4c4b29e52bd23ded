#include <sparvox/kernel.h>

/* Acid is used up on each face that a pore shares with the rock. The box's own faces are not rock.
 */
SVX_KERNEL(find_walls, SVX_STAR, SVX_OUT(uptake), SVX_PARAMS(double rate; int32_t depth, edge))
{
    svx_point at = svx_where(v);
    double walls = 6 - (at.z == 0) - (at.y == 0) - (at.x == 0) - (at.z == a.depth - 1) -
                   (at.y == a.edge - 1) - (at.x == a.edge - 1);
    SVX_UNROLL for (int d = -1; d <= 1; d += 2) walls -=
        svx_has(v, d, 0, 0) + svx_has(v, 0, d, 0) + svx_has(v, 0, 0, d);
    svx_put(v, a.uptake, a.rate * walls);
}

/* A pore that has held enough acid for long enough eats the rock around it. */
SVX_KERNEL(etch, SVX_SELF, SVX_IN(acid, dose), SVX_OUT(next), SVX_PARAMS(double time))
{
    double dose = svx_at(v, a.dose, 0, 0, 0) + a.time * svx_at(v, a.acid, 0, 0, 0);
    svx_put(v, a.next, dose);
    SVX_UNROLL for (int d = -1; d <= 1; d += 2)
    {
        if (dose > 1) svx_insert(v, d, 0, 0), svx_insert(v, 0, d, 0), svx_insert(v, 0, 0, d);
    }
}
