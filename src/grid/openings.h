/* The exact Euclidean distance to the nearest voxel outside a set, and the set's openings by balls.
 * Radii are whole multiples of a voxel's shortest edge. The box's faces are no walls. */
#ifndef SVX_GRID_OPENINGS_H
#define SVX_GRID_OPENINGS_H

#include "kernels/grid/opening_kernels.h"
#include "src/grid/grid.h"

typedef struct svx_openings {
    const svx_grid *grid;
    const uint64_t *masks;
    double unit;                   /* the shortest edge */
    double weight[3];              /* the square of each edge, in that unit */
    int largest_radius;            /* on all ranks; 0 if the set is empty or fills the box */
    uint16_t *distances, *largest; /* rounded down: per voxel of the grid, and per word */

    svx_tiles tiles[2]; /* a pass reads the first and writes the second, and then they swap */
    svx_exchange halo;  /* of their rows */
    uint8_t *is_listed;
    uint32_t *list;
} svx_openings;

/* Finds the distances of the voxels in the owned words of `masks`, which it borrows. All ranks
 * together have that many `voxels`. The grid needs a box with faces. Collective. */
svx_status svx_openings_create(svx_arena *arena, const svx_grid *grid, const uint64_t *masks,
                               double voxels, svx_openings *out);
/* Writes the owned words of `centres`: the voxels whose distance is `radius` or more. Local. */
void svx_openings_centres(const svx_openings *openings, int radius, uint64_t *centres);
/* Adds to the owned words of `covered` all voxels nearer than `radius` to one of `centres`, which
 * are some of the above. Collective. */
svx_status svx_openings_cover(svx_openings *openings, int radius, const uint64_t *centres,
                              uint64_t *covered);

#endif
