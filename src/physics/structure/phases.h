/* A grid's phases as masks, and the surfaces between them. */
#ifndef SVX_PHYSICS_STRUCTURE_PHASES_H
#define SVX_PHYSICS_STRUCTURE_PHASES_H

#include "kernels/physics/structure/structure_kernels.h"
#include "src/physics/sample.h"

typedef struct svx_phase_masks {
    const svx_grid *grid;
    svx_units units;
    uint64_t *of[SVX_MOST_MEASURED]; /* with their ghosts, one after another in one array */
    double voxels[SVX_MOST_MEASURED];
} svx_phase_masks;

/* All calls are collective. */
svx_status svx_phase_masks_create(svx_arena *arena, const svx_grid *grid, svx_phase_masks *out);
/* The voxels in the owned words of `masks`, on all ranks. */
svx_status svx_count_masked(const svx_grid *grid, const uint64_t *masks, double *count);

/* The area that each two phases share, over the sample's volume. Each side of a smooth wall has its
 * own normals, so that is the mean of the two. */
svx_status svx_find_interfaces(const svx_phase_masks *phases, svx_walls walls,
                               double areas[SVX_MOST_MEASURED][SVX_MOST_MEASURED]);

#endif
