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
    SVX_ADJUSTED   /* how sweeps see a uniform network that has gains or an even shift */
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
    double even_shift;   /* that of all rows; 0 unless uniform */
    /* The gain of each row's link in each direction, or NULL; never if stored. Those of the
     * directions lie `gain_stride` apart. Links to walls and Dirichlet faces have none. */
    const uint8_t *gain;
    size_t gain_stride;
} svx_colour;

SVX_FN bool svx_is_uniform(svx_form form)
{
    return form == SVX_UNIFORM || form == SVX_ADJUSTED;
}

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

#endif
