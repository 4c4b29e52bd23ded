/* A network of conductances between voxels, with some faces of the box held at fixed values.
 *
 * A ring of odd length would join two voxels of one colour. So each link that closes one is cut in
 * the middle by a spacer: a node in the layer past the ring's end, which is linked along the ring
 * alone and neither leaks nor is fed. That changes no voxel's value. */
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
    double rate;     /* of a conductance or leak of 1: that conductivity over that edge squared */
    double along[3]; /* the conductance of a link at that conductivity */
} svx_units;

/* For conductivities from `least` to `most`. Refuses a contrast that the solver is not fit for. */
svx_status svx_units_choose(const svx_grid *grid, double least, double most, svx_units *out);

/* What a network is made of, in those units. Arrays on voxels are in the grid's order. */
typedef struct svx_medium {
    svx_units units;
    /* The conductivities. If neither is given, all are 1. */
    const double *of_phase; /* in host memory */
    const double *of_voxel;
    const double *shift; /* each voxel's conductance to the value 0, or NULL */
    unsigned dirichlet_faces;
} svx_medium;

typedef struct svx_network {
    const svx_grid *grid; /* if there are spacers, a view of the grid with room for them */
    unsigned dirichlet_faces;
    svx_numbering voxels[SVX_COLOURS];
    svx_colour colours[SVX_COLOURS];
} svx_network;

/* Joins the voxels in the owned words of `masks`; each must have a path to a held face or a leak.
 * Collective. Borrows `grid`. */
svx_status svx_network_create(svx_arena *arena, const svx_grid *grid, const uint64_t *masks,
                              const svx_medium *medium, svx_network *out);

/* With the spacers. */
static inline int64_t svx_network_voxels(const svx_network *network)
{
    return network->voxels[SVX_RED].halo.total + network->voxels[SVX_BLACK].halo.total;
}

/* Copy owned values, times `factor`, from the grid's voxels to those of one colour, and back. */
void svx_network_gather(const svx_network *network, int colour, const double *from, double factor,
                        double *to);
void svx_network_scatter(const svx_network *network, int colour, const double *from, double factor,
                         double *to);

SVX_END_DECLS
#endif
