/* Checking a job's estimated memory against the budget, from its grid or while it is read. */
#ifndef SVX_PHYSICS_JOB_H
#define SVX_PHYSICS_JOB_H

#include "mpi/memory_budget.h"
#include "src/physics/footprint.h"

/* This rank's part of the job, along the axis that has the most unknowns. Collective. */
svx_status svx_job_measure(const svx_job *job, const svx_grid *grid, svx_job_size *out);
/* svx_job_check for the grid that `grid` would give if it were mirrored and refined. Neither
 * changes which of its voxels percolate, so that grid need not be built. Collective. */
svx_status svx_job_check_tiled(const svx_job *job, const svx_grid *grid, int mirror, int refine);

/* The memory there is for a job whose grid is yet to be read. */
typedef struct svx_job_budget {
    svx_context *ctx;
    const svx_job *job;
    svx_domain domain;
    size_t phases;
    svx_memory_budget memory;
    bool is_tight; /* the job would not fit if the whole box were active */
} svx_job_budget;

/* Also checks `job`, which it borrows. Collective. */
svx_status svx_job_budget_find(svx_context *ctx, const svx_job *job, const svx_domain *domain,
                               size_t phases, svx_job_budget *out);
/* Whether the `blocks` that one rank has read leave enough memory to build the grid. */
bool svx_job_grid_fits(const svx_job_budget *budget, double blocks);
/* Refuses a tight job if `parts` times these voxels would not fit, were all solved for. Local. */
svx_status svx_job_check_part(const svx_job_budget *budget, double blocks, double voxels,
                              double parts);

#endif
