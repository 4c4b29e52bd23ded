/* The multigrid cycle of sparvox/poisson.h, as the Krylov methods use it. */
#ifndef SVX_SOLVERS_POISSON_CYCLE_H
#define SVX_SOLVERS_POISSON_CYCLE_H

#include <sparvox/solve.h>

/* The cycle as a function on vectors of which this rank has `rows`. Refuses vectors that cannot be
 * on the voxels of its grid. Local. */
svx_status svx_poisson_cycle_as_map(svx_poisson_cycle *cycle, svx_context *ctx, size_t rows,
                                    svx_linear_map *out);

#endif
