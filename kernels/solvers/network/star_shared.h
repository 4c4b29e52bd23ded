/* A voxel's row of a network as a sweep sees it, with the values of its six neighbours. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_STAR_SHARED_H
#define SVX_KERNELS_SOLVERS_NETWORK_STAR_SHARED_H

#include "kernels/backend/value_shared.h"
#include "kernels/solvers/network/network_shared.h"

SVX_FN svx_form svx_sweep_form(svx_colour colour)
{
    return colour.form == SVX_UNIFORM && (colour.gain || colour.even_shift > 0) ? SVX_ADJUSTED
                                                                                : colour.form;
}

/* The value to stage for a slot that holds no voxel. In a uniform network it includes the
 * conductance, so that a voxel's neighbour_sum is just the sum of its slots. */
SVX_FN double svx_wall_value(bool uniform, uint32_t slot, const double dirichlet[SVX_DIRECTIONS])
{
    double value = 0;
    SVX_UNROLL for (uint32_t dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        if (slot == SVX_SLOT_DIRICHLET + dir) value = dirichlet[dir];
    }
    return uniform ? SVX_UNIFORM_DIRICHLET * value : value;
}

SVX_FN uint8_t svx_wall_column(uint32_t slot)
{
    return slot == SVX_SLOT_CLOSED ? SVX_TO_CLOSED : SVX_TO_DIRICHLET;
}

SVX_FN uint8_t svx_column_of(svx_colour colour, size_t source)
{
    return colour.their_material[source] + SVX_TO_MATERIAL;
}

/* Compares both 16-bit slots of a pair at once: each half becomes 1 if it is at least `least`.
 * Slots are below 2^15. */
SVX_FN uint32_t svx_slots_reach(uint32_t pair, uint32_t least)
{
    return (pair + (0x8000 - least) * 0x10001) >> 15 & 0x10001;
}

SVX_FN int svx_uniform_diagonal(svx_slots slots)
{
    uint32_t open = 0, linked = 0;
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        open += svx_slots_reach(slots.pair[axis], SVX_SLOT_DIRICHLET);
        linked += svx_slots_reach(slots.pair[axis], SVX_SLOT_WINDOW);
    }
    uint32_t halves = linked + SVX_UNIFORM_DIRICHLET * (open - linked);
    return (int)((halves + (halves >> 16)) & 0xffff);
}

/* What a sweep loads of a voxel's row, which a GPU does while it stages the neighbours. */
typedef struct svx_row {
    size_t number;
    svx_slots slots;
    uint32_t material;
    double shift;
    int gain[SVX_DIRECTIONS]; /* only if adjusted, once they are loaded */
} svx_row;

SVX_FN svx_row svx_row_of(svx_colour colour, svx_form form, size_t number, svx_slots slots)
{
    svx_row row = {number,
                   slots,
                   form == SVX_TABULATED ? colour.material[number] : 0U,
                   !svx_is_uniform(form) && colour.shift ? colour.shift[number] : 0,
                   {0}};
    return row;
}

SVX_FN svx_row svx_load_gains(svx_colour colour, svx_form form, svx_row row)
{
    if (form != SVX_ADJUSTED || !colour.gain) return row;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        row.gain[dir] = svx_gain_of(colour, row.number, dir);
    }
    return row;
}

/* A voxel's row of A, with its neighbours' values. The compiler drops unused members. */
typedef struct svx_star {
    svx_form form;
    double diagonal;      /* the shift plus all conductances */
    double neighbour_sum; /* of conductance times value, plus the source */
    double shift, source;
    double own, rhs; /* the voxel's entries of the sweep's vectors of those names, or 0 */
    double value[SVX_DIRECTIONS], conductance[SVX_DIRECTIONS];
    bool is_dirichlet[SVX_DIRECTIONS];
} svx_star;

/* A chunk's slots, as a sweep has staged them. */
typedef struct svx_staged {
    svx_type type;
    const void *values;
    const uint8_t *columns; /* if tabulated */
} svx_staged;

SVX_FN double svx_staged_value(svx_staged staged, svx_slots slots, int dir)
{
    return svx_value_load(staged.type, staged.values, svx_slot(slots, dir));
}

SVX_FN double svx_uniform_sum(svx_slots slots, svx_staged staged)
{
    return (svx_staged_value(staged, slots, 0) + svx_staged_value(staged, slots, 1)) +
           (svx_staged_value(staged, slots, 2) + svx_staged_value(staged, slots, 3)) +
           (svx_staged_value(staged, slots, 4) + svx_staged_value(staged, slots, 5));
}

/* Gains are too small a contrast to need compensated sums, so the star still counts as uniform. */
SVX_FN svx_star svx_with_gains(svx_star star, svx_row row)
{
    int all = 0;
    double sum = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        int gain = row.gain[dir];
        all += gain;
        sum += gain * star.value[dir];
        star.conductance[dir] += gain * SVX_GAIN_UNIT;
    }
    star.diagonal += all * SVX_GAIN_UNIT;
    star.neighbour_sum += sum * SVX_GAIN_UNIT;
    return star;
}

SVX_FN svx_star svx_uniform_star(svx_colour colour, svx_form form, svx_row row, svx_staged staged,
                                 double neighbour_sum)
{
    svx_star star;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        uint32_t slot = svx_slot(row.slots, dir);
        int conductance = svx_is_dirichlet(slot) ? SVX_UNIFORM_DIRICHLET : slot != SVX_SLOT_CLOSED;
        star.is_dirichlet[dir] = svx_is_dirichlet(slot);
        star.value[dir] = svx_staged_value(staged, row.slots, dir) *
                          (svx_is_dirichlet(slot) ? 1.0 / SVX_UNIFORM_DIRICHLET : 1);
        star.conductance[dir] = conductance;
    }
    star.form = form;
    star.diagonal = svx_uniform_diagonal(row.slots);
    star.neighbour_sum = neighbour_sum;
    star.shift = colour.even_shift;
    star.source = star.own = star.rhs = 0;
    if (form == SVX_UNIFORM) return star;
    star.diagonal += star.shift;
    return colour.gain ? svx_with_gains(star, row) : star;
}

SVX_FN svx_star svx_weighted_star(svx_colour colour, svx_form form, svx_row row, svx_staged staged)
{
    svx_star star;
    star.form = form;
    star.diagonal = star.shift = row.shift;
    star.neighbour_sum = star.source = star.own = star.rhs = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        uint32_t slot = svx_slot(row.slots, dir);
        star.is_dirichlet[dir] = svx_is_dirichlet(slot);
        star.value[dir] = svx_staged_value(staged, row.slots, dir);
        star.conductance[dir] =
            form == SVX_STORED
                ? colour.stored[(size_t)dir * colour.gather.rows + row.number]
                : svx_conductance(colour.conductances, row.material, staged.columns[slot], dir);
        if (form == SVX_TABULATED && colour.gain)
            star.conductance[dir] *= 1 + svx_gain_of(colour, row.number, dir) * SVX_GAIN_UNIT;
        star.diagonal += star.conductance[dir];
        star.neighbour_sum += star.conductance[dir] * star.value[dir];
    }
    return star;
}

/* Takes the `rhs` as the voxel's source. Only a network with a shift has any. */
SVX_FN svx_star svx_with_source(svx_star star)
{
    if (star.form == SVX_UNIFORM) return star;
    star.source = star.rhs;
    star.neighbour_sum += star.source;
    return star;
}

/* A GPU's own division branches for zeros and tiny numbers, so a thread's rows would take turns.
 * A diagonal is far from both ends of the range, so Newton's method needs no such care. */
SVX_FN double svx_over_diagonal(svx_star star, double value)
{
#ifdef __CUDA_ARCH__
    double inverse;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(star.diagonal));
    double miss = fma(-star.diagonal, inverse, 1.0);
    inverse = fma(fma(miss, miss, miss), inverse, inverse);
    double quotient = value * inverse;
    return fma(fma(-star.diagonal, quotient, value), inverse, quotient);
#else
    return value / star.diagonal;
#endif
}

/* The row's residual, if the voxel's value is `own`. Taking differences first keeps the flux
 * through weak faces from being lost in the rounding of strong ones. */
SVX_FN double svx_inflow(svx_star star, double own)
{
    if (svx_is_uniform(star.form)) return star.neighbour_sum - star.diagonal * own;
    double sum = star.source - star.shift * own;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        sum += star.conductance[dir] * (star.value[dir] - own);
    }
    return sum;
}

#endif
