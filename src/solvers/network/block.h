/* A network as one block of a larger system: its matrix, and a linear approximation of the inverse.
 *
 * Unlike a svx_system it keeps both colours, each followed by its ghosts, somewhere in a longer
 * vector. Its conductances come from the caller's table, where walls may conduct to the value 0. */
#ifndef SVX_SOLVERS_NETWORK_BLOCK_H
#define SVX_SOLVERS_NETWORK_BLOCK_H

#include "src/solvers/multigrid/multigrid.h"

typedef struct svx_system_block {
    svx_network network;
    size_t first[SVX_COLOURS], end; /* its place in a vector */
    uint8_t *material[SVX_COLOURS]; /* the caller fills in the owned voxels' */
    svx_level *multigrid;           /* the caller releases it */
} svx_system_block;

/* Joins the voxels in the owned words of `masks`, and places them from `first` on. No axis may be
 * periodic. Collective. Borrows `grid`. */
svx_status svx_block_connect(svx_arena *arena, svx_topology topology, const uint64_t *masks,
                             unsigned dirichlet_faces, size_t first, svx_system_block *out);
/* Completes it, given a `table` in host memory as in svx_conductances. Collective. */
svx_status svx_block_prepare(svx_arena *arena, size_t materials, const double *table,
                             svx_cycle_shape shape, svx_system_block *block);

/* The rest are collective in the manner of svx_exchange_run, and touch the block's place alone. */

void svx_block_fill_ghosts(const svx_system_block *block, double *vector);
void svx_block_clear_ghosts(const svx_system_block *block, double *vector);
/* `in` has its ghosts. */
void svx_block_multiply(const svx_system_block *block, const double *in, double *out);
/* One cycle from zero, which is symmetric and positive. It leaves junk in the ghosts of `out`.
 * `spare` has room for the red voxels. */
void svx_block_cycle(const svx_system_block *block, const double *in, double *out, double *spare);

#endif
