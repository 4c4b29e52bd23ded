/* A network's operator and smoother for vectors on both colours. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_LINEAR_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_LINEAR_KERNELS_H

#include "kernels/solvers/network/sweep.h"

SVX_SWEEP(relax, double, const double *rhs; double *values;)
{
    a.values[i] = (a.rhs[i] + star.pull) / star.diagonal;
}

SVX_SWEEP(find_outflow, double, const double *own; double *outflow;)
{
    a.outflow[i] = -svx_inflow(star, a.own[i]);
}

/* Per row of a tabulated side: its conductance to the walls. */
SVX_MAP(add_up_walls, svx_side side; double *leak;)
{
    svx_slots slots = svx_slots_of(a.side.gather, i);
    double leak = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double wall = svx_conductance(a.side.conductances, a.side.material[i], SVX_TO_CLOSED, dir);
        leak += svx_slot(slots, dir) == SVX_SLOT_CLOSED ? wall : 0;
    }
    a.leak[i] = leak;
}

#endif
