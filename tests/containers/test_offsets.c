/* The library's own 32-bit offsets, which replace their counts. */
#include <string.h>

#include "src/containers/offsets.h"
#include "support/test.h"

static void offsets_match_a_loop(void **state)
{
    static const size_t edges[] = {1, 32, 63, 5184, 5952, 8192, 9408, 12096, 4 * 12096};
    svx_context *ctx = *state;
    uint64_t seed = 1;
    for (size_t edge = 0; edge < sizeof edges / sizeof *edges; edge++)
        for (size_t n = edges[edge] - 1; n <= edges[edge] + 1; n++) {
            size_t bytes = (n + 2) * sizeof(uint32_t), total = 1;
            uint32_t *counts = test_host(bytes), *want = test_host(bytes);
            for (size_t i = 0; i < n + 2; i++) counts[i] = (uint32_t)(test_random(&seed) % 513);
            for (size_t i = 0; i < n; i++) want[i + 1] = want[i] + counts[i];
            want[n + 1] = counts[n + 1]; /* past the end, so untouched */
            uint32_t *offsets = test_upload(ctx, counts, bytes);
            assert_ok(ctx, svx_counts_to_offsets(ctx, n, offsets, &total));
            assert_int_equal(total, want[n]);
            assert_memory_equal(test_download(ctx, offsets, bytes), want, bytes);
        }
}

static void offsets_past_32_bits_are_refused(void **state)
{
    svx_context *ctx = *state;
    size_t total;
    uint32_t fits[] = {UINT32_MAX - 1, 1, 7}, wraps_to_zero[] = {1U << 31, 1U << 31, 7};
    assert_ok(ctx, svx_counts_to_offsets(ctx, 2, test_upload(ctx, fits, sizeof fits), &total));
    assert_int_equal(total, UINT32_MAX);
    assert_status(ctx, svx_counts_to_offsets(ctx, 2, test_upload(ctx, wraps_to_zero, 12), &total),
                  SVX_ERR_LIMIT);

    enum { N = 100000 }; /* no tile overflows on its own */
    uint32_t *counts = test_host((N + 1) * sizeof *counts);
    for (size_t i = 0; i < N; i++) counts[i] = 200000;
    counts = test_upload(ctx, counts, (N + 1) * sizeof *counts);
    assert_status(ctx, svx_counts_to_offsets(ctx, N, counts, &total), SVX_ERR_LIMIT);
    assert_non_null(strstr(svx_context_message(ctx), "5 times as many ranks"));
}

TEST_MAIN(TEST(offsets_match_a_loop), TEST(offsets_past_32_bits_are_refused))
