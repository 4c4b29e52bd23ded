/* One pass of a kernel over a rank's voxels. The interior is computed while the halos travel, and
 * the voxels that read ghosts afterwards. */
#ifndef SVX_GRID_LAUNCH_SWEEP_H
#define SVX_GRID_LAUNCH_SWEEP_H

#include "src/grid/launch/binding.h"
#include "src/grid/launch/route.h"

/* The slots whose halos travel before a pass. */
typedef struct svx_transfer {
    size_t count;
    const svx_slot **slots;
    const svx_route *route; /* NULL if there are none */
} svx_transfer;

typedef struct svx_sweep {
    svx_grid *grid;
    svx_binding binding;
    svx_grid_links *links;
    uint32_t *faults;         /* in back-end memory; only gains bits */
    const char *launch_error; /* the first */
} svx_sweep;

/* Queues it, and waits for nothing but its halos. `tallies` may be NULL. */
void svx_sweep_run(svx_sweep *sweep, svx_transfer transfer, int64_t step, svx_tally *tallies);

#endif
