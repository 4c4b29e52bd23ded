/* Looking keys up in a sparse vector, and emptying the slots that kernels have filled. */
#ifndef SVX_KERNELS_CONTAINERS_SPARSE_ACCESS_KERNELS_H
#define SVX_KERNELS_CONTAINERS_SPARSE_ACCESS_KERNELS_H

#include <sparvox/sparse_vector_view.h>

#include "kernels/containers/sort/sort.h"
#include "kernels/containers/sparse/element_shared.h"

SVX_MAP(find_positions, svx_sparse_view view; const uint64_t *keys; size_t * positions;)
{
    a.positions[i] = svx_sparse_find(&a.view, a.keys[i]);
}

/* Lists the slots in use, with their sequence numbers if there are any. `used` has been scanned. */
SVX_MAP(list_used_slots, svx_sparse_slots slots; const uint64_t *sequence; svx_pairs out;)
{
    uint32_t block = (uint32_t)i / a.slots.per_block;
    uint32_t place = a.slots.used[block] + (uint32_t)i % a.slots.per_block;
    if (place >= a.slots.used[block + 1]) return;
    a.out.items[place] = (uint32_t)i;
    if (a.sequence) a.out.keys[place] = a.sequence[i];
}

/* Without `rows`, every record is a copy of the first. */
SVX_MAP(gather_records, svx_record_format format; const uint32_t *rows; const void *from; void *to;)
{
    svx_record_share share = svx_share_of(a.format, i);
    size_t row = a.rows ? a.rows[share.record] : 0;
    for (size_t e = share.element; e < a.format.width; e += a.format.lanes)
        svx_element_store(a.format, a.to, share.record, e,
                          svx_element_load(a.format, a.from, row, e));
}

#endif
