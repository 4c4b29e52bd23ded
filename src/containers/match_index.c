#include "src/containers/match_counter.h"

#include <sparvox/scan.h>

#include "kernels/backend/exchange_kernels.h"
#include "kernels/containers/match/match_kernels.h"
#include "kernels/containers/sort/sort.h"

static svx_status sort_postings(svx_arena *arena, size_t objects, svx_postings postings,
                                svx_pairs *sorted)
{
    svx_context *ctx = arena->ctx;
    uint32_t *found = SVX_NEW_ZEROS(arena, uint32_t, 1), last_bad = 0;
    *sorted = svx_pairs_take(arena, postings.count);
    SVX_TRY(arena->status);
    SVX_LAUNCH(ctx, key_postings, postings.count, postings, objects, sorted->keys, sorted->items,
               found);
    SVX_TRY(svx_copy(ctx, &last_bad, found, sizeof last_bad));
    SVX_REQUIRE(ctx, last_bad == 0,
                "posting %u needs an object below %zu and an attribute below %d", last_bad - 1,
                objects, SVX_MATCH_ATTRIBUTES);
    return svx_sort_pairs(arena, postings.count, sorted);
}

static svx_status build_index(svx_arena *memory, size_t objects, svx_postings postings,
                              svx_match_view *index)
{
    svx_context *ctx = memory->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_pairs sorted;
    SVX_TRY(sort_postings(&scratch, objects, postings, &sorted));
    uint32_t n = (uint32_t)postings.count;
    uint8_t *starts_term = SVX_NEW(&scratch, uint8_t, n);
    SVX_TRY(scratch.status);
    uint16_t *members = SVX_NEW(memory, uint16_t, n);
    SVX_TRY(memory->status);
    SVX_LAUNCH(ctx, store_postings, n, sorted.keys, sorted.items, members, starts_term);

    size_t term_count = 0;
    uint32_t *found_starts = sorted.items; /* which have been stored */
    SVX_TRY(svx_compact_indices(ctx, n, starts_term, found_starts, &term_count));
    uint64_t *terms = SVX_NEW(memory, uint64_t, term_count);
    uint32_t *starts = SVX_NEW(memory, uint32_t, term_count + 1);
    SVX_TRY(memory->status);
    SVX_LAUNCH(ctx, pack, term_count, sizeof *terms, found_starts, sorted.keys, terms);
    svx_copy_async(ctx, starts, found_starts, term_count * sizeof *starts);
    *index = (svx_match_view){svx_divide_up(objects, SVX_MATCH_CHUNK), term_count, terms, starts,
                              members};
    return svx_copy(ctx, starts + term_count, &n, sizeof n);
}

svx_status svx_match_counter_create(svx_context *ctx, size_t objects, svx_postings postings,
                                    svx_match_counter **out)
{
    *out = NULL;
    if (objects > (size_t)UINT32_MAX + 1 || postings.count > UINT32_MAX)
        return svx_fail(ctx, SVX_ERR_LIMIT,
                        "32 bits cannot number %zu objects and %zu postings; use more ranks",
                        objects, postings.count);
    SVX_REQUIRE(ctx,
                postings.count == 0 || (postings.objects && postings.attributes && postings.values),
                "an array of %zu postings is NULL", postings.count);
    SVX_SCRATCH(memory, ctx);
    svx_match_counter *counter = SVX_NEW_HOST(&memory, svx_match_counter, 1);
    SVX_TRY(memory.status);
    svx_match_view index;
    SVX_TRY(build_index(&memory, objects, postings, &index));
    *counter = (svx_match_counter){svx_arena_keep(&memory), objects, index};
    *out = counter;
    return SVX_OK;
}

void svx_match_counter_destroy(svx_match_counter *counter)
{
    if (counter) svx_arena_release(&counter->memory);
}

svx_match_view svx_match_counter_get_view(const svx_match_counter *counter)
{
    return counter->index;
}
