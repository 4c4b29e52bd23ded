#include <sparvox/kernel.h>

/* Nothing flows into the rock, where the fields read as 0. */
SVX_FN double laplacian(svx_voxel *v, SVX_INPUT(double) u)
{
    double open = 0, around = 0;
    SVX_UNROLL for (int d = -1; d <= 1; d += 2)
    {
        open += svx_has(v, d, 0, 0) + svx_has(v, 0, d, 0) + svx_has(v, 0, 0, d);
        around += svx_at(v, u, d, 0, 0) + svx_at(v, u, 0, d, 0) + svx_at(v, u, 0, 0, d);
    }
    return around - open * svx_at(v, u, 0, 0, 0);
}

/* An even mixture, with a little noise. */
SVX_KERNEL(mix, SVX_SELF, SVX_OUT(c))
{
    svx_put(v, a.c, 0.2 * (svx_random(v, 1, 0) - 0.5));
}

/* The chemical potential. The sums are the free energy and the mass. */
SVX_KERNEL(find_potential, SVX_STAR, SVX_IN(c), SVX_OUT(mu), SVX_PARAMS(double kappa))
{
    double c = svx_at(v, a.c, 0, 0, 0), tension = -a.kappa * laplacian(v, a.c);
    svx_put(v, a.mu, (c * c - 1) * c + tension);
    svx_sum_in(v, 0, (c * c - 1) * (c * c - 1) / 4 + c * tension / 2);
    svx_sum_in(v, 1, c);
}

/* out = weight base + rate laplacian(u) */
SVX_KERNEL(combine, SVX_STAR, SVX_IN(base, u), SVX_OUT(out), SVX_PARAMS(double weight, rate))
{
    svx_put(v, a.out, a.weight * svx_at(v, a.base, 0, 0, 0) + a.rate * laplacian(v, a.u));
}

SVX_KERNEL(advance, SVX_SELF, SVX_INOUT(c), SVX_IN(change))
{
    svx_put(v, a.c, svx_at(v, a.c, 0, 0, 0) + svx_at(v, a.change, 0, 0, 0));
}
