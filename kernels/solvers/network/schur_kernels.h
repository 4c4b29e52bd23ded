/* The network's operator and smoother. Red voxels are eliminated: each always takes the weighted
 * mean of its neighbours, so the unknowns and every Krylov vector live on the black half alone.
 * Residuals and products there are stored divided by the diagonal.
 *
 * A body makes all its loads before it divides: a GPU moves none across a division. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_SCHUR_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_SCHUR_KERNELS_H

#include "kernels/solvers/network/sweep.h"

SVX_TOTAL(add_partials, const svx_sums *partial;)
{
    return svx_terms(a.partial[i].of[0], a.partial[i].of[1], 0);
}

/* A red voxel's value is the rounded mean, and unless the network is plain also what the rounding
 * left over. Between fast voxels that remnant can carry as much as the whole flux through slow
 * ones. */
SVX_FN double svx_eliminate(svx_star star, size_t i, double *means, float *compensations)
{
    double mean = star.neighbour_sum / star.diagonal;
    means[i] = mean;
    if (!star.uniform) compensations[i] = (float)(svx_inflow(star, mean) / star.diagonal);
    return mean;
}

/* The first half of the operator, on red. */
SVX_SWEEP(eliminate_red, double, double *mean; float *compensation;)
{
    svx_eliminate(star, i, a.mean, a.compensation);
}

/* The second half, on black. Sums the energy's curvature and slope along the direction. */
SVX_SWEEP_TOTAL(apply_schur, double, 2, const double *direction, *residual; double *product;)
{
    double own = a.direction[i], residual = a.residual[i], outflow = -svx_inflow(star, own);
    a.product[i] = outflow / star.diagonal;
    return svx_terms(own * outflow, own * star.diagonal * residual, 0);
}

/* Adds the flow from red's remnants, and sums the curvature anew. */
SVX_SWEEP_TOTAL(apply_compensation, float, 1, const double *direction; double *product;)
{
    double own = a.direction[i], product = a.product[i];
    product -= star.neighbour_sum / star.diagonal;
    a.product[i] = product;
    return svx_terms(own * star.diagonal * product, 0, 0);
}

SVX_FN double svx_shift_energy(svx_star star, double own)
{
    return star.uniform ? 0 : (star.shift * own - 2 * star.source) * own;
}

/* On red, which has one end of every link. Sums its part of the energy. */
SVX_SWEEP_TOTAL(energy_red, double, 1, const double *source; double *mean; float *compensation;)
{
    star = svx_with_source(star, a.source, i);
    double own = svx_eliminate(star, i, a.mean, a.compensation),
           energy = svx_shift_energy(star, own);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double drop = star.value[dir] - own;
        energy += star.conductance[dir] * drop * drop;
    }
    return svx_terms(energy, 0, 0);
}

/* On black, whose part is in its leaks and held faces. */
SVX_SWEEP_TOTAL(residual_black, double, 1, const double *source, *own; double *residual;)
{
    star = svx_with_source(star, a.source, i);
    double own = a.own[i], energy = svx_shift_energy(star, own);
    a.residual[i] = svx_inflow(star, own) / star.diagonal;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double drop = a.dirichlet[dir] - own;
        energy += (star.is_dirichlet[dir] ? star.conductance[dir] : 0) * drop * drop;
    }
    return svx_terms(energy, 0, 0);
}

SVX_SWEEP(residual_compensation, float, double *residual;)
{
    a.residual[i] += star.neighbour_sum / star.diagonal;
}

/* A first sweep from zero gives black its scaled residual, and leaves a residual only on red. */
SVX_SWEEP(presmooth_residual, double, double *residual;)
{
    a.residual[i] = star.neighbour_sum;
}

/* Black takes in what the coarse levels gave red. The correction takes the place of the last
 * direction's product, and their overlap is summed. */
SVX_SWEEP_TOTAL(postsmooth, double, 1, const double *residual; double *work;)
{
    double product = a.work[i], correction = a.residual[i];
    correction += star.neighbour_sum / star.diagonal;
    a.work[i] = correction;
    return svx_terms(correction * star.diagonal * product, 0, 0);
}

#endif
