/* Binary search for code that both back ends share. Not part of the API. */
#ifndef SVX_DETAIL_SEARCH_H
#define SVX_DETAIL_SEARCH_H

#include <sparvox/detail/portable.h>

/* How many of `n` ascending keys lie below `key`. The steps taken depend on `n` alone. */
SVX_FN size_t svx_lower_bound(const uint64_t *keys, size_t n, uint64_t key)
{
    if (n == 0) return 0;
    size_t first = 0;
    for (; n > 1; n -= n / 2) first += keys[first + n / 2 - 1] < key ? n / 2 : 0;
    return first + (keys[first] < key);
}

#endif
