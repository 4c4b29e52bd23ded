#include "mpi/ids.h"

#include <stdlib.h>

#include <sparvox/detail/search.h>

static int compare(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

size_t svx_ids_sort(size_t count, int64_t *ids)
{
    qsort(ids, count, sizeof *ids, compare);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || ids[i] != ids[kept - 1]) ids[kept++] = ids[i];
    return kept;
}

size_t svx_ids_below(size_t count, const int64_t *ids, int64_t id)
{
    return svx_lower_bound((const uint64_t *)ids, count, (uint64_t)id);
}

svx_status svx_ids_split(svx_arena *arena, const int64_t *firsts, size_t count, const int64_t *ids,
                         int64_t **bounds)
{
    int ranks = arena->ctx->ranks;
    *bounds = SVX_NEW_HOST(arena, int64_t, (size_t)ranks + 1);
    SVX_TRY(arena->status);
    for (int rank = 1; rank < ranks; rank++)
        (*bounds)[rank] = (int64_t)svx_ids_below(count, ids, firsts[rank]);
    (*bounds)[ranks] = (int64_t)count;
    return SVX_OK;
}

svx_status svx_ids_announce(svx_arena *arena, const int64_t *firsts, size_t count, int64_t *ids,
                            svx_parcels *asked, svx_parcels *asked_of_us)
{
    *asked = (svx_parcels){ids, sizeof *ids, NULL};
    SVX_TRY(svx_ids_split(arena, firsts, count, ids, &asked->firsts));
    return svx_deliver(arena, *asked, asked_of_us);
}
