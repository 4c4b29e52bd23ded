/* Seeded row lengths and layouts that the tests of segments and matrices share. */
#ifndef SVX_TESTS_CONTAINERS_ROWS_H
#define SVX_TESTS_CONTAINERS_ROWS_H

#include <sparvox/segments.h>

#include "support/test.h"

typedef struct test_rows {
    size_t count, entries;
    uint32_t *lengths;
    uint64_t *offsets;
    svx_layout layout;
    uint64_t seed;
} test_rows;

typedef enum test_spread {
    ALL_EMPTY,
    EVEN,
    SHORT,
    MOSTLY_EMPTY,
    POWER_LAW,
    WIDE,
    ONE_LONG
} test_spread;

static inline uint32_t test_row_length(test_spread spread, size_t row, uint64_t *seed)
{
    double u = test_uniform(seed);
    switch (spread) {
    case EVEN:
        return 3;
    case SHORT:
        return (uint32_t)(9 * u);
    case MOSTLY_EMPTY:
        return u < 0.1 ? (uint32_t)(400 * u) : 0;
    case POWER_LAW:
        return (uint32_t)(1 / (u + 0.002));
    case WIDE:
        return row < 300 ? (uint32_t)(20 + 25 * u) : 1;
    case ONE_LONG:
        return row == 37 ? 50000 : 2;
    default:
        return 0;
    }
}

static inline test_rows test_make_rows(size_t count, test_spread spread, svx_layout layout)
{
    test_rows rows = {count,
                      0,
                      (uint32_t *)test_host(count * sizeof(uint32_t)),
                      (uint64_t *)test_host((count + 1) * sizeof(uint64_t)),
                      layout,
                      8 * count + spread};
    for (size_t r = 0; r < count; r++) {
        rows.lengths[r] = test_row_length(spread, r, &rows.seed);
        rows.offsets[r + 1] = rows.entries += rows.lengths[r];
    }
    return rows;
}

/* Every layout, with no rows, one, and counts around a strip, a thread block and a CPU batch. */
static inline void test_each_rows(void **state, void (*check)(svx_context *, test_rows))
{
    static const size_t counts[] = {0, 1, 2, 17, 31, 32, 33, 63, 127, 128, 129, 257, 8193};
    for (uint32_t k = 0; k < 2 * SVX_STRIP_GROUPS; k++) {
        svx_layout layout = {k % 2 ? SVX_ROW_MAJOR : SVX_COLUMN_MAJOR, 32U >> k / 2};
        for (size_t c = 0; c < sizeof counts / sizeof *counts; c++)
            for (int spread = ALL_EMPTY; spread <= ONE_LONG; spread++) {
                /* The other layouts take a third of the cases in turn. */
                if (k > 0 && (k + c + (size_t)spread) % 3 != 0) continue;
                if (test_thinned_out()) continue;
                check((svx_context *)*state,
                      test_make_rows(counts[c], (test_spread)spread, layout));
                test_free_all(state);
            }
    }
}

static inline svx_segments *test_segments(svx_context *ctx, test_rows rows)
{
    void *lengths = test_upload(ctx, rows.lengths, rows.count * sizeof *rows.lengths);
    svx_segments *segments = NULL;
    assert_ok(ctx,
              svx_segments_create(ctx, rows.count, (uint32_t *)lengths, &rows.layout, &segments));
    return segments;
}

/* A copy of the view that the host can read on either back end. */
static inline svx_segments_view test_host_view(svx_context *ctx, svx_segments_view view)
{
    size_t bytes = svx_segments_strips(view) * sizeof(svx_strip);
    view.strips = (const svx_strip *)test_download(ctx, view.strips, bytes);
    view.ranks = (const uint8_t *)test_download(ctx, view.ranks, view.rows);
    return view;
}

#endif
