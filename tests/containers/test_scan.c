#include <math.h>
#include <string.h>

#include <sparvox/scan.h>

#include "core/context.h"
#include "core/types.h"
#include "support/test.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const svx_type scannable[] = {SVX_I32, SVX_U32, SVX_I64, SVX_U64, SVX_F32, SVX_F64};

/* Calls `check` on sizes around a warp, a thread's run and each tile of either back end. */
static void for_each_size(void **state, void (*check)(svx_context *, size_t, uint64_t *))
{
    static const size_t edges[] = {1, 32, 63, 5184, 5952, 8192, 9408, 12096, 4 * 12096};
    uint64_t seed = 1;
    for (size_t edge = 0; edge < COUNT(edges); edge++)
        for (size_t n = edges[edge] - 1; n <= edges[edge] + 1; n++) {
            check(*state, n, &seed);
            test_free_all(state);
        }
}

static void *random_bytes(size_t bytes, uint64_t *seed)
{
    uint64_t *words = test_host(bytes + 8);
    for (size_t i = 0; i <= bytes / 8; i++) words[i] = test_random(seed);
    return words;
}

/* Integers use all their bits. Floats are small and whole, so that any order sums them exactly. */
static void *random_items(svx_type type, size_t n, uint64_t *seed)
{
    void *items = random_bytes(n * svx_type_bytes(type), seed);
    for (size_t i = 0; i < n && (type == SVX_F32 || type == SVX_F64); i++) {
        double value = floor((test_uniform(seed) - 0.5) * (double)(i + 9) / 4) + 0.0;
        if (type == SVX_F32) ((float *)items)[i] = (float)value;
        if (type == SVX_F64) ((double *)items)[i] = value;
    }
    return items;
}

#define NAIVE_SCAN(T, lowest, highest)                                                             \
    do {                                                                                           \
        T sum = op == SVX_SUM ? 0 : op == SVX_MIN ? (highest) : (lowest);                          \
        for (size_t i = 0; i < n; i++) {                                                           \
            T item = ((const T *)in)[i], before = sum;                                             \
            if (op == SVX_SUM) sum += item;                                                        \
            if (op == SVX_MIN ? item < sum : op == SVX_MAX && item > sum) sum = item;              \
            ((T *)out)[i] = kind == SVX_EXCLUSIVE ? before : sum;                                  \
        }                                                                                          \
    } while (0)

static void *naive_scan(svx_scan_kind kind, svx_operator op, svx_type type, size_t n,
                        const void *in)
{
    void *out = test_host(n * svx_type_bytes(type));
    if (op == SVX_SUM && type == SVX_I32) type = SVX_U32; /* which may wrap around */
    if (op == SVX_SUM && type == SVX_I64) type = SVX_U64;
    if (type == SVX_I32) NAIVE_SCAN(int32_t, INT32_MIN, INT32_MAX);
    if (type == SVX_U32) NAIVE_SCAN(uint32_t, 0, UINT32_MAX);
    if (type == SVX_I64) NAIVE_SCAN(int64_t, INT64_MIN, INT64_MAX);
    if (type == SVX_U64) NAIVE_SCAN(uint64_t, 0, UINT64_MAX);
    if (type == SVX_F32) NAIVE_SCAN(float, -INFINITY, INFINITY);
    if (type == SVX_F64) NAIVE_SCAN(double, -INFINITY, INFINITY);
    return out;
}

/* `got` starts with `want`, and its next `rest` bytes are those of `untouched`. */
static void assert_written(svx_context *ctx, const void *got, const void *want, size_t bytes,
                           const char *untouched, size_t rest)
{
    const char *host = test_download(ctx, got, bytes + rest);
    assert_true(memcmp(host, want, bytes) == 0);
    assert_true(memcmp(host + bytes, untouched + bytes, rest) == 0);
}

/* At random, in place or not, and one item off the allocation's alignment or not. */
static void check_scan(svx_context *ctx, svx_scan_kind kind, svx_operator op, svx_type type,
                       size_t n, uint64_t *seed)
{
    size_t size = svx_type_bytes(type), shift = test_random(seed) % 2 * size;
    char *items = random_items(type, n + 2, seed);
    char *in = (char *)test_upload(ctx, items, (n + 2) * size) + shift;
    char *out = test_random(seed) % 2 ? in : test_backend(ctx, (n + 1) * size);
    const char *before = test_download(ctx, out, (n + 1) * size);
    assert_ok(ctx, svx_scan(ctx, kind, op, type, n, in, out));
    assert_written(ctx, out, naive_scan(kind, op, type, n, items + shift), n * size, before, size);
}

static void check_all_scans(svx_context *ctx, size_t n, uint64_t *seed)
{
    for (size_t type = 0; type < COUNT(scannable); type++)
        for (svx_operator op = SVX_SUM; op <= SVX_MAX; op++) {
            check_scan(ctx, SVX_INCLUSIVE, op, scannable[type], n, seed);
            check_scan(ctx, SVX_EXCLUSIVE, op, scannable[type], n, seed);
        }
}

static void scans_match_a_loop(void **state)
{
    for_each_size(state, check_all_scans);
}

static void check_offsets(svx_context *ctx, size_t n, uint64_t *seed)
{
    uint32_t *counts = random_bytes((n + 1) * sizeof *counts, seed);
    uint64_t *want = test_host((n + 1) * sizeof *want), *wide = test_backend(ctx, 8 * (n + 1));
    for (size_t i = 0; i < n; i++) want[i + 1] = want[i] + counts[i];
    assert_ok(ctx, svx_scan_offsets(ctx, n, test_upload(ctx, counts, 4 * n), wide));
    assert_written(ctx, wide, want, 8 * (n + 1), (char *)want, 0);
}

static void offsets_match_a_loop(void **state)
{
    for_each_size(state, check_offsets);
}

static uint8_t *random_flags(size_t n, double share, uint64_t *seed)
{
    uint8_t *keep = test_host(n);
    for (size_t i = 0; i < n; i++) keep[i] = test_uniform(seed) < share ? 1 << i % 8 : 0;
    return keep;
}

static void check_compaction(svx_context *ctx, svx_type type, size_t n, double share, bool in_place,
                             uint64_t *seed)
{
    size_t size = svx_type_bytes(type), shift = test_random(seed) % 2, count = 0, kept = n + 1;
    char *items = random_bytes((n + 1) * size, seed), *want = test_host(n * size);
    uint8_t *keep = random_flags(n + 1, share, seed);
    for (size_t i = shift; i < n + shift; i++)
        if (keep[i]) memcpy(want + size * count++, items + size * i, size);

    char *in = (char *)test_upload(ctx, items, (n + 1) * size) + shift * size;
    char *out = in_place ? in : test_backend(ctx, n * size);
    const char *before = test_download(ctx, out, n * size);
    keep = (uint8_t *)test_upload(ctx, keep, n + 1) + shift;
    assert_ok(ctx, svx_compact(ctx, type, n, in, keep, out, &kept));
    assert_int_equal(kept, count);
    assert_written(ctx, out, want, count * size, before, (n - count) * size);
}

static void check_indices(svx_context *ctx, size_t n, double share, uint64_t *seed)
{
    uint8_t *keep = random_flags(n, share, seed);
    uint32_t *want = test_host(4 * n), *out = test_backend(ctx, 4 * n);
    size_t count = 0, kept = n + 1;
    for (uint32_t i = 0; i < n; i++)
        if (keep[i]) want[count++] = i;
    const char *before = test_download(ctx, out, 4 * n);
    assert_ok(ctx, svx_compact_indices(ctx, n, test_upload(ctx, keep, n), out, &kept));
    assert_int_equal(kept, count);
    assert_written(ctx, out, want, 4 * count, before, 4 * (n - count));
}

static void check_all_compactions(svx_context *ctx, size_t n, uint64_t *seed)
{
    static const double shares[] = {0, 0.001, 0.5, 1};
    static const svx_type types[] = {SVX_U8, SVX_F32, SVX_I64};
    for (size_t share = 0; share < COUNT(shares); share++) {
        check_indices(ctx, n, shares[share], seed);
        for (size_t type = 0; type < COUNT(types); type++) {
            check_compaction(ctx, types[type], n, shares[share], false, seed);
            check_compaction(ctx, types[type], n, shares[share], true, seed);
        }
    }
}

static void compaction_matches_a_loop(void **state)
{
    for_each_size(state, check_all_compactions);
}

/* In place and with few items dropped, each tile writes over the one just before it. */
static void many_tiles_on_several_threads(void **state)
{
    svx_context *ctx = *state;
    int threads = ctx->threads;
    ctx->threads = 3;
    uint64_t seed = 2;
    check_scan(ctx, SVX_EXCLUSIVE, SVX_SUM, SVX_U64, 4000001, &seed);
    test_free_all(state);
    check_compaction(ctx, SVX_U64, 4000001, 0.999, true, &seed);
    ctx->threads = threads;
}

static void float_sums_are_accurate_and_repeat_bit_for_bit(void **state)
{
    svx_context *ctx = *state;
    enum { N = 3000000 };
    uint64_t seed = 3;
    float *items = test_host(N * sizeof *items), *first = NULL;
    for (size_t i = 0; i < N; i++) items[i] = (float)test_uniform(&seed);
    float *in = test_upload(ctx, items, N * sizeof *in), *out = test_backend(ctx, N * sizeof *in);
    int threads = ctx->threads;
    for (ctx->threads = 1; ctx->threads <= 5; ctx->threads++) {
        assert_ok(ctx, svx_scan(ctx, SVX_INCLUSIVE, SVX_SUM, SVX_F32, N, in, out));
        if (!first) first = test_download(ctx, out, N * sizeof *out);
        assert_written(ctx, out, first, N * sizeof *out, (char *)first, 0);
    }
    ctx->threads = threads;
    double sum = 0;
    for (size_t i = 0; i < N; i++) assert_close(first[i], sum += items[i], 5e-6);
}

static void extremes_skip_nan(void **state)
{
    svx_context *ctx = *state;
    double items[] = {NAN, -3, NAN, -5, -1}, *out = test_backend(ctx, sizeof items);
    double lowest[] = {INFINITY, -3, -3, -5, -5}, highest[] = {-INFINITY, -3, -3, -3, -1};
    const double *in = test_upload(ctx, items, sizeof items);
    assert_ok(ctx, svx_scan(ctx, SVX_INCLUSIVE, SVX_MIN, SVX_F64, COUNT(items), in, out));
    assert_memory_equal(test_download(ctx, out, sizeof items), lowest, sizeof items);
    assert_ok(ctx, svx_scan(ctx, SVX_INCLUSIVE, SVX_MAX, SVX_F64, COUNT(items), in, out));
    assert_memory_equal(test_download(ctx, out, sizeof items), highest, sizeof items);
}

static void bad_arguments_are_refused(void **state)
{
    svx_context *ctx = *state;
    void *some = test_backend(ctx, 16);
    size_t kept;
    svx_status refusals[] = {svx_scan(ctx, 2, SVX_SUM, SVX_U32, 1, some, some),
                             svx_scan(ctx, SVX_INCLUSIVE, SVX_OR, SVX_U32, 1, some, some),
                             svx_scan(ctx, SVX_INCLUSIVE, SVX_SUM, SVX_U8, 1, some, some),
                             svx_scan(ctx, SVX_INCLUSIVE, SVX_SUM, SVX_U32, 1, some, NULL),
                             svx_scan_offsets(ctx, 0, some, NULL),
                             svx_scan_offsets(ctx, 1, some, some),
                             svx_compact(ctx, SVX_F64 + 1, 1, some, some, some, &kept),
                             svx_compact(ctx, SVX_U8, 1, NULL, some, some, &kept),
                             svx_compact_indices(ctx, 1, NULL, some, &kept)};
    for (size_t i = 0; i < COUNT(refusals); i++) assert_int_equal(refusals[i], SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_compact_indices(ctx, (1ULL << 32) + 1, some, some, &kept),
                  SVX_ERR_LIMIT);
    assert_ok(ctx, svx_scan(ctx, SVX_INCLUSIVE, SVX_SUM, SVX_U32, 0, NULL, NULL));
    assert_ok(ctx, svx_compact(ctx, SVX_U64, 0, NULL, NULL, NULL, &kept));
}

TEST_MAIN(TEST(scans_match_a_loop), TEST(offsets_match_a_loop), TEST(compaction_matches_a_loop),
          TEST(many_tiles_on_several_threads), TEST(float_sums_are_accurate_and_repeat_bit_for_bit),
          TEST(extremes_skip_nan), TEST(bad_arguments_are_refused))
