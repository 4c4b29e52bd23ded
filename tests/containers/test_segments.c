#include <math.h>
#include <string.h>

#include <sparvox/detail/strip.h>

#include "containers/rows.h"
#include "core/types.h"

static test_rows given_rows(size_t count, uint32_t *lengths, svx_order order, uint32_t strip_rows)
{
    return (test_rows){.count = count, .lengths = lengths, .layout = {order, strip_rows}};
}

static void lays_out_the_worked_example(void **state)
{
    uint32_t lengths[] = {2, 5, 1, 3, 2, 7};
    static const uint32_t sizes[] = {2, 5, 2, 3, 2, 7};
    static const uint8_t ranks[] = {2, 0, 3, 1, 1, 0};
    static const size_t slots[2][6][7] = {
        [SVX_COLUMN_MAJOR] =
            {{2, 6}, {0, 4, 8, 10, 11}, {3, 7}, {1, 5, 9}, {13, 15}, {12, 14, 16, 17, 18, 19, 20}},
        [SVX_ROW_MAJOR] = {
            {4, 5}, {0, 1, 8, 10, 11}, {6, 7}, {2, 3, 9}, {14, 15}, {12, 13, 16, 17, 18, 19, 20}}};
    for (svx_order order = SVX_COLUMN_MAJOR; order <= SVX_ROW_MAJOR; order++) {
        svx_segments *segments = test_segments(*state, given_rows(6, lengths, order, 4));
        svx_segments_view view = test_host_view(*state, svx_segments_get_view(segments));
        assert_int_equal(svx_segments_slots(segments), 21);
        assert_memory_equal(view.ranks, ranks, sizeof ranks);
        for (size_t r = 0; r < 6; r++) {
            svx_segment row = svx_segments_row(view, r);
            assert_int_equal(svx_segment_size(row), sizes[r]);
            for (uint32_t j = 0; j < sizes[r]; j++)
                assert_int_equal(svx_segment_slot(row, j), slots[order][r][j]);
        }
        svx_segments_destroy(segments);
    }
}

/* Cutting each group one rank earlier would take 2030 slots. */
static void one_long_row_gets_no_padding(void **state)
{
    uint32_t lengths[32];
    for (size_t r = 0; r < 32; r++) lengths[r] = r == 11 ? 1000 : 1;
    svx_segments *segments = test_segments(*state, given_rows(32, lengths, SVX_COLUMN_MAJOR, 32));
    assert_int_equal(svx_segments_slots(segments), 1031);
    svx_segments_destroy(segments);
}

/* The definition, spelled out for one strip. Returns where the next strip starts. */
static size_t check_strip(svx_segments_view view, test_rows rows, size_t first, size_t start)
{
    uint32_t width = rows.layout.strip_rows, length[32] = {0}, filled[32] = {0};
    size_t row[32];
    for (uint32_t k = 0, p; k < width; k++) {
        uint32_t mine = first + k < rows.count ? rows.lengths[first + k] : 0;
        for (p = k; p > 0 && length[p - 1] < mine; p--)
            length[p] = length[p - 1], row[p] = row[p - 1];
        length[p] = mine, row[p] = first + k;
    }
    for (uint32_t height = width, cut = 0; height > 0; cut = length[height / 2], height /= 2) {
        size_t across = length[height / 2] - cut;
        for (size_t p = 0; p < height && row[p] < rows.count; p++)
            for (size_t j = 0; j < across; j++)
                assert_int_equal(
                    svx_segment_slot(svx_segments_row(view, row[p]), filled[p]++),
                    start + (view.order == SVX_ROW_MAJOR ? p * across + j : j * height + p));
        start += height * across;
    }
    for (size_t p = 0; p < width && row[p] < rows.count; p++) {
        svx_segment segment = svx_segments_row(view, row[p]);
        assert_true(filled[p] >= length[p]);
        assert_int_equal(svx_segment_size(segment), filled[p]);
        assert_int_equal(svx_segment_slot(segment, filled[p]), SVX_NO_SLOT);
        assert_int_equal(svx_segment_slot(segment, UINT32_MAX), SVX_NO_SLOT);
    }
    return start;
}

static void check_layout(svx_context *ctx, test_rows rows)
{
    svx_segments *segments = test_segments(ctx, rows);
    svx_segments_view view = test_host_view(ctx, svx_segments_get_view(segments));
    size_t slots = 0;
    for (size_t first = 0; first < rows.count; first += rows.layout.strip_rows)
        slots = check_strip(view, rows, first, slots);
    assert_int_equal(svx_segments_slots(segments), slots);
    assert_true(slots < 2 * rows.entries || slots == 0);
    svx_segments_destroy(segments);
}

static void follows_the_tight_rule(void **state)
{
    test_each_rows(state, check_layout);
}

static void numbers_more_than_32_bits_of_slots(void **state)
{
    enum { ROWS = 100 };
    uint32_t lengths[ROWS];
    for (size_t r = 0; r < ROWS; r++) lengths[r] = SVX_MAX_ROW_LENGTH;
    svx_segments *segments = test_segments(*state, given_rows(ROWS, lengths, SVX_COLUMN_MAJOR, 32));
    svx_segment last =
        svx_segments_row(test_host_view(*state, svx_segments_get_view(segments)), ROWS - 1);
    size_t slots = (size_t)ROWS * SVX_MAX_ROW_LENGTH;
    assert_int_equal(svx_segments_slots(segments), slots);
    assert_int_equal(svx_segment_slot(last, SVX_MAX_ROW_LENGTH - 1), slots - 1);
    svx_segments_destroy(segments);
}

/* Items are whole numbers, so sums are exact in any order and any type holds them. */
static void store(void *items, svx_type type, size_t i, double value)
{
    if (type == SVX_I32) ((int32_t *)items)[i] = (int32_t)fmin(fmax(value, INT32_MIN), INT32_MAX);
    if (type == SVX_U32) ((uint32_t *)items)[i] = (uint32_t)fmin(fmax(value, 0), UINT32_MAX);
    if (type == SVX_I64)
        ((int64_t *)items)[i] = isinf(value) ? (value > 0 ? INT64_MAX : INT64_MIN) : (int64_t)value;
    if (type == SVX_U64)
        ((uint64_t *)items)[i] = isinf(value) ? (value > 0 ? UINT64_MAX : 0) : (uint64_t)value;
    if (type == SVX_F32) ((float *)items)[i] = (float)value;
    if (type == SVX_F64) ((double *)items)[i] = value;
}

static void check_reduction(svx_context *ctx, const svx_segments *segments, test_rows rows,
                            svx_operator op, svx_type type)
{
    size_t bytes = svx_type_bytes(type);
    double identity = op == SVX_SUM ? 0 : op == SVX_MIN ? INFINITY : -INFINITY;
    double lowest = type == SVX_U32 || type == SVX_U64 ? 1 : -100;
    void *items = test_host(rows.entries * bytes), *want = test_host(rows.count * bytes);
    void *padding = test_host(bytes);
    store(padding, type, 0, identity);
    for (size_t r = 0; r < rows.count; r++) {
        double result = identity;
        for (size_t k = rows.offsets[r]; k < rows.offsets[r + 1]; k++) {
            double item = lowest + (double)(test_random(&rows.seed) % 200);
            store(items, type, k, item);
            result = op == SVX_SUM ? result + item : (op == SVX_MIN ? fmin : fmax)(result, item);
        }
        store(want, type, r, result);
    }
    void *values = test_backend(ctx, svx_segments_slots(segments) * bytes);
    void *got = test_backend(ctx, rows.count * bytes);
    assert_ok(
        ctx, svx_segments_pack(segments, type, test_upload(ctx, rows.offsets, (rows.count + 1) * 8),
                               test_upload(ctx, items, rows.entries * bytes), padding, values));
    assert_ok(ctx, svx_segments_reduce(segments, op, type, values, got));
    assert_memory_equal(test_download(ctx, got, rows.count * bytes), want, rows.count * bytes);
}

static void check_reductions(svx_context *ctx, test_rows rows)
{
    svx_segments *segments = test_segments(ctx, rows);
    for (svx_type type = SVX_I32; type <= SVX_F64; type++)
        for (svx_operator op = SVX_SUM; op <= SVX_MAX; op++)
            if (rows.count == 129 || (rows.count + type + op) % 3 == 0)
                check_reduction(ctx, segments, rows, op, type);
    svx_segments_destroy(segments);
}

static void reduces_packed_rows(void **state)
{
    test_each_rows(state, check_reductions);
}

static void extremes_skip_nan(void **state)
{
    svx_context *ctx = *state;
    test_rows rows = test_make_rows(33, EVEN, (svx_layout){SVX_COLUMN_MAJOR, 32});
    svx_segments *segments = test_segments(ctx, rows);
    float values[99], *got = test_backend(ctx, 33 * sizeof *got);
    for (size_t slot = 0; slot < 99; slot++) values[slot] = slot % 3 ? NAN : 7;
    for (svx_operator op = SVX_MIN; op <= SVX_MAX; op++) {
        assert_ok(ctx, svx_segments_reduce(segments, op, SVX_F32,
                                           test_upload(ctx, values, sizeof values), got));
        const float *results = test_download(ctx, got, 33 * sizeof *got);
        for (size_t r = 0; r < 33; r++) assert_true(results[r] == 7);
    }
    svx_segments_destroy(segments);
}

SVX_FN uint64_t weighted_slot(int unused, size_t slot, uint64_t own)
{
    (void)unused;
    return own * (slot + 1);
}
SVX_DEFINE_STRIP_SUM(sum_weighted_slots, uint64_t, int, weighted_slot)

static void check_own_values(svx_context *ctx, test_rows rows)
{
    svx_segments *segments = test_segments(ctx, rows);
    svx_segments_view view = test_host_view(ctx, svx_segments_get_view(segments));
    uint64_t *own = test_host(rows.count * sizeof *own), *got = test_host(rows.count * sizeof *got);
    for (size_t r = 0; r < rows.count; r++) own[r] = test_random(&rows.seed);
    for (size_t r = 0; r < rows.count; r += rows.layout.strip_rows)
        sum_weighted_slots(view, r >> view.strip_shift, 0, own + r, got + r);
    for (size_t r = 0; r < rows.count; r++) {
        svx_segment row = svx_segments_row(view, r);
        uint64_t want = 0;
        for (uint32_t j = 0; j < svx_segment_size(row); j++)
            want += own[r] * (svx_segment_slot(row, j) + 1);
        assert_int_equal(got[r], want);
    }
    svx_segments_destroy(segments);
}

static void the_cpu_strip_sum_gives_terms_their_row(void **state)
{
    test_each_rows(state, check_own_values);
}

static void refuses_bad_layouts_and_lengths(void **state)
{
    svx_context *ctx = *state;
    uint32_t host[] = {1, SVX_MAX_ROW_LENGTH + 1, UINT32_MAX},
             *lengths = test_upload(ctx, host, sizeof host);
    svx_layout bad[] = {
        {SVX_ROW_MAJOR, 0}, {SVX_ROW_MAJOR, 24}, {SVX_ROW_MAJOR, 64}, {(svx_order)2, 32}};
    svx_segments *segments;
    for (size_t k = 0; k < sizeof bad / sizeof *bad; k++)
        assert_status(ctx, svx_segments_create(ctx, 1, lengths, &bad[k], &segments),
                      SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_segments_create(ctx, 1, NULL, NULL, &segments), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_segments_create(ctx, 2, lengths, NULL, &segments), SVX_ERR_LIMIT);
    assert_status(ctx, svx_segments_create(ctx, 3, lengths, NULL, &segments), SVX_ERR_LIMIT);
    assert_status(ctx, svx_segments_create(ctx, (size_t)1 << 32, lengths, NULL, &segments),
                  SVX_ERR_LIMIT);
    assert_null(segments);
}

static void refuses_bad_items_and_operators(void **state)
{
    svx_context *ctx = *state;
    uint32_t lengths[] = {2, 2}, padding = 0, *in = test_backend(ctx, 32),
             *out = test_backend(ctx, 16);
    svx_segments *segments = test_segments(ctx, given_rows(2, lengths, SVX_COLUMN_MAJOR, 32));
    const uint64_t misfits[][3] = {{0, 2, 5}, {0, 2, 1}};
    for (size_t k = 0; k < 2; k++) {
        uint64_t *offsets = test_upload(ctx, misfits[k], sizeof misfits[k]);
        assert_status(ctx, svx_segments_pack(segments, SVX_U32, offsets, in, &padding, out),
                      SVX_ERR_ARGUMENT);
        assert_non_null(strstr(svx_context_message(ctx), "row 1 "));
    }
    assert_status(ctx, svx_segments_pack(segments, SVX_U32, NULL, in, &padding, out),
                  SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_segments_reduce(segments, SVX_OR, SVX_U32, in, out), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_segments_reduce(segments, SVX_SUM, SVX_U8, in, out), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_segments_reduce(segments, SVX_SUM, SVX_U32, in, NULL), SVX_ERR_ARGUMENT);
    svx_segments_destroy(segments);
}

TEST_MAIN(TEST(lays_out_the_worked_example), TEST(one_long_row_gets_no_padding),
          TEST(follows_the_tight_rule), TEST(numbers_more_than_32_bits_of_slots),
          TEST(reduces_packed_rows), TEST(extremes_skip_nan),
          TEST(the_cpu_strip_sum_gives_terms_their_row), TEST(refuses_bad_layouts_and_lengths),
          TEST(refuses_bad_items_and_operators))
