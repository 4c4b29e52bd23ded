/* The passes of a time step around its solves. Rates are in the network's units. A solid's
 * concentration is NaN throughout, and its porosity is 0. */
#ifndef SVX_KERNELS_PHYSICS_TRANSIENT_TRANSIENT_SVX_H
#define SVX_KERNELS_PHYSICS_TRANSIENT_TRANSIENT_SVX_H

#include <math.h>

#include <sparvox/kernel.h>

#include "kernels/solvers/network/boundary_shared.h"

/* Half a voxel and the reaction on a solid's surface lie in series. `speed_of_one` is the surface
 * rate that makes a conductance of 1. Gives the conductance through the high face across `axis`,
 * plus `of_low` times that through the low one. */
SVX_KERNEL(find_sinks, SVX_STAR, SVX_IN(diffusivity, surface_rate, low_weight, high_weight),
           SVX_OUT(sinks), SVX_PARAMS(int axis; double along, speed_of_one, of_low))
{
    double rate[2] = {0, 0}, half_voxel = 0.5 / (a.along * svx_at(v, a.diffusivity, 0, 0, 0));
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double beside = SVX_BESIDE(v, a.surface_rate, dir);
        rate[dir % 2] += dir / 2 == a.axis ? beside : 0;
    }
    double low = a.speed_of_one / (rate[0] * svx_at(v, a.low_weight, 0, 0, 0));
    double high = a.speed_of_one / (rate[1] * svx_at(v, a.high_weight, 0, 0, 0));
    svx_put(v, a.sinks, a.of_low / (low + half_voxel) + 1 / (high + half_voxel));
}

SVX_KERNEL(add_sinks, SVX_SELF, SVX_IN(earlier, sinks), SVX_OUT(sum))
{
    double sum = svx_at(v, a.earlier, 0, 0, 0) + svx_at(v, a.sinks, 0, 0, 0);
    svx_put(v, a.sum, sum);
    svx_sum(v, sum);
}

SVX_KERNEL(add_flux_to_sinks, SVX_SELF, SVX_IN(flux, sinks, concentration), SVX_OUT(sum),
           SVX_PARAMS(double unit))
{
    double to_sinks = svx_at(v, a.sinks, 0, 0, 0) * svx_at(v, a.concentration, 0, 0, 0);
    svx_put(v, a.sum, svx_at(v, a.flux, 0, 0, 0) + to_sinks / 2 * a.unit);
}

SVX_KERNEL(sum_porosity, SVX_SELF, SVX_IN(porosity))
{
    svx_sum(v, svx_at(v, a.porosity, 0, 0, 0));
}

SVX_KERNEL(find_shift, SVX_SELF, SVX_IN(diffusivity, porosity, reaction), SVX_IN_AS(uint8_t, marks),
           SVX_OUT(shift), SVX_PARAMS(svx_boundary boundary; double everywhere))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0);
    double shift = a.everywhere * svx_at(v, a.porosity, 0, 0, 0) + svx_at(v, a.reaction, 0, 0, 0);
    unsigned marks = svx_at(v, a.marks, 0, 0, 0);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        shift += svx_dirichlet_conductance(a.boundary, dir, here, marks);
    }
    svx_put(v, a.shift, shift);
}

/* A stage is a backward Euler step. Its start and its guess are both `before` plus a multiple of
 * `first` - `before`. */
SVX_KERNEL(set_stage_source, SVX_SELF, SVX_IN(diffusivity, porosity, before, first),
           SVX_IN_AS(uint8_t, marks), SVX_OUT(source, guess),
           SVX_PARAMS(svx_boundary boundary; double mass_term, to_start, to_guess))
{
    double here = svx_at(v, a.diffusivity, 0, 0, 0), before = svx_at(v, a.before, 0, 0, 0);
    double change = svx_at(v, a.first, 0, 0, 0) - before;
    double source = a.mass_term * svx_at(v, a.porosity, 0, 0, 0) * (before + a.to_start * change);
    unsigned marks = svx_at(v, a.marks, 0, 0, 0);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        source += svx_dirichlet_conductance(a.boundary, dir, here, marks) * a.boundary.value[dir];
    }
    svx_put(v, a.source, marks & SVX_LEFT_OUT ? 0 : source);
    svx_put(v, a.guess, marks & SVX_LEFT_OUT ? (double)NAN : before + a.to_guess * change);
}

/* How far the second stage ended from its guess. */
SVX_KERNEL(find_predictor_error, SVX_SELF, SVX_IN(before, first, second), SVX_IN_AS(uint8_t, marks),
           SVX_PARAMS(double to_guess))
{
    double before = svx_at(v, a.before, 0, 0, 0), first = svx_at(v, a.first, 0, 0, 0);
    double miss = svx_at(v, a.second, 0, 0, 0) - (before + a.to_guess * (first - before));
    svx_max(v, svx_at(v, a.marks, 0, 0, 0) & SVX_LEFT_OUT ? 0 : fabs(miss));
}

/* Adds `by`, and clamps the result between `low` and `high`. Gives the range of what it wrote. */
SVX_KERNEL(offset_concentration, SVX_SELF, SVX_IN(from), SVX_IN_AS(uint8_t, marks), SVX_OUT(to),
           SVX_PARAMS(double by, low, high))
{
    bool is_solid = svx_at(v, a.marks, 0, 0, 0) & SVX_LEFT_OUT;
    double value = svx_at(v, a.from, 0, 0, 0) + a.by;
    value = value < a.low ? a.low : value > a.high ? a.high : value;
    svx_put(v, a.to, is_solid ? (double)NAN : value);
    svx_min(v, is_solid ? (double)INFINITY : value);
    svx_max(v, is_solid ? -(double)INFINITY : value);
}

enum { SVX_AMOUNT, SVX_REACTION, SVX_THROUGH_LOW_FACE, SVX_THROUGH_HIGH_FACE };

/* A kernel has only enough sums for the two faces of one axis. Inflow is positive. */
SVX_KERNEL(sum_balance, SVX_SELF, SVX_IN(diffusivity, porosity, reaction, concentration),
           SVX_IN_AS(uint8_t, marks), SVX_PARAMS(svx_boundary boundary; int axis))
{
    unsigned marks = svx_at(v, a.marks, 0, 0, 0);
    double here = svx_at(v, a.diffusivity, 0, 0, 0), own = svx_at(v, a.concentration, 0, 0, 0);
    own = marks & SVX_LEFT_OUT ? 0 : own;
    svx_sum_in(v, SVX_AMOUNT, svx_at(v, a.porosity, 0, 0, 0) * own);
    svx_sum_in(v, SVX_REACTION, svx_at(v, a.reaction, 0, 0, 0) * own);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        double flow =
            svx_dirichlet_conductance(a.boundary, dir, here, marks) * (a.boundary.value[dir] - own);
        svx_sum_in(v, SVX_THROUGH_LOW_FACE + dir % 2, dir / 2 == a.axis ? flow : 0);
    }
}

#endif
