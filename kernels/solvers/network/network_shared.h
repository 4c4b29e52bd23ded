/* What a kernel sees of a network, in which every face joins a red voxel to a black one. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_NETWORK_SHARED_H
#define SVX_KERNELS_SOLVERS_NETWORK_NETWORK_SHARED_H

#include "kernels/grid/gather_table/gather_table_shared.h"
#include "kernels/solvers/network/boundary_shared.h"

enum { SVX_RED, SVX_BLACK, SVX_COLOURS };
/* In the gather table, this plus d stands for the Dirichlet face d of the box. */
enum { SVX_SLOT_DIRICHLET = SVX_SLOT_CLOSED + 1 };

/* Where the conductances come from, the cheapest first. */
typedef enum svx_form {
    SVX_UNIFORM,   /* 1 between voxels, and SVX_UNIFORM_DIRICHLET to a Dirichlet face */
    SVX_TABULATED, /* by the face's axis, and the materials on its two sides */
    SVX_STORED,    /* six for each voxel */
    SVX_GAINED     /* uniform but for its gains; only for sweeps */
} svx_form;
#define SVX_UNIFORM_DIRICHLET 2

/* A row for each material and axis. The columns are a closed wall, a Dirichlet face, and then the
 * neighbour's materials. */
typedef struct svx_conductances {
    const double *table;
    uint32_t columns;
} svx_conductances;
enum { SVX_TO_CLOSED, SVX_TO_DIRICHLET, SVX_TO_MATERIAL };

/* The voxels of one colour. */
typedef struct svx_colour {
    svx_gather_table gather;
    svx_form form;
    svx_conductances conductances;            /* if tabulated */
    const uint8_t *material, *their_material; /* likewise */
    const double *stored;                     /* if stored: all rows' for each direction in turn */
    const double *shift; /* each row's diagonal shift, or NULL; never if uniform */
    /* The gain of each row's link in each direction, or NULL; never if stored. Those of the
     * directions lie `gain_stride` apart. Links to walls and Dirichlet faces have none. */
    const uint8_t *gain;
    size_t gain_stride;
} svx_colour;

SVX_FN int svx_gain_of(svx_colour colour, size_t row, int dir)
{
    return colour.gain[(size_t)dir * colour.gain_stride + row];
}

SVX_FN double svx_conductance(svx_conductances conductances, uint32_t material, uint32_t column,
                              int dir)
{
    const double *row =
        conductances.table + (3 * material + (uint32_t)dir / 2) * conductances.columns;
    return row[column];
}

SVX_FN bool svx_is_dirichlet(uint32_t slot)
{
    return slot - SVX_SLOT_DIRICHLET < SVX_DIRECTIONS;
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

SVX_FN double svx_uniform_sum(svx_slots slots, const double *values)
{
    return (values[svx_slot(slots, 0)] + values[svx_slot(slots, 1)]) +
           (values[svx_slot(slots, 2)] + values[svx_slot(slots, 3)]) +
           (values[svx_slot(slots, 4)] + values[svx_slot(slots, 5)]);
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

/* A voxel's row of A, with its neighbours' values. The compiler drops unused members. */
typedef struct svx_star {
    bool uniform;
    double diagonal;      /* the shift plus all conductances */
    double neighbour_sum; /* of conductance times value, plus the source */
    double shift, source;
    double value[SVX_DIRECTIONS], conductance[SVX_DIRECTIONS];
    bool is_dirichlet[SVX_DIRECTIONS];
} svx_star;

SVX_FN svx_star svx_uniform_star(svx_slots slots, const double *values, double neighbour_sum)
{
    svx_star star;

    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        uint32_t slot = svx_slot(slots, dir);
        int conductance = svx_is_dirichlet(slot) ? SVX_UNIFORM_DIRICHLET : slot != SVX_SLOT_CLOSED;
        star.is_dirichlet[dir] = svx_is_dirichlet(slot);
        star.value[dir] = values[slot] * (svx_is_dirichlet(slot) ? 1.0 / SVX_UNIFORM_DIRICHLET : 1);
        star.conductance[dir] = conductance;
    }
    star.uniform = true;
    star.diagonal = svx_uniform_diagonal(slots);
    star.neighbour_sum = neighbour_sum;
    star.shift = star.source = 0;
    return star;
}

/* Gains are too small a contrast to need compensated sums, so the star still counts as uniform. */
SVX_FN svx_star svx_with_gains(svx_star star, svx_colour colour, size_t row)
{
    int all = 0;
    double sum = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        int gain = svx_gain_of(colour, row, dir);
        all += gain;
        sum += gain * star.value[dir];
        star.conductance[dir] += gain * SVX_GAIN_UNIT;
    }
    star.diagonal += all * SVX_GAIN_UNIT;
    star.neighbour_sum += sum * SVX_GAIN_UNIT;
    return star;
}

/* `values` and `columns` are a chunk's staged slots. */
SVX_FN svx_star svx_star_of(svx_colour colour, svx_form form, size_t row, svx_slots slots,
                            const double *values, const uint8_t *columns)
{
    svx_star star;
    star.uniform = false;
    star.diagonal = star.shift = colour.shift ? colour.shift[row] : 0;
    star.neighbour_sum = star.source = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        uint32_t slot = svx_slot(slots, dir);
        star.is_dirichlet[dir] = svx_is_dirichlet(slot);
        star.value[dir] = values[slot];
        star.conductance[dir] =
            form == SVX_STORED
                ? colour.stored[(size_t)dir * colour.gather.rows + row]
                : svx_conductance(colour.conductances, colour.material[row], columns[slot], dir);
        if (form == SVX_TABULATED && colour.gain)
            star.conductance[dir] *= 1 + svx_gain_of(colour, row, dir) * SVX_GAIN_UNIT;
        star.diagonal += star.conductance[dir];
        star.neighbour_sum += star.conductance[dir] * star.value[dir];
    }
    return star;
}

/* Adds the voxel's source, if `sources` are given. */
SVX_FN svx_star svx_with_source(svx_star star, const double *sources, size_t row)
{
    if (star.uniform) return star;
    star.source = sources ? sources[row] : 0;
    star.neighbour_sum += star.source;
    return star;
}

/* The row's residual, if the voxel's value is `own`. Taking differences first keeps the flux
 * through weak faces from being lost in the rounding of strong ones. */
SVX_FN double svx_inflow(svx_star star, double own)
{
    if (star.uniform) return star.neighbour_sum - star.diagonal * own;
    double sum = star.source - star.shift * own;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        sum += star.conductance[dir] * (star.value[dir] - own);
    }
    return sum;
}

#endif
