/* Windows about a grid's owned blocks, as in kernels/grid/window_shared.h. They take more memory
 * than the blocks do, so they are filled a batch at a time. */
#ifndef SVX_GRID_WINDOWS_H
#define SVX_GRID_WINDOWS_H

#include "kernels/grid/window_shared.h"
#include "src/grid/grid.h"

typedef struct svx_windows {
    const svx_grid *grid;
    svx_block_set scan; /* sorted: all blocks that this rank's windows show */
    size_t batch;       /* the most windows at a time */
    svx_window_plan *plans;
    svx_plane *planes;
} svx_windows;

/* `shown` are the blocks whose voxels the windows hold, and may be borrowed. Collective. */
svx_status svx_windows_create(svx_arena *arena, const svx_grid *grid, svx_spread_blocks shown,
                              svx_windows *out);
/* The size of the batch that begins at the owned block `first`. */
size_t svx_windows_count(const svx_windows *windows, size_t first);
/* Fills that batch in place of the one before. Local. */
svx_windows_view svx_windows_fill(const svx_windows *windows, size_t first);

#endif
