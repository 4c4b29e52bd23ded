/* Packing some values of several fields into one array, and unpacking them. */
#ifndef SVX_KERNELS_GRID_LINKS_ROUTE_KERNELS_H
#define SVX_KERNELS_GRID_LINKS_ROUTE_KERNELS_H

#include "kernels/backend/launch/launch.h"

typedef struct svx_route_entry {
    uint32_t row, field;
} svx_route_entry;

typedef struct svx_route_field {
    char *values;
    size_t bytes;
} svx_route_field;

/* Per voxel of a halo, which lies at rows[i], or else at first + i. It has an entry for each field
 * that is `wanted` by a step that reaches it. This counts those, or once there are `entries`, lists
 * them. */
SVX_MAP(list_route_entries, const uint32_t *rows; size_t first; const uint32_t *reached_by;
        size_t fields; const uint32_t *wanted; uint32_t * offsets; svx_route_entry * entries;)
{
    uint32_t steps = a.reached_by ? a.reached_by[i] : UINT32_MAX, found = 0;
    svx_route_entry entry = {a.rows ? a.rows[i] : (uint32_t)(a.first + i), 0};
    for (; entry.field < a.fields; entry.field++) {
        if (!(a.wanted[entry.field] & steps)) continue;
        if (a.entries) a.entries[a.offsets[i] + found] = entry;
        found++;
    }
    if (!a.entries) a.offsets[i] = found;
}

/* Per entry, which has `width` bytes in `packed`. */
SVX_MAP(move_entries, const svx_route_entry *entries; const svx_route_field *fields; bool unpacks;
        size_t width; char *packed;)
{
    svx_route_entry entry = a.entries[i];
    svx_route_field field = a.fields[entry.field];
    char *value = field.values + entry.row * field.bytes, *place = a.packed + i * a.width;
    void *to = a.unpacks ? value : place;
    const void *from = a.unpacks ? place : value;
    if (field.bytes == 1) *(uint8_t *)to = *(const uint8_t *)from;
    if (field.bytes == 4) *(uint32_t *)to = *(const uint32_t *)from;
    if (field.bytes == 8) *(uint64_t *)to = *(const uint64_t *)from;
}

#endif
