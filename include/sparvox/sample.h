/* sparvox/sample.h: a grid as a piece of material: where it ends, how its walls are measured, and
 * what is doubtful about a result. See docs/methods.md. */
#ifndef SVX_SAMPLE_H
#define SVX_SAMPLE_H

#include <sparvox/grid.h>

SVX_BEGIN_DECLS

/** Whether a wall is the staircase of the voxels' faces, or the smooth one that they are a scan of.
 * The staircase has about 1.5 times the area, and conducts less. */
typedef enum svx_walls {
    SVX_WALLS_DEFAULT, /**< Areas are smooth, and a solve is on the staircase. */
    SVX_WALLS_VOXEL,   /**< The staircase for both. */
    SVX_WALLS_SMOOTH,  /**< Smooth for both. A refined grid is refused. */
    /** As the default, and then a second steady solve gives `smooth`, to 1e-3 at most. A refined
     * grid gets none. */
    SVX_WALLS_BOTH
} svx_walls;

enum { SVX_MAX_WARNINGS = 16 };

/** Reasons to doubt a result, for whoever will use it. The sentences last as long as the program.
 * Like messages, they name in backquotes a setting that would help. */
typedef struct svx_warnings {
    size_t count;
    const char *text[SVX_MAX_WARNINGS];
} svx_warnings;

/** Says that the voxels of `outside`, a grid of the same domain, are no part of the sample, like
 * the air around a core plug. `grid` loses any that it has there. Its fractions and cross-sections
 * are then the sample's, and the sample's rim is no wall. The domain needs a shape. Collective.
 * Borrows nothing, and replaces any earlier outside. */
SVX_API svx_status svx_grid_set_outside(svx_grid *grid, const svx_grid *outside);

/** A bit for each axis along which the sample keeps its cross-section from face to face: all three,
 * unless it has an outside. The solvers refuse the others. */
SVX_API unsigned svx_grid_sample_axes(const svx_grid *grid);

SVX_END_DECLS
#endif
