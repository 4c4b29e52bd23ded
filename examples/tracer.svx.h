#include <sparvox/kernel.h>

/* The maximum is the fastest rate at which a voxel empties. The sum is the flow into the rock. */
SVX_KERNEL(gauge, SVX_SELF, SVX_IN(u[3][2]))
{
    double through = 0;
    SVX_UNROLL for (int face = 0; face < 6; face++)
    {
        through += fabs(svx_at(v, a.u[face / 2][face % 2], 0, 0, 0));
    }
    svx_max(v, through / 2);
    svx_sum(v, svx_is_past_face(v, -1, 0, 0) ? svx_at(v, a.u[SVX_Z][0], 0, 0, 0) : 0);
}

/* Each face carries the value from its upwind side. Nothing crosses a wall, so the fallback only
 * counts at the ends: 1 before the inlet, and the voxel's own value past the outlet. */
SVX_KERNEL(carry, SVX_STAR, SVX_IN(c, u[3][2]), SVX_OUT(next), SVX_PARAMS(double dt))
{
    double here = svx_at(v, a.c, 0, 0, 0), loss = 0;
    SVX_UNROLL for (int face = 0; face < 6; face++)
    {
        int axis = face / 2, d = face % 2 ? 1 : -1;
        double outward = d * svx_at(v, a.u[axis][face % 2], 0, 0, 0);
        double there = svx_at_or(v, a.c, d * (axis == SVX_Z), d * (axis == SVX_Y),
                                 d * (axis == SVX_X), face == 0 ? 1 : here);
        loss += outward * (outward > 0 ? here : there);
    }
    svx_put(v, a.next, here - a.dt * loss);
}

/* The sum is the tracer's flow out of the rock. */
SVX_KERNEL(sample, SVX_SELF, SVX_IN(c, u[3][2]))
{
    double c = svx_at(v, a.c, 0, 0, 0);
    svx_sum(v, svx_is_past_face(v, 1, 0, 0) ? c * svx_at(v, a.u[SVX_Z][1], 0, 0, 0) : 0);
    svx_min(v, c);
    svx_max(v, c);
}
