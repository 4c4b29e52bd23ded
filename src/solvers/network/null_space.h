/* A cluster with no shift and no Dirichlet face is singular: its constant lies in the null space of
 * A. Each is pinned by a shift at its first voxel. If its sources are compatible, that is add up to
 * 0, no flux passes through the pin, which then only selects the constant.
 *
 * All arrays are on the grid's voxels, and all calls are collective. */
#ifndef SVX_SOLVERS_NETWORK_NULL_SPACE_H
#define SVX_SOLVERS_NETWORK_NULL_SPACE_H

#include "src/grid/components/components.h"
#include "src/solvers/network/system.h"

typedef struct svx_null_space {
    svx_components components;
    uint64_t *flags, *sizes; /* of the components, at their roots */
    int64_t count;           /* of singular clusters on all ranks; if 0, the rest is freed */
} svx_null_space;

/* Finds the singular clusters and adds their pins to `shift`. Refuses a cluster whose shifts are
 * too small but not all 0. It releases `arena` if it finds none, so that must hold nothing else. */
svx_status svx_null_space_pin(svx_arena *arena, const svx_grid *grid, double *shift,
                              svx_null_space *out);

/* Adds `factor` times each singular cluster's mean of `from` to `to`, which may be the same. */
svx_status svx_null_space_add_means(const svx_null_space *null_space, const double *from,
                                    double factor, double *to);

/* How far the sources of a singular cluster may be from adding up to 0. */
typedef struct svx_compatibility {
    double harmless;    /* a sum that does not matter, whatever caused it */
    double most_noise;  /* the most rounding that a typical source may carry */
    double noise_floor; /* incompatible sources all below this are rounding noise */
} svx_compatibility;

/* Refuses a cluster whose `sources` are incompatible beyond the `limits`, and clears those that are
 * only noise. `most_noise` affects what is refused, but never what is cleared. */
svx_status svx_null_space_check(const svx_null_space *null_space, svx_compatibility limits,
                                double *sources);

/* Like svx_system_solve, but projects the null space out of `source`. Each singular cluster keeps
 * the mean of its `values`. */
svx_status svx_null_space_solve(const svx_null_space *null_space, svx_system *system,
                                double *source, double tolerance, double *values,
                                svx_cg_result *out);

#endif
