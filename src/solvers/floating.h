/* Clusters with no leak, which would make a system singular. Each is pinned by a leak at its first
 * voxel. Once its supplies add up to 0 nothing flows through that, so it only picks the constant.
 *
 * All arrays are on the grid's voxels, and all calls are collective. */
#ifndef SVX_SOLVERS_FLOATING_H
#define SVX_SOLVERS_FLOATING_H

#include "src/grid/components.h"
#include "src/solvers/system.h"

typedef struct svx_floating {
    svx_components components;
    uint64_t *holds, *sizes; /* at their roots */
    int64_t count;           /* on all ranks; if 0, the rest is gone */
} svx_floating;

/* Finds the clusters and adds their pins to `leak`. Refuses one that leaks, but too little.
 * `arena` is for this alone. */
svx_status svx_floating_pin(svx_arena *arena, const svx_grid *grid, double *leak,
                            svx_floating *out);

/* As svx_system_solve, but each floating cluster keeps the mean of its `values`. Refuses one whose
 * supplies add up to more than their rounding. Spoils `supply`. */
svx_status svx_floating_solve(const svx_floating *floating, svx_system *system, double *supply,
                              double tolerance, double *values, svx_minimum *out);
/* Likewise for svx_system_correct. The `values` start as 0, and no imbalance is refused. */
svx_status svx_floating_correct(const svx_floating *floating, svx_system *system, double *supply,
                                double tolerance, double size, double *values, svx_minimum *out);

#endif
