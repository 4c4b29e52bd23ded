#include <string.h>

#include <sparvox/scan.h>

#include "support/test.h"

/* This rank's part of a sequence in which rank `empty` has nothing. */
static svx_range part_of(const svx_context *ctx, int empty)
{
    svx_range part = {0};
    for (int rank = 0; rank < svx_context_ranks(ctx); rank++) {
        size_t count = rank == empty ? 0 : 20011 + 777 * (size_t)rank;
        if (rank == svx_context_rank(ctx)) part.count = count, part.first = part.total;
        part.total += (int64_t)count;
    }
    return part;
}

static void sums_continue_from_rank_to_rank(void **state)
{
    svx_context *ctx = *state;
    for (int empty = 0; empty <= svx_context_ranks(ctx); empty++) {
        svx_range part = part_of(ctx, empty);
        size_t n = part.count;
        int64_t *odd = test_host(n * sizeof *odd);
        for (size_t i = 0; i < n; i++) odd[i] = 2 * (part.first + (int64_t)i) + 1;
        odd = test_upload(ctx, odd, n * sizeof *odd);
        assert_ok(ctx, svx_scan_global(ctx, SVX_EXCLUSIVE, SVX_SUM, SVX_I64, n, odd, odd));
        const int64_t *squares = test_download(ctx, odd, n * sizeof *odd);
        for (int64_t at = part.first; at < part.first + (int64_t)n; at++)
            assert_int_equal(squares[at - part.first], at * at);
    }
}

/* The items are negative, so that an empty rank which contributed 0 would show. */
static void maxima_continue_from_rank_to_rank(void **state)
{
    svx_context *ctx = *state;
    for (int empty = 0; empty <= svx_context_ranks(ctx); empty++) {
        svx_range part = part_of(ctx, empty);
        size_t n = part.count, total = (size_t)part.total;
        uint64_t seed = 4;
        float *all = test_host(total * sizeof *all), *want = test_host(total * sizeof *want);
        for (size_t i = 0; i < total; i++) {
            all[i] = (float)(-1 - test_uniform(&seed));
            want[i] = i > 0 && want[i - 1] > all[i] ? want[i - 1] : all[i];
        }
        float *in = test_upload(ctx, all + part.first, 4 * n), *out = test_backend(ctx, 4 * n);
        assert_ok(ctx, svx_scan_global(ctx, SVX_INCLUSIVE, SVX_MAX, SVX_F32, n, in, out));
        assert_memory_equal(test_download(ctx, out, 4 * n), want + part.first, 4 * n);
    }
}

static void compaction_numbers_the_kept_items(void **state)
{
    svx_context *ctx = *state;
    for (int empty = 0; empty <= svx_context_ranks(ctx); empty++) {
        svx_range part = part_of(ctx, empty), kept;
        size_t n = part.count;
        int64_t *items = test_host(n * sizeof *items);
        uint8_t *keep = test_host(n);
        for (size_t i = 0; i < n; i++) keep[i] = (items[i] = part.first + (int64_t)i) % 3 == 0;
        items = test_upload(ctx, items, n * sizeof *items);
        keep = test_upload(ctx, keep, n);
        assert_ok(ctx, svx_compact_global(ctx, SVX_I64, n, items, keep, items, &kept));
        assert_int_equal(kept.first, (part.first + 2) / 3);
        assert_int_equal(kept.first + kept.count, (part.first + n + 2) / 3);
        assert_int_equal(kept.total, (part.total + 2) / 3);
        const int64_t *got = test_download(ctx, items, n * sizeof *items);
        for (size_t i = 0; i < kept.count; i++) assert_int_equal(got[i], 3 * (kept.first + i));
    }
}

static void one_rank_s_mistake_fails_all(void **state)
{
    svx_context *ctx = *state;
    void *fine = test_backend(ctx, 8);
    void *in = svx_context_rank(ctx) == svx_context_ranks(ctx) - 1 ? NULL : fine;
    svx_range kept;
    assert_status(ctx, svx_scan_global(ctx, SVX_INCLUSIVE, SVX_SUM, SVX_U32, 1, in, fine),
                  SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_compact_global(ctx, SVX_U32, 1, in, fine, fine, &kept),
                  SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), "is NULL"));
}

static void ranks_that_disagree_are_refused(void **state)
{
    svx_context *ctx = *state;
    bool odd = svx_context_rank(ctx) == 1;
    svx_status want = svx_context_ranks(ctx) > 1 ? SVX_ERR_ARGUMENT : SVX_OK;
    svx_scan_kind kind = odd ? SVX_EXCLUSIVE : SVX_INCLUSIVE;
    svx_operator op = odd ? SVX_MAX : SVX_SUM;
    svx_type type = odd ? SVX_U64 : SVX_U32;
    void *item = test_backend(ctx, 8), *keep = test_backend(ctx, 1);
    svx_range kept;
    assert_status(ctx, svx_scan_global(ctx, kind, SVX_SUM, SVX_U32, 1, item, item), want);
    assert_status(ctx, svx_scan_global(ctx, SVX_INCLUSIVE, op, SVX_U32, 1, item, item), want);
    assert_status(ctx, svx_scan_global(ctx, SVX_INCLUSIVE, SVX_SUM, type, 1, item, item), want);
    assert_status(ctx, svx_compact_global(ctx, type, 1, item, keep, item, &kept), want);
    assert_ok(ctx, svx_scan_global(ctx, SVX_INCLUSIVE, SVX_SUM, SVX_U32, 1, item, item));
}

TEST_MAIN(TEST(ranks_that_disagree_are_refused), TEST(sums_continue_from_rank_to_rank),
          TEST(maxima_continue_from_rank_to_rank), TEST(compaction_numbers_the_kept_items),
          TEST(one_rank_s_mistake_fails_all))
