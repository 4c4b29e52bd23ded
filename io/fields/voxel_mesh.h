/* One rank's voxels as cells that share their corners. Corner (z, y, x) is the lowest of the voxel
 * of those coordinates, so the corners form blocks too, and are numbered like voxels. */
#ifndef SVX_IO_FIELDS_VOXEL_MESH_H
#define SVX_IO_FIELDS_VOXEL_MESH_H

#include "io/fields/snapshot.h"

enum { SVX_CELL_CORNERS = 8 };

typedef struct svx_voxel_mesh {
    const svx_snapshot *snapshot;
    size_t blocks; /* of corners */
    int64_t *keys;
    uint64_t *masks;
    int64_t *offsets; /* of each word's first corner, and then their number */
} svx_voxel_mesh;

svx_status svx_voxel_mesh_create(svx_arena *arena, const svx_snapshot *snapshot,
                                 svx_voxel_mesh *out);

static inline int64_t svx_voxel_mesh_corners(const svx_voxel_mesh *mesh)
{
    return mesh->offsets[mesh->blocks * SVX_BLOCK_WORDS];
}

/* Writes x, y and z of each corner in one of the mesh's blocks. Returns how many corners. */
size_t svx_voxel_mesh_points(const svx_voxel_mesh *mesh, size_t block, double *points);
/* Writes the corners of each voxel in one of the snapshot's blocks: corner q is one up in x, y and
 * z for its bits 0, 1 and 2. Returns how many voxels. */
size_t svx_voxel_mesh_cells(const svx_voxel_mesh *mesh, size_t block, int64_t *corners);

#endif
