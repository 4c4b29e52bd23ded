/* The Schur complement S = A_bb - A_br A_rr^-1 A_rb on a network's black voxels, and its
 * preconditioner B. Solving S x = b, for the reduced b, minimises the energy E of docs/solver.md.
 *
 * Residuals and products are stored divided by the diagonal A_bb. A residual is then also the
 * pre-smoothed correction, and no diagonal has to be stored. */
#ifndef SVX_SOLVERS_NETWORK_SCHUR_H
#define SVX_SOLVERS_NETWORK_SCHUR_H

#include "src/solvers/multigrid/multigrid.h"

typedef struct svx_schur {
    /* The caller sets these, which start as 0. Only a network with a shift takes sources. */
    double dirichlet[SVX_DIRECTIONS];  /* the values on the box's Dirichlet faces */
    const double *source[SVX_COLOURS]; /* each voxel's f, or NULL */

    double *on_red; /* work space; holds x_r after svx_schur_complete */
    svx_sums *sums; /* this rank's part of the last call's sums; pinned, which saves a copy */

    svx_context *ctx;
    svx_type type; /* of residuals, directions and products: the multigrid's */
    svx_colour red, black;
    const svx_exchange *red_halo, *black_halo;
    svx_level *multigrid;
    float *compensation; /* the rounding errors of `on_red`; NULL if they are harmless */
    svx_sums *partial;   /* per chunk of red, then of black */
} svx_schur;

/* Borrows `network` and `multigrid`. Without the latter, B only relaxes the red voxels. */
svx_status svx_schur_create(svx_arena *arena, const svx_network *network, svx_level *multigrid,
                            svx_type type, svx_schur *s);

/* These are collective like svx_exchange_run, and fill the ghosts of their first vector. */

/* Finds x_r. */
void svx_schur_complete(const svx_schur *s, double *x);
/* That, and residual = b - S x. The sum is E(x), from the definition and without cancellation. */
void svx_schur_evaluate(const svx_schur *s, double *x, void *residual);
/* product = S direction. The sums are direction . product and direction . residual. */
void svx_schur_apply(const svx_schur *s, void *direction, const void *residual, void *product);
/* Replaces the last S p in `work` with z = B residual. The sum is z . S p. */
void svx_schur_precondition(const svx_schur *s, void *residual, void *work);

#endif
