/* The inside of a steady diffusion problem. */
#ifndef SVX_PHYSICS_DIFFUSION_DIFFUSION_H
#define SVX_PHYSICS_DIFFUSION_DIFFUSION_H

#include <sparvox/diffusion.h>

#include "src/physics/sample.h"
#include "src/physics/smooth.h"
#include "src/physics/warnings.h"
#include "src/solvers/network/system.h"

struct svx_diffusion {
    svx_arena memory;
    svx_grid *grid;   /* not const, since a kernel caches its table of neighbours there */
    uint64_t version; /* of the grid */
    svx_components components;
    svx_units units;
    svx_walls walls;
    double relative[SVX_MAX_PHASES]; /* the diffusivities, in those units */
    double contrast;                 /* the largest of them over the least */
    double porosity[SVX_MAX_PHASES];
    double effective_fraction, specific_surface;
    svx_warnings warnings; /* of the sample */

    svx_diffusion_result result, smooth;
    svx_diffusion_iterate history[SVX_MOST_ITERATIONS], smooth_history[SVX_MOST_ITERATIONS];
    svx_layer *profile;
    svx_diffusion_tensor tensor, smooth_tensor;
};

/* `solution` holds the percolating voxels' concentrations, and NaN elsewhere. Collective. */
svx_status svx_diffusion_extras_write(svx_diffusion *diffusion, svx_axis axis, svx_field *solution,
                                      const svx_diffusion_extras *extras);

/* The eigenvalues of a symmetric `tensor`, largest first. Each row of `axes` is the unit
 * eigenvector of one, and its largest component is positive. */
void svx_find_principal_axes(double tensor[3][3], double values[3], double axes[3][3]);

#endif
