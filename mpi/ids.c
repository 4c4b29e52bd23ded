#include "mpi/ids.h"

#include <stdlib.h>
#include <string.h>

#include <sparvox/detail/search.h>

#include "kernels/backend/plan_kernels.h"
#include "kernels/containers/scan/scan.h"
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

void svx_counting_sort(size_t count, size_t groups, uint32_t *places, uint32_t *starts)
{
    /* Counted two places up, so that filling the groups leaves their starts in place. */
    for (size_t i = 0; i < count; i++) starts[places[i] + 2]++;
    for (size_t group = 2; group <= groups; group++) starts[group] += starts[group - 1];
    for (size_t i = 0; i < count; i++) places[i] = starts[places[i] + 1]++;
}

svx_status svx_parcels_group(svx_arena *arena, size_t count, size_t item_bytes, const void *items,
                             uint32_t *places, svx_parcels *out)
{
    size_t ranks = (size_t)arena->ctx->ranks;
    if (count > INT32_MAX)
        return svx_fail(arena->ctx, SVX_ERR_LIMIT, "a rank sends at most %d items at once, not %zu",
                        INT32_MAX, count);
    char *grouped = svx_arena_take(arena, SVX_MEMORY_HOST, count, item_bytes);
    uint32_t *starts = SVX_NEW_HOST(arena, uint32_t, ranks + 2);
    *out = (svx_parcels){grouped, item_bytes, SVX_NEW_HOST(arena, int64_t, ranks + 1)};
    SVX_TRY(arena->status);
    svx_counting_sort(count, ranks, places, starts);
    for (size_t rank = 0; rank <= ranks; rank++) out->firsts[rank] = starts[rank];
    for (size_t i = 0; i < count; i++)
        memcpy(grouped + places[i] * item_bytes, (const char *)items + i * item_bytes, item_bytes);
    return SVX_OK;
}

svx_status svx_id_set_on_backend(svx_arena *arena, size_t count, const int64_t *ids,
                                 svx_id_set *out)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_pairs pairs = svx_pairs_take(&scratch, count);
    uint32_t *before = SVX_NEW(&scratch, uint32_t, count + 1);
    uint64_t distinct = 0;
    SVX_TRY(scratch.status);
    svx_copy_async(ctx, pairs.keys, ids, count * sizeof *ids);
    SVX_LAUNCH(ctx, shift_indices, count, NULL, 0, pairs.items);
    SVX_TRY(svx_sort_pairs(&scratch, count, &pairs));
    SVX_LAUNCH(ctx, mark_last_repeats, count, count, pairs.keys, before);
    SVX_TRY(SVX_TWIN(ctx, svx_scan)->offsets_32(ctx, count, before, before, &distinct));

    *out = (svx_id_set){.count = distinct, .ids = SVX_NEW(arena, int64_t, distinct)};
    out->place = SVX_NEW(arena, uint32_t, count);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, drop_repeats, count, pairs.keys, pairs.items, before, out->ids, out->place);
    return SVX_OK;
}

svx_status svx_id_set_create(svx_arena *arena, size_t count, const int64_t *ids, svx_id_set *out)
{
    SVX_SCRATCH(scratch, arena->ctx);
    svx_id_set set;
    SVX_TRY(svx_id_set_on_backend(&scratch, count, ids, &set));
    out->count = set.count;
    SVX_TRY(SVX_DOWNLOAD(arena, set.ids, set.count, &out->ids));
    return SVX_DOWNLOAD(arena, set.place, count, &out->place);
}

svx_status svx_ids_distinct(svx_arena *arena, size_t count, const int64_t *ids, svx_id_set *out)
{
    SVX_SCRATCH(scratch, arena->ctx);
    svx_id_set set;
    SVX_TRY(svx_id_set_on_backend(&scratch, count, ids, &set));
    *out = (svx_id_set){.count = set.count};
    return SVX_DOWNLOAD(arena, set.ids, set.count, &out->ids);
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
