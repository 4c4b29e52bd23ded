/* sparvox/job.h: refusing a solve that cannot fit, before it takes its memory. */
#ifndef SVX_JOB_H
#define SVX_JOB_H

#include <sparvox/sample.h>

SVX_BEGIN_DECLS

typedef enum svx_job_kind {
    SVX_JOB_NONE,
    SVX_JOB_DIFFUSION,
    SVX_JOB_TENSOR,
    SVX_JOB_PERMEABILITY,
    SVX_JOB_TRANSIENT
} svx_job_kind;

/** What is to be done with a grid. Name the fields that you set: zero is the default of all. */
typedef struct svx_job {
    svx_job_kind kind;
    unsigned axes;             /**< Bit k is set if axis k is solved along; 0 stands for all. */
    const double *diffusivity; /**< Of each phase, in host memory; NULL if they are all alike. */
    size_t field_bytes;        /**< For each voxel, in the fields that the caller will make. */
    bool finds_flux; /**< Those include the flux or velocity, which may take more to find. */
    bool assembles;  /**< The caller will also assemble the equations as a matrix. */
    const struct svx_property *property; /**< One to solve for, in place of a `kind`. */
    svx_walls walls;                     /**< As in the problem that will be solved. */
} svx_job;

/** SVX_ERR_MEMORY if the job would need more than the ranks' GPUs or nodes have free; the message
 * says how many would do. Call it on a new grid, before making any field. Collective. */
SVX_API svx_status svx_job_check(const svx_job *job, const svx_grid *grid);

SVX_END_DECLS
#endif
