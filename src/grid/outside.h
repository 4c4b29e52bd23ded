/* The part of a grid's box that is no part of the sample. */
#ifndef SVX_GRID_OUTSIDE_H
#define SVX_GRID_OUTSIDE_H

#include <sparvox/sample.h>

#include "src/grid/grid.h"

/* Evenness is the smallest cross-section over the largest. An axis can be solved along if it
 * reaches the first of these; if none does, the most even one needs only the second. */
#define SVX_EVEN_SHARE 0.9
#define SVX_LEAST_SHARE 0.5

typedef struct svx_outside {
    svx_arena memory;
    svx_spread_blocks blocks;
    int64_t voxels;
    int64_t *in_layer[3]; /* in host memory: the voxels of each layer across each axis */
    double evenness[3];   /* the sample's least layer over its largest */
} svx_outside;

/* From any `blocks` on any rank, which hold none of the grid's voxels. Collective. */
svx_status svx_outside_attach(svx_grid *grid, svx_block_set blocks);

static inline double svx_box_voxels(const svx_grid *grid)
{
    const int64_t *shape = grid->domain.shape;
    return (double)shape[0] * (double)shape[1] * (double)shape[2];
}

/* Active or not. */
static inline double svx_sample_voxels(const svx_grid *grid)
{
    return svx_box_voxels(grid) - (grid->outside ? (double)grid->outside->voxels : 0);
}

double svx_sample_layer(const svx_grid *grid, int axis, int64_t layer);

#endif
