/* Moving items between an array and a packed buffer. Items are 1 or 4 bytes, or a multiple of 8. */
#ifndef SVX_KERNELS_BACKEND_EXCHANGE_KERNELS_H
#define SVX_KERNELS_BACKEND_EXCHANGE_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/containers/sparse/element_shared.h"

SVX_FN void svx_move_item(size_t bytes, void *to, size_t to_item, const void *from,
                          size_t from_item)
{
    if (bytes == 1) ((uint8_t *)to)[to_item] = ((const uint8_t *)from)[from_item];
    if (bytes == 4) ((uint32_t *)to)[to_item] = ((const uint32_t *)from)[from_item];
    for (size_t words = bytes / 8, k = 0; k < words; k++)
        ((uint64_t *)to)[to_item * words + k] = ((const uint64_t *)from)[from_item * words + k];
}

SVX_MAP(pack, size_t item_bytes; const uint32_t *index; const void *items; void *packed;)
{
    svx_move_item(a.item_bytes, a.packed, i, a.items, a.index[i]);
}

/* Without an `index`, the items keep their order. */
SVX_MAP(unpack, size_t item_bytes; const uint32_t *index; const void *packed; void *items;)
{
    svx_move_item(a.item_bytes, a.items, a.index ? a.index[i] : i, a.packed, i);
}

SVX_MAP(combine_into, svx_record_format format; const uint32_t *index; const void *packed;
        void *items;)
{
    uint64_t own = svx_element_load(a.format, a.items, a.index[i], 0);
    uint64_t theirs = svx_element_load(a.format, a.packed, i, 0);
    svx_element_store(a.format, a.items, a.index[i], 0, svx_element_combine(a.format, own, theirs));
}

#endif
