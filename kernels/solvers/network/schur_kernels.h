/* The half-sweeps behind src/solvers/network/schur.h. CG's vectors live on the black voxels, where
 * residuals and products are stored divided by the diagonal. Those vectors have the `type`, but the
 * solution and the red values of S p are always doubles. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_SCHUR_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_SCHUR_KERNELS_H

#include "kernels/solvers/network/sweep.h"

SVX_TOTAL(add_partials, const svx_sums *partial;)
{
    return svx_terms(a.partial[i].of[0], a.partial[i].of[1], 0);
}

/* Floats are only used where rounding is harmless. */
SVX_FN bool svx_compensates(svx_form form, svx_type type)
{
    return !svx_is_uniform(form) && type == SVX_F64;
}

/* x_r = A_rr^-1 (b_r - A_rb x_b), which is the weighted mean of the neighbours. Its rounding error
 * may be kept as a compensation: between voxels that conduct well, that error can carry as much
 * flux as passes through all those that conduct poorly. */
SVX_FN double svx_eliminate(svx_type type, svx_star star, size_t i, double *means,
                            float *compensations)
{
    double mean = svx_over_diagonal(star, star.neighbour_sum);
    means[i] = mean;
    if (svx_compensates(star.form, type))
        compensations[i] = (float)(svx_over_diagonal(star, svx_inflow(star, mean)));
    return mean;
}

/* The first half of S p, on red. */
SVX_SWEEP(eliminate_red, SVX_WORK, SVX_WORK, double *mean; float *compensation;)
{
    svx_eliminate(a.type, star, i, a.mean, a.compensation);
}

/* The second half, on black, where `own` is p and `rhs` is r. Sums p . S p and p . r. */
SVX_SWEEP_TOTAL(apply_schur, SVX_F64, SVX_WORK, 2, void *product;)
{
    double outflow = -svx_inflow(star, star.own);
    SVX_SET(a.product, i, svx_over_diagonal(star, outflow));
    return svx_terms(star.own * outflow, star.own * star.diagonal * star.rhs, 0);
}

/* On black: adds the compensation's part to the S p in `rhs`, and sums p . S p again. */
SVX_SWEEP_TOTAL(apply_compensation, SVX_F32, SVX_WORK, 1, void *product;)
{
    double product = star.rhs - svx_over_diagonal(star, star.neighbour_sum);
    SVX_SET(a.product, i, product);
    return svx_terms(star.own * star.diagonal * product, 0, 0);
}

SVX_FN double svx_shift_energy(svx_star star, double own)
{
    return star.form == SVX_UNIFORM ? 0 : (star.shift * own - 2 * star.source) * own;
}

/* On red: finds x_r. Every face has one red side, so this sums the faces' part of E too. */
SVX_SWEEP_TOTAL(energy_red, SVX_F64, SVX_F64, 1, double *mean; float *compensation;)
{
    star = svx_with_source(star);
    double own = svx_eliminate(a.type, star, i, a.mean, a.compensation),
           energy = svx_shift_energy(star, own);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double drop = star.value[dir] - own;
        energy += star.conductance[dir] * drop * drop;
    }
    return svx_terms(energy, 0, 0);
}

/* On black: finds the residual, and sums the terms of E for shifts, sources and Dirichlet faces. */
SVX_SWEEP_TOTAL(residual_black, SVX_F64, SVX_F64, 1, void *residual;)
{
    star = svx_with_source(star);
    double own = star.own, energy = svx_shift_energy(star, own);
    SVX_SET(a.residual, i, svx_over_diagonal(star, svx_inflow(star, own)));
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double drop = a.dirichlet[dir] - own;
        energy += (star.is_dirichlet[dir] ? star.conductance[dir] : 0) * drop * drop;
    }
    return svx_terms(energy, 0, 0);
}

SVX_SWEEP(residual_compensation, SVX_F32, SVX_WORK, void *residual;)
{
    SVX_SET(a.residual, i, star.rhs + svx_over_diagonal(star, star.neighbour_sum));
}

/* On red: -A_rb z0, the residual after pre-smoothing. The stored residual is z0 already. */
SVX_SWEEP(presmooth_residual, SVX_WORK, SVX_WORK, void *residual;)
{
    SVX_SET(a.residual, i, star.neighbour_sum);
}

/* On black: z = z0 - A_bb^-1 A_br e_r, where `rhs` is z0. Sums z . S p, where `own` is S p. */
SVX_SWEEP_TOTAL(postsmooth, SVX_WORK, SVX_WORK, 1, void *correction;)
{
    double correction = star.rhs + svx_over_diagonal(star, star.neighbour_sum);
    SVX_SET(a.correction, i, correction);
    return svx_terms(correction * star.diagonal * star.own, 0, 0);
}

#endif
