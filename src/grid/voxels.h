/* What a reader hands to the grid: blocks as bit masks, in any order, on any rank. */
#ifndef SVX_GRID_VOXELS_H
#define SVX_GRID_VOXELS_H

#include <sparvox/grid.h>

#include "core/context.h"
#include "src/grid/scan_facts.h"

/* A block's record is `planes` masks. The first marks its active voxels, of which there is at least
 * one; mask 1 + k holds bit k of their phases. A key may repeat, on one rank or on several, as long
 * as no voxel does. */
struct svx_voxels {
    svx_arena memory;
    svx_domain domain;
    size_t phases, planes, blocks;
    uint64_t *keys, *records;
    svx_scan_facts scan;
    svx_voxels *outside; /* the voxels that are no part of the sample; NULL unless any were named */
};

size_t svx_planes_for(size_t phases);

/* Checks the domain, and makes room for this rank's blocks, which the caller fills in. On failure
 * `*out` is NULL. */
svx_status svx_voxels_reserve(svx_context *ctx, const svx_domain *domain, size_t phases,
                              size_t blocks, svx_voxels **out);

#endif
