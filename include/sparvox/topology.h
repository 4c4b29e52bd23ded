/* sparvox/topology.h: changing a grid's voxels and their owners. See docs/reference/grids.md.
 *
 * Every call is collective. Fields follow each change: a voxel that stays keeps its values, and a
 * new one starts as the backgrounds. A call that fails leaves voxels, owners and values as they
 * were. Either way, take new views afterwards. */
#ifndef SVX_TOPOLOGY_H
#define SVX_TOPOLOGY_H

#include <sparvox/field.h>

SVX_BEGIN_DECLS

/** These queue any `n` points in host memory for the next commit; or on failure, none. Points wrap
 * around a periodic axis; outside any other they are an error. */
SVX_API svx_status svx_grid_insert(svx_grid *grid, size_t n, const svx_point *points);
SVX_API svx_status svx_grid_remove(svx_grid *grid, size_t n, const svx_point *points);

/** Applies what kernels and the two calls above have queued, and empties the queue whatever the
 * outcome. A voxel that is both removed and inserted stays, with its values. A kernel's insert past
 * a closed face is dropped, and one past the end of an open axis is SVX_ERR_LIMIT. */
SVX_API svx_status svx_grid_commit(svx_grid *grid);
/** From now on, a commit that would add more than `most` new voxels, on all ranks together, is
 * SVX_ERR_FULL. At first `most` is INT64_MAX. */
SVX_API svx_status svx_grid_limit_inserts(svx_grid *grid, int64_t most);

/* The rest act at once, and leave what is queued for the next commit. */

/** Adds every voxel's neighbours, as a kernel's inserts would. */
SVX_API svx_status svx_grid_dilate(svx_grid *grid, svx_neighbourhood neighbourhood);
/** Removes the voxels that lack a neighbour, as those on a closed face do. */
SVX_API svx_status svx_grid_erode(svx_grid *grid, svx_neighbourhood neighbourhood);

/** These add the voxels of `other`, keep only those, and remove those. Both grids need the same
 * context and domain. The fields of `other` play no part. */
SVX_API svx_status svx_grid_unite(svx_grid *grid, const svx_grid *other);
SVX_API svx_status svx_grid_intersect(svx_grid *grid, const svx_grid *other);
SVX_API svx_status svx_grid_subtract(svx_grid *grid, const svx_grid *other);

/** The largest load of a rank over the mean load: 1 at best, and also if there is none. A voxel
 * weighs its value in `weights`, which must be finite and not negative; or 1 if that is NULL. */
SVX_API svx_status svx_grid_imbalance(const svx_grid *grid, const svx_field *weights,
                                      double *imbalance);
/** Evens out the loads, to within a block, if their imbalance is above `threshold`: 1.2 tolerates a
 * fifth more than the mean, and 1 nothing. Only blocks that change owner travel. */
SVX_API svx_status svx_grid_rebalance(svx_grid *grid, const svx_field *weights, double threshold);

SVX_END_DECLS
#endif
