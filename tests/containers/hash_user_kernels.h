/* Kernels that use a hash map as its users' would, on either back end. */
#ifndef SVX_TESTS_HASH_USER_KERNELS_H
#define SVX_TESTS_HASH_USER_KERNELS_H

#include <sparvox/hash_map_view.h>

#include "kernels/backend/launch/launch.h"

/* Counts each key that is still `pending`. Odd keys go to the second map. */
SVX_MAP(test_count_keys, svx_hash_view even, odd; const uint64_t *keys; uint8_t * pending;
        uint32_t * made;)
{
    if (!a.pending[i]) return;
    svx_hash_view view = a.keys[i] % 2 ? a.odd : a.even;
    svx_hash_entry entry = svx_hash_insert(&view, a.keys[i]);
    if (!entry.value) return;
    svx_atomic_add_64(entry.value, 1);
    svx_atomic_add(a.made, entry.is_new);
    a.pending[i] = 0;
}

/* Erases, inserts or finds each of `n` keys by its place, as many times over as there are items. */
SVX_MAP(test_mix_operations, svx_hash_view view; const uint64_t *keys; size_t n;
        uint32_t * erased, *made, *found;)
{
    size_t k = i % a.n;
    if (k % 3 == 0) svx_atomic_add(a.erased, svx_hash_erase(&a.view, a.keys[k]));
    if (k % 3 == 1) svx_atomic_add(a.made, svx_hash_insert(&a.view, a.keys[k]).is_new);
    if (k % 3 == 2) {
        const uint64_t *value = svx_hash_find(&a.view, a.keys[k]);
        svx_atomic_add(a.found, value && *value == k);
    }
}

#endif
