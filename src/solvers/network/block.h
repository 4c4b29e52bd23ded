/* A network as a diagonal block of a larger matrix, with a linear multigrid cycle for its inverse.
 *
 * Unlike svx_system it eliminates nothing: its part of a vector holds both colours, each followed
 * by its ghosts. The caller's table gives the conductances, and may make a wall a Dirichlet face of
 * the value 0, as no slip requires. */
#ifndef SVX_SOLVERS_NETWORK_BLOCK_H
#define SVX_SOLVERS_NETWORK_BLOCK_H

#include "src/solvers/multigrid/multigrid.h"

typedef struct svx_system_block {
    svx_network network;
    size_t first[SVX_COLOURS], end; /* its rows in a vector */
    uint8_t *material[SVX_COLOURS]; /* the caller fills in the owned voxels' */
    svx_level *multigrid;           /* the caller releases it, if `nth` is 0 */
    size_t nth;                     /* of the blocks that share it */
} svx_system_block;

/* Joins the voxels in the owned words of `masks`, as the rows from `first` on. No axis may be
 * periodic, since a table cannot hold the auxiliary nodes of an odd period. Collective. Borrows the
 * topology's grid. */
svx_status svx_block_connect(svx_arena *arena, svx_topology topology, const uint64_t *masks,
                             unsigned dirichlet_faces, size_t first, svx_system_block *out);
/* Gives it a `table`, in host memory, as in svx_conductances. Collective. */
svx_status svx_block_tabulate(svx_arena *arena, size_t materials, const double *table,
                              svx_system_block *block);
/* Completes `count` consecutive blocks with one multigrid, for vectors of the `type`. Collective.
 */
svx_status svx_blocks_coarsen(size_t count, svx_system_block *blocks, svx_cycle_shape shape,
                              svx_type type);

/* The rows of one colour in a vector. */
static inline void *svx_block_rows(const svx_system_block *block, int colour, svx_type type,
                                   const void *vector)
{
    return svx_values_from(type, vector, block->first[colour]);
}

/* Consecutive blocks that are worked on in step, so that one message carries all their ghosts. A
 * copy with a lower `count` works on fewer, but still fills the ghosts of all. */
enum { SVX_MOST_BLOCKS = 4 };
typedef struct svx_blocks {
    const svx_system_block *first;
    size_t count;
    svx_exchange of_colour[SVX_COLOURS], of_both;
} svx_blocks;

/* Borrows the blocks, once they are connected. Local. */
svx_status svx_blocks_join(svx_arena *arena, size_t count, const svx_system_block *first,
                           svx_blocks *out);

/* The rest are collective like svx_exchange_run. */

void svx_blocks_fill_ghosts(const svx_blocks *some, svx_type type, void *vector);
void svx_blocks_clear_ghosts(const svx_blocks *some, svx_type type, void *vector);
/* Fills the ghosts of `in` meanwhile. */
void svx_blocks_multiply(const svx_blocks *some, svx_type type, void *in, void *out);
/* One cycle from a zero guess, which is a symmetric positive definite operator. It leaves the
 * ghosts of `out` undefined. `spare` is work space for the red voxels. All three have the
 * multigrid's type. */
void svx_blocks_cycle(const svx_blocks *some, const void *in, void *out, void *spare);

#endif
