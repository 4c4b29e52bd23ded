/* What the writers of fields work from: one rank's own blocks and values, in host memory. */
#ifndef SVX_IO_FIELDS_SNAPSHOT_H
#define SVX_IO_FIELDS_SNAPSHOT_H

#include <sparvox/output.h>

#include "src/grid/grid.h"

typedef struct svx_snapshot_array {
    const char *name;
    svx_type type;
    size_t components;
    bool is_vector;         /* the components are z, y and x */
    const svx_field *whole; /* the array of fields that they are the parts of, or NULL */
    const void **values;
} svx_snapshot_array;

typedef struct svx_snapshot {
    svx_context *ctx;
    const svx_domain *domain;
    size_t blocks, voxels, count;
    const uint64_t *keys;
    svx_numbering_view numbering;
    svx_snapshot_array *arrays; /* `count` of them */
} svx_snapshot;

/* Checks the arguments of svx_output_write. The snapshot lasts while the grid is left alone. */
svx_status svx_snapshot_take(svx_arena *arena, const svx_grid *grid, size_t count,
                             const svx_output_array *arrays, svx_snapshot *out);

/* The formats. Both are collective. */
svx_status svx_vtkhdf_write(const svx_snapshot *snapshot, const char *path);
svx_status svx_imagej_write(const svx_snapshot *snapshot, const char *path);

#endif
