/* From a user's compressed rows or triplets to checked compressed rows. */
#ifndef SVX_KERNELS_CONTAINERS_SEGMENTS_ENTRIES_KERNELS_H
#define SVX_KERNELS_CONTAINERS_SEGMENTS_ENTRIES_KERNELS_H

#include <sparvox/detail/atomic.h>
#include <sparvox/detail/search.h>
#include <sparvox/local_matrix.h>

#include "kernels/backend/launch/launch.h"

/* `*stray` becomes the largest index that is not below `limit`, and `*found` not 0. */
SVX_MAP(find_stray_index, const uint32_t *indices; size_t limit; bool padded;
        uint32_t * found, *stray;)
{
    if (a.indices[i] < a.limit || (a.padded && a.indices[i] == SVX_NO_COLUMN)) return;
    svx_atomic_or(a.found, 1);
    svx_atomic_max(a.stray, a.indices[i]);
}

/* Runs over the `rows` + 1 offsets. A length that 32 bits cannot hold is left to be refused. */
SVX_MAP(lengths_of_offsets, const uint64_t *offsets; size_t rows, entries; uint32_t * lengths;
        uint32_t * disorder;)
{
    uint64_t here = a.offsets[i];
    bool fits = i < a.rows ? here <= a.offsets[i + 1] : here == a.entries;
    if (!fits || (i == 0 && here != 0)) svx_atomic_or(a.disorder, 1);
    if (i < a.rows) a.lengths[i] = (uint32_t)svx_min_size(a.offsets[i + 1] - here, UINT32_MAX);
}

SVX_MAP(key_triplets, const uint32_t *rows, *columns; uint64_t * keys; uint32_t * items;)
{
    a.keys[i] = (uint64_t)a.rows[i] << 32 | a.columns[i];
    a.items[i] = (uint32_t)i;
}

SVX_MAP(mark_first_triplets, const uint64_t *keys; uint32_t * is_first;)
{
    a.is_first[i] = i == 0 || a.keys[i] != a.keys[i - 1];
}

/* The first triplet of each place adds up the others, in double precision and in their order. */
SVX_MAP(merge_triplets, size_t count; const uint64_t *keys; const uint32_t *items, *entry_of;
        bool single; const void *given; uint32_t * columns; void *values;)
{
    uint32_t entry = a.entry_of[i];
    if (entry == a.entry_of[i + 1]) return;
    double sum = 0;
    for (size_t k = i; k < a.count && a.keys[k] == a.keys[i]; k++)
        sum +=
            a.single ? ((const float *)a.given)[a.items[k]] : ((const double *)a.given)[a.items[k]];
    a.columns[entry] = (uint32_t)a.keys[i];
    if (a.single)
        ((float *)a.values)[entry] = (float)sum;
    else
        ((double *)a.values)[entry] = sum;
}

SVX_MAP(offsets_of_triplets, size_t count; const uint64_t *keys; const uint32_t *entry_of;
        uint64_t * offsets;)
{
    a.offsets[i] = a.entry_of[svx_lower_bound(a.keys, a.count, (uint64_t)i << 32)];
}

#endif
