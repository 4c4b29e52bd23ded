/* The back-end memory that a job takes at its peak, to within 15%. */
#ifndef SVX_PHYSICS_FOOTPRINT_H
#define SVX_PHYSICS_FOOTPRINT_H

#include <sparvox/job.h>

#include "src/physics/property.h"

/* The size of a job, on one rank or on all. */
typedef struct svx_job_size {
    double blocks, voxels;
    double unknowns; /* the voxels that are solved for; with none, the grid is all there is */
    size_t phases;
    double
        roughness; /* the share of the voxels' faces that are walls: 0.1 in a rock, 0.5 in noise */
    bool is_mixed; /* the conductances differ, by diffusivity or by the voxels' edges */
    int weak_axes; /* along which the voxels are too long to be joined at first */
    bool has_odd_ring;
} svx_job_size;

/* From the description of the job's property, or of the one that its kind stands for. */
const svx_memory_cost *svx_job_cost(const svx_job *job);
/* Of any voxels in `domain`, with every one of them solved for. */
svx_job_size svx_job_size_of(const svx_job *job, const svx_domain *domain, size_t phases,
                             double blocks, double voxels);
/* The same if the whole box is active. */
svx_job_size svx_job_size_of_box(const svx_job *job, const svx_domain *domain, size_t phases);
double svx_footprint(const svx_job *job, svx_job_size size);

#endif
