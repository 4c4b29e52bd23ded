/* The half-sweeps behind src/solvers/network/schur.h. CG's vectors live on the black voxels, where
 * residuals and products are stored divided by the diagonal. Those vectors have the `type`, but the
 * solution and the red values of S p are always doubles.
 *
 * Each body loads all that it needs before it divides, as a GPU moves no load across a division. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_SCHUR_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_SCHUR_KERNELS_H

#include "kernels/solvers/network/sweep.h"

SVX_TOTAL(add_partials, const svx_sums *partial;)
{
    return svx_terms(a.partial[i].of[0], a.partial[i].of[1], 0);
}

/* Floats are only used where rounding is harmless. */
SVX_FN bool svx_compensates(bool uniform, svx_type type)
{
    return !uniform && type == SVX_F64;
}

/* x_r = A_rr^-1 (b_r - A_rb x_b), which is the weighted mean of the neighbours. Its rounding error
 * may be kept as a compensation: between voxels that conduct well, that error can carry as much
 * flux as passes through all those that conduct poorly. */
SVX_FN double svx_eliminate(svx_type type, svx_star star, size_t i, double *means,
                            float *compensations)
{
    double mean = star.neighbour_sum / star.diagonal;
    means[i] = mean;
    if (svx_compensates(star.uniform, type))
        compensations[i] = (float)(svx_inflow(star, mean) / star.diagonal);
    return mean;
}

/* The first half of S p, on red. */
SVX_SWEEP(eliminate_red, a.type, double *mean; float *compensation;)
{
    svx_eliminate(a.type, star, i, a.mean, a.compensation);
}

/* The second half, on black. Sums p . S p and p . r. */
SVX_SWEEP_TOTAL(apply_schur, SVX_F64, 2, const void *direction, *residual; void *product;)
{
    double own = SVX_GET(a.direction, i), residual = SVX_GET(a.residual, i),
           outflow = -svx_inflow(star, own);
    SVX_SET(a.product, i, outflow / star.diagonal);
    return svx_terms(own * outflow, own * star.diagonal * residual, 0);
}

/* On black: adds the compensation's part to S p, and sums p . S p again. */
SVX_SWEEP_TOTAL(apply_compensation, SVX_F32, 1, const void *direction; void *product;)
{
    double own = SVX_GET(a.direction, i), product = SVX_GET(a.product, i);
    product -= star.neighbour_sum / star.diagonal;
    SVX_SET(a.product, i, product);
    return svx_terms(own * star.diagonal * product, 0, 0);
}

SVX_FN double svx_shift_energy(svx_star star, double own)
{
    return star.uniform ? 0 : (star.shift * own - 2 * star.source) * own;
}

/* On red: finds x_r. Every face has one red side, so this sums the faces' part of E too. */
SVX_SWEEP_TOTAL(energy_red, SVX_F64, 1, const double *source; double *mean; float *compensation;)
{
    star = svx_with_source(star, a.source, i);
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
SVX_SWEEP_TOTAL(residual_black, SVX_F64, 1, const double *source, *own; void *residual;)
{
    star = svx_with_source(star, a.source, i);
    double own = a.own[i], energy = svx_shift_energy(star, own);
    SVX_SET(a.residual, i, svx_inflow(star, own) / star.diagonal);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double drop = a.dirichlet[dir] - own;
        energy += (star.is_dirichlet[dir] ? star.conductance[dir] : 0) * drop * drop;
    }
    return svx_terms(energy, 0, 0);
}

SVX_SWEEP(residual_compensation, SVX_F32, void *residual;)
{
    double residual = SVX_GET(a.residual, i);
    SVX_SET(a.residual, i, residual + star.neighbour_sum / star.diagonal);
}

/* On red: -A_rb z0, the residual after pre-smoothing. The stored residual is z0 already. */
SVX_SWEEP(presmooth_residual, a.type, void *residual;)
{
    SVX_SET(a.residual, i, star.neighbour_sum);
}

/* On black: z = z0 - A_bb^-1 A_br e_r. It replaces S p in `work`, and z . S p is summed. */
SVX_SWEEP_TOTAL(postsmooth, a.type, 1, const void *residual; void *work;)
{
    double product = SVX_GET(a.work, i), correction = SVX_GET(a.residual, i);
    correction += star.neighbour_sum / star.diagonal;
    SVX_SET(a.work, i, correction);
    return svx_terms(correction * star.diagonal * product, 0, 0);
}

#endif
