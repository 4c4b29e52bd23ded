/* Sizing a job up from its grid. */
#ifndef SVX_PHYSICS_JOB_H
#define SVX_PHYSICS_JOB_H

#include "src/physics/footprint.h"

/* SVX_ERR_ARGUMENT unless `job` makes sense, and the ranks name the same. Collective. */
svx_status svx_job_validate(svx_context *ctx, const svx_job *job);
/* This rank's part of the job, along the axis that has the most unknowns. Collective. */
svx_status svx_job_measure(const svx_job *job, const svx_grid *grid, svx_job_size *out);
/* svx_job_check for the grid that `grid` would give if it were mirrored and refined. Neither
 * changes which of its voxels percolate, so that grid need not be built. Collective. */
svx_status svx_job_check_tiled(const svx_job *job, const svx_grid *grid, int mirror, int refine);

#endif
