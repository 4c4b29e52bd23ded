/* The power that a network dissipates, less twice the work of its supplies: an energy
 * E(x) = E(0) - 2 b.x + x.Ax over its black voxels.
 *
 * Residuals and products are stored divided by the diagonal of the network's own matrix. A residual
 * is then the smoother's first sweep as well, and no diagonal has to be kept. */
#ifndef SVX_SOLVERS_NETWORK_SCHUR_H
#define SVX_SOLVERS_NETWORK_SCHUR_H

#include "src/solvers/multigrid/multigrid.h"

typedef struct svx_schur {
    /* The caller sets these, which start as 0. A plain network takes no supplies. */
    double dirichlet[SVX_DIRECTIONS];  /* the values on the box's held faces */
    const double *source[SVX_COLOURS]; /* what is fed into each voxel, or NULL */

    double *on_red; /* scratch, but red's values once the energy has been evaluated */
    svx_sums *sums; /* this rank's part of the last call's sums */

    svx_context *ctx;
    svx_colour red, black;
    const svx_exchange *red_halo, *black_halo;
    svx_level *multigrid;
    float *compensation; /* of red's values; NULL in a plain network */
    svx_sums *partial;   /* per chunk of red, then of black */
} svx_schur;

/* Borrows `network` and `multigrid`. */
svx_status svx_schur_create(svx_arena *arena, const svx_network *network, svx_level *multigrid,
                            svx_schur *s);

/* These are collective in the manner of svx_exchange_run, and fill their first vector's ghosts. */

/* residual = b - A x. The sum is E(x), from the definition and without cancellation. */
void svx_schur_evaluate(const svx_schur *s, double *x, double *residual);
/* product = A direction. The sums are direction . product and direction . residual. */
void svx_schur_apply(const svx_schur *s, double *direction, const double *residual,
                     double *product);
/* Replaces the product in `work` with about A^-1 residual. The sum is their dot product. */
void svx_schur_precondition(const svx_schur *s, double *residual, double *work);

#endif
