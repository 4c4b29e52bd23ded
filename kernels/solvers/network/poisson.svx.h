/* From Poisson's equation to a network's shifts and sources. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_POISSON_SVX_H
#define SVX_KERNELS_SOLVERS_NETWORK_POISSON_SVX_H

#include <sparvox/kernel.h>

#include "kernels/solvers/network/boundary_shared.h"

SVX_KERNEL(find_range, SVX_SELF, SVX_IN(values))
{
    svx_min(v, svx_at(v, a.values, 0, 0, 0));
    svx_max(v, svx_at(v, a.values, 0, 0, 0));
}

/* The `values` of the fixed voxels or of the others, with 0 for the rest. */
SVX_KERNEL(keep_part, SVX_SELF, SVX_IN(values), SVX_IN_AS(uint8_t, marks), SVX_OUT(part),
           SVX_PARAMS(bool fixed))
{
    double value = svx_at(v, a.values, 0, 0, 0);
    bool is_fixed = svx_at(v, a.marks, 0, 0, 0) & SVX_LEFT_OUT;
    svx_put(v, a.part, is_fixed == a.fixed ? value : 0);
}

/* A voxel's `term` plus, for each fixed face and neighbour, the conductance times the fixed value.
 * With f that is its source. With b, and all fixed values 1, it is its shift. */
SVX_KERNEL(add_dirichlet_terms, SVX_STAR, SVX_IN(conductivity, term, values),
           SVX_IN_AS(uint8_t, marks), SVX_OUT(total),
           SVX_PARAMS(svx_boundary boundary; double if_fixed))
{
    double here = svx_at(v, a.conductivity, 0, 0, 0), total = svx_at(v, a.term, 0, 0, 0);
    unsigned marks = svx_at(v, a.marks, 0, 0, 0);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double neighbour_sum =
            svx_face_conductance(a.boundary, dir, here, SVX_BESIDE(v, a.conductivity, dir)) *
            SVX_BESIDE(v, a.values, dir);
        total += SVX_BESIDE(v, a.marks, dir) & SVX_LEFT_OUT ? neighbour_sum : 0;
        total += svx_dirichlet_conductance(a.boundary, dir, here, marks) * a.boundary.value[dir];
    }
    svx_put(v, a.total, marks & SVX_LEFT_OUT ? a.if_fixed : total);
}

/* Compensated summation: adds `term` to `sum`, and the rounding error to `lost`. */
SVX_FN void svx_add_compensated(double *sum, double *lost, double term)
{
    double next = *sum + term, taken = next - *sum;
    *lost += (*sum - (next - taken)) + (term - taken);
    *sum = next;
}

/* The residual, by compensated sums. Each flux is rounded alike on both sides of its face, so the
 * residuals of a region add up to its true imbalance. `f` is in the user's units. */
SVX_KERNEL(find_defects, SVX_STAR, SVX_IN(conductivity, b, f, values), SVX_IN_AS(uint8_t, marks),
           SVX_OUT(defect), SVX_PARAMS(svx_boundary boundary; double rate))
{
    double here = svx_at(v, a.conductivity, 0, 0, 0), own = svx_at(v, a.values, 0, 0, 0);
    double f = svx_at(v, a.f, 0, 0, 0), sum = f / a.rate, lost = fma(-sum, a.rate, f) / a.rate;
    unsigned marks = svx_at(v, a.marks, 0, 0, 0);
    svx_add_compensated(&sum, &lost, -svx_at(v, a.b, 0, 0, 0) * own);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double there = SVX_BESIDE(v, a.conductivity, dir);
        double conductance =
            svx_face_conductance(a.boundary, dir, here, there) *
            svx_has(v, svx_step_along(dir, 0), svx_step_along(dir, 1), svx_step_along(dir, 2));
        svx_add_compensated(&sum, &lost, conductance * (SVX_BESIDE(v, a.values, dir) - own));
        svx_add_compensated(&sum, &lost,
                            svx_dirichlet_conductance(a.boundary, dir, here, marks) *
                                (a.boundary.value[dir] - own));
    }
    svx_put(v, a.defect, marks & SVX_LEFT_OUT ? 0 : sum + lost);
}

#endif
