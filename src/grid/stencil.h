#ifndef SVX_GRID_STENCIL_H
#define SVX_GRID_STENCIL_H

#include "kernels/grid/stencil/stencil_shared.h"
#include "src/grid/grid.h"

SVX_BEGIN_DECLS

/* Tells each owned voxel of `rows` where its neighbours among `sources` are. Bit d of `held_faces`
 * gives the box's face d a slot of its own. */
svx_status svx_stencil_create(svx_arena *arena, const svx_grid *grid, const svx_numbering *rows,
                              const svx_numbering *sources, unsigned held_faces, svx_stencil *out);

SVX_END_DECLS
#endif
