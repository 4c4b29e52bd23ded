/* Clusters with no leak, which would make a system singular. Each is pinned by a leak at its first
 * voxel. Once its supplies add up to 0 nothing flows through that, so it only picks the constant.
 *
 * All arrays are on the grid's voxels, and all calls are collective. */
#ifndef SVX_SOLVERS_NETWORK_NULL_SPACE_H
#define SVX_SOLVERS_NETWORK_NULL_SPACE_H

#include "src/grid/components/components.h"
#include "src/solvers/network/system.h"

typedef struct svx_null_space {
    svx_components components;
    uint64_t *flags, *sizes; /* at their roots */
    int64_t count;           /* on all ranks; if 0, the rest is gone */
} svx_null_space;

/* Finds the clusters and adds their pins to `leak`. Refuses one that leaks, but too little.
 * `arena` is for this alone. */
svx_status svx_null_space_pin(svx_arena *arena, const svx_grid *grid, double *shift,
                              svx_null_space *out);

/* Adds `factor` times each floating cluster's mean of `from` to `to`, which may be the same. */
svx_status svx_null_space_add_means(const svx_null_space *null_space, const double *from,
                                    double factor, double *to);

/* How far the sources of a floating cluster may be from adding up to 0. */
typedef struct svx_compatibility {
    double harmless;    /* a sum that does not matter, whatever caused it */
    double most_noise;  /* the most rounding that a typical source may carry */
    double noise_floor; /* sources that are all below this, and unbalanced, are mere noise */
} svx_compatibility;

/* Refuses a cluster whose `sources` are beyond the leeway, and clears them in one where they are
 * unbalanced and mere noise. `most_noise` has a say in the refusal alone. */
svx_status svx_null_space_check(const svx_null_space *null_space, svx_compatibility limits,
                                double *sources);

/* As svx_system_solve, but each floating cluster keeps the mean of its `values`, and the mean of
 * its `supply` is taken out. */
svx_status svx_null_space_solve(const svx_null_space *null_space, svx_system *system,
                                double *source, double tolerance, double *values,
                                svx_cg_result *out);

#endif
