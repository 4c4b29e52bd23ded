/* The matrix A of docs/solver.md, which is never assembled: voxels joined by the conductances of
 * their faces, in red-black order. Some faces of the box may be Dirichlet faces.
 *
 * A periodic axis of odd length would join two voxels of one colour where it wraps around. An
 * auxiliary node, in the layer past the axis's end, splits each such connection. It has no other
 * neighbour, no shift and no source, so no voxel's value changes. */
#ifndef SVX_SOLVERS_NETWORK_NETWORK_H
#define SVX_SOLVERS_NETWORK_NETWORK_H

#include "kernels/solvers/network/network_shared.h"
#include "src/grid/grid.h"

SVX_BEGIN_DECLS

/* The units that keep a network's numbers near 1: the shortest edge of a voxel and the largest
 * conductivity. */
typedef struct svx_units {
    double edge[3];
    double conductivity;
    double rate;     /* that conductivity over that edge squared: the unit of shifts */
    double along[3]; /* a face's conductance at that conductivity, by axis */
} svx_units;

/* For conductivities from `least` to `most`. Refuses a contrast that the solver is not fit for. */
svx_status svx_units_choose(const svx_grid *grid, double least, double most, svx_units *out);

static inline bool svx_units_are_cubic(const svx_units *units)
{
    return units->along[0] == 1 && units->along[1] == 1 && units->along[2] == 1;
}

/* The coefficients of a network, in those units. Arrays on voxels are in the grid's order.
 *
 * A face's conductance is that of the two half voxels beside it in series, 2 along / (1/a + 1/a'),
 * and a Dirichlet face's is that of the one half voxel. The conductivities a come from `of_phase`
 * or from `of_face`; without either, all are 1. */
typedef struct svx_medium {
    svx_units units;
    const double *of_phase; /* in host memory */
    /* Between each voxel's centre and its face d. Directions may share an array, alike on all
     * ranks. */
    const double *of_face[SVX_DIRECTIONS];
    const double *shift; /* each voxel's diagonal shift s, or NULL */
    /* In its place, one for all voxels. The network must be uniform, and this so large that sums
     * need no compensation. */
    double even_shift;
    unsigned dirichlet_faces; /* bit d is set for the box's face d */
} svx_medium;

typedef struct svx_network {
    svx_topology topology; /* with every period made even */
    unsigned dirichlet_faces;
    svx_numbering voxels[SVX_COLOURS];
    svx_colour colours[SVX_COLOURS];
} svx_network;

/* The form that svx_network_create would choose. */
svx_form svx_network_form(svx_blocks_view blocks, const svx_medium *medium);

/* Joins the voxels in the owned words of `masks`. A is singular unless each has a path to a
 * Dirichlet face or a shift. Collective. Borrows the topology's grid. */
svx_status svx_network_create(svx_arena *arena, svx_topology topology, const uint64_t *masks,
                              const svx_medium *medium, svx_network *out);

/* Gives its links their `gains`, once, as in svx_colour; each direction has room for the ghosts'.
 * It borrows them. Unless it is uniform, it can no longer be coarsened. Collective. */
svx_status svx_network_strengthen(svx_network *network, uint8_t *const gains[SVX_COLOURS]);

/* With the auxiliary nodes. */
static inline int64_t svx_network_voxels(const svx_network *network)
{
    return network->voxels[SVX_RED].halo.total + network->voxels[SVX_BLACK].halo.total;
}

/* Copy owned values, times `factor`, from the grid's voxels to those of one colour, and back from
 * both. */
void svx_network_gather(const svx_network *network, int colour, const double *from, double factor,
                        double *to);
void svx_network_scatter(const svx_network *network, const double *from_red,
                         const double *from_black, double factor, double *to);

SVX_END_DECLS
#endif
