/* The inside of a steady diffusion problem. */
#ifndef SVX_PHYSICS_DIFFUSION_DIFFUSION_H
#define SVX_PHYSICS_DIFFUSION_DIFFUSION_H

#include <sparvox/diffusion.h>

#include "src/physics/sample.h"
#include "src/physics/warnings.h"
#include "src/solvers/inputs.h"
#include "src/solvers/network/system.h"

struct svx_diffusion {
    svx_arena memory;
    const svx_grid *grid;
    uint64_t version; /* of the grid */
    svx_components components;
    svx_units units;
    double relative[SVX_MAX_PHASES]; /* the diffusivities, in those units */
    double contrast;                 /* the largest of them over the least */
    double porosity[SVX_MAX_PHASES];
    double effective_fraction, specific_surface;
    svx_warnings warnings; /* of the sample */

    svx_diffusion_result result;
    svx_diffusion_iterate history[SVX_MOST_ITERATIONS];
    svx_layer *profile;
    svx_diffusion_tensor tensor;
};

/* Running a kernel needs a mutable grid only to cache its table of neighbours there. */
static inline svx_grid *svx_diffusion_grid(const svx_diffusion *diffusion)
{
    return (svx_grid *)diffusion->grid;
}

/* Refuses an axis without faces, or a grid that has changed. */
svx_status svx_diffusion_check_axis(const svx_diffusion *diffusion, svx_axis axis);

bool svx_diffusion_extras_wanted(const svx_diffusion_extras *extras);
svx_status svx_diffusion_extras_check(const svx_grid *grid, const svx_diffusion_extras *extras);
/* From the `solved` system, which it releases; that is empty if nothing percolates. Collective. */
svx_status svx_diffusion_extras_write(svx_diffusion *diffusion, svx_axis axis, svx_system *solved,
                                      const svx_diffusion_extras *extras);

#endif
