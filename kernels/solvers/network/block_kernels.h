/* A network's operator and smoother for vectors on both colours. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_BLOCK_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_BLOCK_KERNELS_H

#include "kernels/solvers/network/sweep.h"

SVX_SWEEP(relax, SVX_WORK, SVX_WORK, void *values;)
{
    SVX_SET(a.values, i, svx_over_diagonal(star, star.rhs + star.neighbour_sum));
}

SVX_SWEEP(apply_operator, SVX_WORK, SVX_WORK, void *outflow;)
{
    SVX_SET(a.outflow, i, -svx_inflow(star, star.own));
}

/* Per row of a tabulated colour: the sum of its conductances to closed walls. */
SVX_MAP(walls_to_shift, svx_colour colour; double *shift;)
{
    svx_slots slots = svx_slots_of(a.colour.gather, i);
    double shift = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double wall =
            svx_conductance(a.colour.conductances, a.colour.material[i], SVX_TO_CLOSED, dir);
        shift += svx_slot(slots, dir) == SVX_SLOT_CLOSED ? wall : 0;
    }
    a.shift[i] = shift;
}

SVX_REAL_MAP(clear_listed, const uint32_t *rows; void *vector;)
{
    SVX_SET(a.vector, a.rows[i], 0);
}

#endif
