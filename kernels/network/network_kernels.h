/* The network's operator and smoother. Red voxels are eliminated: each always takes the weighted
 * mean of its neighbours, so the unknowns and every Krylov vector live on the black half alone. */
#ifndef SVX_KERNELS_NETWORK_KERNELS_H
#define SVX_KERNELS_NETWORK_KERNELS_H

#include "kernels/network/sweep.h"

SVX_TOTAL(add_partials, const double *partial;)
{
    return svx_terms(a.partial[i], 0, 0);
}

/* A red voxel's value is the rounded mean, and unless the network is plain also what the rounding
 * left over. Between fast voxels that remnant can carry as much as the whole flux through slow
 * ones. */
SVX_FN double svx_take_mean(svx_star star, size_t i, double *means, float *remnants)
{
    double mean = star.pull / star.diagonal;
    means[i] = mean;
    if (!star.plain) remnants[i] = (float)(svx_inflow(star, mean) / star.diagonal);
    return mean;
}

/* The first half of the operator, on red. */
SVX_SWEEP(follow, double, double *mean; float *remnant;)
{
    svx_take_mean(star, i, a.mean, a.remnant);
    return 0;
}

/* The second half, on black. Returns the voxel's part of direction . outflow. */
SVX_SWEEP(drain, double, const double *direction; double *outflow;)
{
    double own = a.direction[i], outflow = -svx_inflow(star, own);
    a.outflow[i] = outflow;
    return own * outflow;
}

/* Adds the flow from red's remnants, and returns that part anew. */
SVX_SWEEP(drain_remnants, float, const double *direction; double *outflow;)
{
    double outflow = a.outflow[i] - star.pull;
    a.outflow[i] = outflow;
    return a.direction[i] * outflow;
}

/* A voxel's part of the energy: with the links to its neighbours, or only to its held faces. */
SVX_FN double svx_star_energy(svx_star star, double own, bool held_only)
{
    double sum = star.plain ? 0 : (star.leak * own - 2 * star.supply) * own;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double drop = star.value[dir] - own;
        sum += (held_only && !star.is_held[dir] ? 0 : star.conductance[dir]) * drop * drop;
    }
    return sum;
}

/* On red, which has one end of every link. */
SVX_SWEEP(settle, double, const double *supply; double *mean; float *remnant;)
{
    star = svx_supplied(star, a.supply, i);
    return svx_star_energy(star, svx_take_mean(star, i, a.mean, a.remnant), false);
}

/* On black. */
SVX_SWEEP(balance, double, const double *supply, *own; double *residual; float *inverse_diagonal;)
{
    star = svx_supplied(star, a.supply, i);
    double own = a.own[i];
    a.residual[i] = svx_inflow(star, own);
    a.inverse_diagonal[i] = (float)(1 / star.diagonal);
    return svx_star_energy(star, own, true);
}

SVX_SWEEP(balance_remnants, float, double *residual;)
{
    a.residual[i] += star.pull;
    return 0;
}

/* Red has no residual, so a first sweep from zero changes only black... */
SVX_MAP(presmooth, const double *residual; const float *inverse_diagonal; double *correction;)
{
    a.correction[i] = a.residual[i] * a.inverse_diagonal[i];
}

/* ...which leaves a residual only on red. */
SVX_SWEEP(spill, double, double *residual;)
{
    a.residual[i] = star.pull;
    return 0;
}

/* Black takes in what the coarse levels gave red. */
SVX_SWEEP(postsmooth, double, double *correction;)
{
    a.correction[i] += star.pull / star.diagonal;
    return 0;
}

#endif
