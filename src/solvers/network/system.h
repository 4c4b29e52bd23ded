/* A network with its multigrid and CG vectors, set up once for any number of solves. */
#ifndef SVX_SOLVERS_NETWORK_SYSTEM_H
#define SVX_SOLVERS_NETWORK_SYSTEM_H

#include "src/solvers/network/cg.h"

/* Start with all zeros. Its members point at each other, so do not move it once it is connected. */
typedef struct svx_system {
    svx_arena memory;
    const svx_grid *grid;
    svx_network network;
    svx_level *multigrid;
    svx_schur schur;
    svx_cg cg;
    double *source[SVX_COLOURS]; /* only if the network has a shift */
    double largest_shift;
    double least_shift; /* a bound for all voxels that the caller may give, before it is prepared */
} svx_system;

/* The two steps of the set-up, so that the arguments of the first can be freed before the second,
 * which takes most memory. See svx_network_create. The `type` is that of the work vectors;
 * docs/solver.md says when floats will do. Collective. */
svx_status svx_system_connect(svx_system *system, const svx_grid *grid, const uint64_t *masks,
                              const svx_medium *medium);
svx_status svx_system_prepare(svx_system *system, svx_type type);
/* For a prepared one that has an even shift. Only the coarse levels are built again. Collective. */
svx_status svx_system_change_shift(svx_system *system, double even_shift);
/* svx_network_strengthen, once it is prepared. The coarse levels stay as they are: the
 * preconditioner is positive definite with any, and gains are small. Collective. */
svx_status svx_system_strengthen(svx_system *system, uint8_t *const gains[SVX_COLOURS]);
/* Also after a failure. Leaves it as it started. */
void svx_system_release(svx_system *system);

/* The safe shifts. In each cluster one must reach the first, and none may pass the second. */
#define SVX_LEAST_SHIFT 1e-12
#define SVX_MOST_SHIFT 1e24

/* Solves A x = `source`, for a network with a shift. Any Dirichlet faces have the value 0. `values`
 * holds the first guess, and then an x whose relative error in the max norm is within `tolerance`.
 * If x corrects other values, the error is relative to their `size`; otherwise that is 0. Both
 * arrays are on the grid's voxels, and finite. Collective. */
svx_status svx_system_solve(svx_system *system, const double *source, double tolerance, double size,
                            double *values, svx_cg_result *out);
/* Writes the latest solution, times `factor`, to its voxels among the grid's. */
void svx_system_scatter(const svx_system *system, double factor, double *values);

#endif
