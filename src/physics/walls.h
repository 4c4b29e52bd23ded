/* The area of the walls between some of a grid's voxels and the rest of the sample. */
#ifndef SVX_PHYSICS_WALLS_H
#define SVX_PHYSICS_WALLS_H

#include <sparvox/sample.h>

#include "src/solvers/network/network.h"

/* A voxel face's weight is the area of smooth wall that it stands for, over the face's own area. */
typedef struct svx_wall_weights {
    double across[3]; /* their sums over the faces across each axis, on all ranks */
    /* Those that are given get, on the grid's voxels, the weight of the face in that direction; 0
     * if it is no wall. */
    double *of_face[SVX_DIRECTIONS];
} svx_wall_weights;

/* For the voxels in the owned words of `pores`. Collective. */
svx_status svx_walls_weigh(const svx_grid *grid, const svx_units *units, svx_walls walls,
                           const uint64_t *pores, svx_wall_weights *weights);

#endif
