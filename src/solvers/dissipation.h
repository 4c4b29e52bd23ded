/* The power that a network dissipates, less twice the work of its supplies, as an energy for cg.h
 * over its black voxels. */
#ifndef SVX_SOLVERS_DISSIPATION_H
#define SVX_SOLVERS_DISSIPATION_H

#include "src/solvers/cg.h"
#include "src/solvers/multigrid.h"

typedef struct svx_dissipation {
    /* The caller sets these, which start as 0. A plain network takes no supplies. */
    double held[SVX_DIRECTIONS];       /* the values on the box's held faces */
    const double *supply[SVX_COLOURS]; /* what is fed into each voxel, or NULL */

    double *on_red; /* scratch, but red's values once the energy has been evaluated */

    svx_context *ctx;
    svx_side red, black;
    const svx_exchange *red_halo, *black_halo;
    svx_level *multigrid;
    float *remnant;          /* of red's values; NULL in a plain network */
    float *inverse_diagonal; /* of black, left by `evaluate` */
    double *partial;         /* per chunk of red, then of black */
} svx_dissipation;

/* Borrows `network` and `multigrid`. */
svx_status svx_dissipation_create(svx_arena *arena, const svx_network *network,
                                  svx_level *multigrid, svx_dissipation *d);
/* Borrows `d`. */
svx_energy svx_dissipation_energy(svx_dissipation *d);

#endif
