/* A pass over tiles of rows, split so that the interior can be computed while the ghosts travel.
 * The other tiles are the border: they may read ghosts. */
#ifndef SVX_KERNELS_BACKEND_SPLIT_SHARED_H
#define SVX_KERNELS_BACKEND_SPLIT_SHARED_H

#include <sparvox/detail/portable.h>

typedef enum svx_part { SVX_WHOLE, SVX_INTERIOR, SVX_BORDER, SVX_NO_PART } svx_part;

/* The interior tiles in ascending order, and then the border's. Without ghosts there is no list. */
typedef struct svx_split {
    const uint32_t *order;
    size_t interior;
} svx_split;

/* Without an `order`, these are the first `count` tiles. */
typedef struct svx_tile_list {
    const uint32_t *order;
    size_t count;
} svx_tile_list;

SVX_FN svx_tile_list svx_tiles_of(svx_split split, size_t tiles, svx_part part)
{
    svx_tile_list list = {NULL, part == SVX_BORDER ? 0 : tiles};
    if (!split.order || part == SVX_WHOLE) return list;
    list.order = split.order + (part == SVX_BORDER ? split.interior : 0);
    list.count = part == SVX_BORDER ? tiles - split.interior : split.interior;
    return list;
}

SVX_FN size_t svx_listed_tile(svx_tile_list list, size_t k)
{
    return list.order ? list.order[k] : k;
}

#endif
