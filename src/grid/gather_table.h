#ifndef SVX_GRID_GATHER_TABLE_H
#define SVX_GRID_GATHER_TABLE_H

#include "kernels/grid/gather_table/gather_table_shared.h"
#include "src/grid/grid.h"

/* Tells each owned voxel of `rows` where its neighbours among `sources` are. */
svx_status svx_gather_table_create(svx_arena *arena, svx_topology topology,
                                   const svx_numbering *rows, const svx_numbering *sources,
                                   svx_gather_table *out);

#endif
