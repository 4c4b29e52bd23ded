/* The ghosts of a wide reach: just those voxels of other ranks that it leads to. */
#ifndef SVX_GRID_LAUNCH_WIDE_GHOSTS_H
#define SVX_GRID_LAUNCH_WIDE_GHOSTS_H

#include "kernels/grid/links/surroundings_shared.h"
#include "src/grid/grid.h"

/* Gives their `halo`, in `arena`, and what finds them, in `scratch`. Collective. */
svx_status svx_wide_ghosts_find(svx_arena *arena, svx_arena *scratch, const svx_grid *grid,
                                int reach, svx_exchange *halo, svx_surroundings *out);

#endif
