/* What steady and transient diffusion share in giving a flux. */
#ifndef SVX_PHYSICS_FLUX_H
#define SVX_PHYSICS_FLUX_H

#include "src/solvers/inputs.h"

/* Any of the four may be NULL, alike on all ranks; the others must be distinct. Collective. */
svx_status svx_flux_check(const svx_grid *grid, svx_field *const flux[3],
                          const svx_field *concentration);

/* Writes the flux along `axis`, and the background in voxels that the marking leaves out.
 * `diffusivity` and `concentration` hold doubles. Collective. */
svx_status svx_flux_find(const svx_units *units, const svx_marking *marking, svx_field *diffusivity,
                         svx_field *concentration, int axis, svx_field *flux);

#endif
