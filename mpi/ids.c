#include "mpi/ids.h"

#include <stdlib.h>

#include <sparvox/detail/search.h>

#include "kernels/containers/sort/sort.h"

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

svx_status svx_id_set_create(svx_arena *arena, size_t count, const int64_t *ids, svx_id_set *out)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    *out =
        (svx_id_set){0, SVX_NEW_HOST(arena, int64_t, count), SVX_NEW_HOST(arena, uint32_t, count)};
    SVX_TRY(arena->status);
    svx_pairs pairs = svx_pairs_take(&scratch, count);
    uint32_t *origin = SVX_NEW_HOST(&scratch, uint32_t, count);
    SVX_TRY(scratch.status);

    for (size_t i = 0; i < count; i++) origin[i] = (uint32_t)i;
    svx_copy_async(ctx, pairs.keys, ids, count * sizeof *ids);
    svx_copy_async(ctx, pairs.items, origin, count * sizeof *origin);
    SVX_TRY(svx_sort_pairs(&scratch, count, &pairs));
    svx_copy_async(ctx, out->ids, pairs.keys, count * sizeof *ids);
    SVX_TRY(svx_copy(ctx, origin, pairs.items, count * sizeof *origin));
    for (size_t i = 0; i < count; i++) {
        if (out->count == 0 || out->ids[i] != out->ids[out->count - 1])
            out->ids[out->count++] = out->ids[i];
        out->place[origin[i]] = (uint32_t)out->count - 1;
    }
    return SVX_OK;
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
