/* The rules of a flush, case by case, and the queue that kernels fill. */
#include <math.h>
#include <string.h>

#include <sparvox/sparse_vector.h>

#include "containers/sparse_user_kernels.h"
#include "support/test.h"

static const double BACKGROUND = -0.5;

/* An array, followed by its length. */
#define LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define ENTRIES(...) LIST(test_change, __VA_ARGS__)
#define ENTRY(k, v)                                                                                \
    {                                                                                              \
        .key = (k), .value = (v)                                                                   \
    }

static svx_sparse_vector *doubles(svx_context *ctx, const svx_operator *ops, size_t count)
{
    svx_sparse_field fields[SVX_SPARSE_MAX_FIELDS] = {0};
    for (size_t f = 0; f < count; f++)
        fields[f] = (svx_sparse_field){SVX_F64, 1, ops[f], &BACKGROUND};
    svx_sparse_vector *vector = NULL;
    assert_ok(ctx, svx_sparse_vector_create(ctx, count, fields, &vector));
    return vector;
}

/* Queues by the bulk calls, one entry at a time, with the value in the first three fields. */
static void queue_in_bulk(svx_context *ctx, svx_sparse_vector *vector, const test_change *changes,
                          size_t n)
{
    const test_change *uploaded = test_upload(ctx, changes, n * sizeof *changes);
    for (size_t i = 0; i < n; i++) {
        const void *records[] = {&uploaded[i].value, &uploaded[i].value, &uploaded[i].value};
        assert_ok(ctx, changes[i].is_removal
                           ? svx_sparse_vector_remove(vector, 1, &uploaded[i].key)
                           : svx_sparse_vector_insert(vector, 1, &uploaded[i].key, records));
    }
}

static void apply(svx_context *ctx, svx_sparse_vector *vector, const test_change *changes, size_t n)
{
    queue_in_bulk(ctx, vector, changes, n);
    assert_ok(ctx, svx_sparse_vector_flush(vector));
}

static svx_sparse_queue open_queue(svx_context *ctx, svx_sparse_vector *vector, size_t blocks,
                                   size_t inserts, size_t removals)
{
    svx_sparse_queue queue;
    assert_ok(ctx, svx_sparse_vector_open_queue(vector, blocks, inserts, removals, &queue));
    return queue;
}

static void queue_in_kernel(svx_context *ctx, svx_sparse_queue queue, size_t fields,
                            const test_change *changes, size_t n)
{
    SVX_LAUNCH(ctx, test_queue_changes, n, queue, test_upload(ctx, changes, n * sizeof *changes),
               fields);
}

static void expect(svx_context *ctx, const svx_sparse_vector *vector, size_t field,
                   const test_change *want, size_t n)
{
    assert_int_equal(svx_sparse_vector_size(vector), n);
    const uint64_t *keys = test_download(ctx, svx_sparse_vector_keys(vector), 8 * n);
    const double *values = test_download(ctx, svx_sparse_vector_field(vector, field), 8 * (n + 1));
    for (size_t i = 0; i < n; i++) {
        assert_int_equal(keys[i], want[i].key);
        assert_close(values[i], want[i].value, 0);
    }
    assert_close(values[n], BACKGROUND, 0);
}

static void removals_come_first_and_are_applied_once(void **state)
{
    svx_context *ctx = *state;
    svx_sparse_vector *vector = doubles(ctx, LIST(svx_operator, SVX_SUM));
    apply(ctx, vector, ENTRIES(ENTRY(3, 10), ENTRY(7, 1)));
    apply(ctx, vector,
          ENTRIES(ENTRY(7, 2), ENTRY(5, 4), ENTRY(7, 3), {.key = 7, .is_removal = true},
                  {.key = 9, .is_removal = true}));
    expect(ctx, vector, 0, ENTRIES(ENTRY(3, 10), ENTRY(5, 4), ENTRY(7, 5)));
    apply(ctx, vector, ENTRIES(ENTRY(7, 1), ENTRY(UINT64_MAX, 2)));
    assert_ok(ctx, svx_sparse_vector_flush(vector));
    expect(ctx, vector, 0, ENTRIES(ENTRY(3, 10), ENTRY(5, 4), ENTRY(7, 6), ENTRY(UINT64_MAX, 2)));
    svx_sparse_vector_destroy(vector);
}

static void the_stored_record_is_the_left_operand_and_no_identity_enters(void **state)
{
    svx_context *ctx = *state;
    svx_sparse_vector *vector =
        doubles(ctx, LIST(svx_operator, SVX_KEEP_FIRST, SVX_KEEP_LAST, SVX_MAX));
    apply(ctx, vector, ENTRIES(ENTRY(1, -8), ENTRY(2, -8)));
    queue_in_kernel(ctx, open_queue(ctx, vector, 1, 3, 0), 3,
                    ENTRIES(ENTRY(2, -9), ENTRY(3, -7), ENTRY(4, -2)));
    apply(ctx, vector, ENTRIES(ENTRY(1, -3), ENTRY(1, -4), ENTRY(4, -6)));
    expect(ctx, vector, 0, ENTRIES(ENTRY(1, -8), ENTRY(2, -8), ENTRY(3, -7), ENTRY(4, -6)));
    expect(ctx, vector, 1, ENTRIES(ENTRY(1, -4), ENTRY(2, -9), ENTRY(3, -7), ENTRY(4, -2)));
    expect(ctx, vector, 2, ENTRIES(ENTRY(1, -3), ENTRY(2, -8), ENTRY(3, -7), ENTRY(4, -2)));
    svx_sparse_vector_destroy(vector);
}

/* Key k has a NaN as its k-th value, where the first is the stored one; key 3 has nothing else. */
static void minima_and_maxima_skip_nan(void **state)
{
    svx_context *ctx = *state;
    const double wide[] = {NAN, 5, 5, NAN, 1, NAN, 1, NAN, 9, 9, NAN, NAN};
    const double want[][3] = {{1, 5, 1}, {9, 9, 5}};
    float narrow[12];
    uint64_t keys[12];
    for (size_t i = 0; i < 12; i++) narrow[i] = (float)wide[i], keys[i] = i % 4;
    for (int is_max = 0; is_max < 2; is_max++) {
        svx_operator op = is_max ? SVX_MAX : SVX_MIN;
        const svx_sparse_field fields[] = {{SVX_F64, 1, op, NULL}, {SVX_F32, 1, op, NULL}};
        svx_sparse_vector *vector = NULL;
        assert_ok(ctx, svx_sparse_vector_create(ctx, 2, fields, &vector));
        for (size_t first = 0, n = 4; first < 12; first += n, n *= 2) {
            const void *records[] = {test_upload(ctx, wide + first, 8 * n),
                                     test_upload(ctx, narrow + first, 4 * n)};
            assert_ok(ctx,
                      svx_sparse_vector_insert(vector, n, test_upload(ctx, keys, 8 * n), records));
            assert_ok(ctx, svx_sparse_vector_flush(vector));
        }
        const double *got_wide = test_download(ctx, svx_sparse_vector_field(vector, 0), 32);
        const float *got_narrow = test_download(ctx, svx_sparse_vector_field(vector, 1), 16);
        for (size_t key = 0; key < 3; key++) {
            assert_close(got_wide[key], want[is_max][key], 0);
            assert_close(got_narrow[key], want[is_max][key], 0);
        }
        assert_true(isnan(got_wide[3]) && isnan(got_narrow[3]));
        svx_sparse_vector_destroy(vector);
    }
}

static void records_that_are_not_given_are_the_background(void **state)
{
    svx_context *ctx = *state;
    svx_sparse_vector *vector = doubles(ctx, LIST(svx_operator, SVX_SUM, SVX_MIN));
    const uint64_t *keys = test_upload(ctx, (uint64_t[]){1, 2}, 16);
    const void *first_only[] = {test_upload(ctx, &(double){4}, 8), NULL};
    assert_ok(ctx, svx_sparse_vector_insert(vector, 1, &keys[0], NULL));
    assert_ok(ctx, svx_sparse_vector_insert(vector, 1, &keys[1], first_only));
    queue_in_kernel(ctx, open_queue(ctx, vector, 1, 1, 0), 1, ENTRIES(ENTRY(3, 6)));
    assert_ok(ctx, svx_sparse_vector_flush(vector));
    expect(ctx, vector, 0, ENTRIES(ENTRY(1, BACKGROUND), ENTRY(2, 4), ENTRY(3, 6)));
    expect(ctx, vector, 1,
           ENTRIES(ENTRY(1, BACKGROUND), ENTRY(2, BACKGROUND), ENTRY(3, BACKGROUND)));
    svx_sparse_vector_destroy(vector);
}

static void kernels_see_no_queued_key_and_cannot_spoil_the_background(void **state)
{
    svx_context *ctx = *state;
    svx_sparse_vector *vector = doubles(ctx, LIST(svx_operator, SVX_SUM));
    apply(ctx, vector, ENTRIES(ENTRY(1, 10), ENTRY(3, 30)));
    queue_in_bulk(ctx, vector, ENTRIES(ENTRY(2, 20)));
    const double want[] = {BACKGROUND, 10, BACKGROUND, 30, BACKGROUND};
    double *read = test_backend(ctx, sizeof want);
    SVX_LAUNCH(ctx, test_read_and_bump, 5, svx_sparse_vector_get_view(vector), read);
    assert_memory_equal(test_download(ctx, read, sizeof want), want, sizeof want);
    expect(ctx, vector, 0, ENTRIES(ENTRY(1, 11), ENTRY(3, 31)));
    svx_sparse_vector_destroy(vector);
}

/* The documented order: left to right within groups of 512, and then the groups. */
static double sum_in_groups(const test_change *changes, size_t n, uint64_t key)
{
    double sum = 0, group = 0;
    for (size_t i = 0, terms = 0; i < n; i++) {
        if (changes[i].key != key) continue;
        group += changes[i].value;
        if (++terms % 512 == 0) sum += group, group = 0;
    }
    return sum + group;
}

static void sequence_numbers_fix_every_bit_whatever_the_schedule(void **state)
{
    enum { N = 30000, KEYS = 12 };
    svx_context *ctx = *state;
    uint64_t seed = 5;
    test_change *changes = test_host(N * sizeof *changes), sums[KEYS], lasts[KEYS];
    for (size_t i = 0; i < N; i++) {
        uint64_t key = (uint64_t)(KEYS * pow(test_uniform(&seed), 3));
        double value = exp(30 * test_uniform(&seed));
        lasts[key] = changes[i] = (test_change){key, value, (uint64_t)i << 40, 0, false};
    }
    for (uint64_t key = 0; key < KEYS; key++)
        sums[key] = (test_change)ENTRY(key, sum_in_groups(changes, N, key));

    for (size_t blocks = 1; blocks <= 1000; blocks *= 10) {
        for (size_t i = N; i-- > 0;) {
            size_t other = test_random(&seed) % (i + 1);
            test_change chosen = changes[other];
            changes[other] = changes[i];
            changes[i] = chosen;
            changes[i].block = i % blocks;
        }
        svx_sparse_vector *vector = doubles(ctx, LIST(svx_operator, SVX_SUM, SVX_KEEP_LAST));
        svx_sparse_queue queue = open_queue(ctx, vector, blocks, N / blocks, 0);
        for (size_t kernel = 0; kernel < 3; kernel++)
            queue_in_kernel(ctx, queue, 2, changes + kernel * N / 3, N / 3);
        assert_ok(ctx, svx_sparse_vector_flush(vector));
        expect(ctx, vector, 0, sums, KEYS);
        expect(ctx, vector, 1, lasts, KEYS);
        svx_sparse_vector_destroy(vector);
    }
}

static void kernels_change_a_set_over_a_random_history(void **state)
{
    enum { KEYS = 3000, BLOCKS = 37 };
    svx_context *ctx = *state;
    svx_sparse_vector *set = doubles(ctx, NULL, 0);
    uint8_t *present = test_host(KEYS);
    for (uint64_t round = 0, seed = 8; round < 30; round++) {
        size_t n = round < 3 ? round : test_random(&seed) % KEYS, size = 0;
        test_change *changes = test_host(n * sizeof *changes);
        for (size_t i = 0; i < n; i++)
            changes[i] = (test_change){.key = test_random(&seed) % KEYS,
                                       .block = i % BLOCKS,
                                       .is_removal = test_random(&seed) % 4 < round % 5};
        for (uint8_t inserting = 0; inserting < 2; inserting++)
            for (size_t i = 0; i < n; i++)
                if (changes[i].is_removal != inserting) present[changes[i].key] = inserting;
        size_t slots = svx_divide_up(n, BLOCKS);
        queue_in_kernel(ctx, open_queue(ctx, set, BLOCKS, slots, slots), 0, changes, n);
        assert_ok(ctx, svx_sparse_vector_flush(set));

        const uint64_t *keys =
            test_download(ctx, svx_sparse_vector_keys(set), 8 * svx_sparse_vector_size(set));
        for (uint64_t key = 0; key < KEYS; key++)
            if (present[key]) assert_int_equal(keys[size++], key);
        assert_int_equal(svx_sparse_vector_size(set), size);
    }
    svx_sparse_vector_destroy(set);
}

static void an_overflow_is_reported_and_changes_nothing(void **state)
{
    svx_context *ctx = *state;
    svx_sparse_vector *vector = doubles(ctx, LIST(svx_operator, SVX_SUM));
    apply(ctx, vector, ENTRIES(ENTRY(1, 10), ENTRY(2, 20)));
    const struct {
        test_change extra;
        const char *message;
    } cases[] = {{{.key = 7}, "got 3 inserts but has room for 2"},
                 {{.key = 2, .is_removal = true}, "got 2 removals but has room for 1"},
                 {{.key = 7, .block = 2}, "outside the queue's 2 blocks"}};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        queue_in_bulk(ctx, vector, ENTRIES(ENTRY(9, 90)));
        queue_in_kernel(ctx, open_queue(ctx, vector, 2, 2, 1), 1,
                        ENTRIES(ENTRY(2, 1), ENTRY(3, 1), {.key = 4, .block = 1},
                                {.key = 1, .is_removal = true}, cases[c].extra));
        assert_status(ctx, svx_sparse_vector_flush(vector), SVX_ERR_FULL);
        assert_non_null(strstr(svx_context_message(ctx), cases[c].message));
        assert_ok(ctx, svx_sparse_vector_flush(vector));
        expect(ctx, vector, 0, ENTRIES(ENTRY(1, 10), ENTRY(2, 20)));
    }
    svx_sparse_vector_destroy(vector);
}

static void running_out_of_memory_changes_nothing(void **state)
{
    svx_context *ctx = *state;
    svx_sparse_vector *vector = doubles(ctx, LIST(svx_operator, SVX_SUM));
    apply(ctx, vector, ENTRIES(ENTRY(1, 10), ENTRY(2, 20)));
    size_t failures = 0;
    for (svx_status status = SVX_ERR_MEMORY; status != SVX_OK; failures += status != SVX_OK) {
        assert_int_equal(status, SVX_ERR_MEMORY);
        expect(ctx, vector, 0, ENTRIES(ENTRY(1, 10), ENTRY(2, 20)));
        queue_in_bulk(ctx, vector, ENTRIES(ENTRY(2, 1)));
        queue_in_kernel(ctx, open_queue(ctx, vector, 1, 2, 1), 1,
                        ENTRIES(ENTRY(3, 30), ENTRY(2, 2), {.key = 1, .is_removal = true}));
        ctx->failing_allocation = failures + 1;
        status = svx_sparse_vector_flush(vector);
        ctx->failing_allocation = 0;
    }
    assert_true(failures >= 10);
    expect(ctx, vector, 0, ENTRIES(ENTRY(2, 23), ENTRY(3, 30)));
    svx_sparse_vector_destroy(vector);
}

static const svx_device_ops *real_device;
static int waits;

static svx_status count_wait(svx_context *ctx)
{
    waits++;
    return real_device->synchronize(ctx);
}

static void a_flush_keeps_no_scratch_and_updates_in_place(void **state)
{
    enum { N = 50000 };
    svx_context *ctx = *state;
    uint64_t *keys = test_host(8 * (size_t)N);
    for (size_t i = 0; i < N; i++) keys[i] = 3 * i;
    keys = test_upload(ctx, keys, 8 * (size_t)N);
    svx_sparse_vector *vector = doubles(ctx, LIST(svx_operator, SVX_SUM, SVX_MAX));
    assert_ok(ctx, svx_sparse_vector_insert(vector, 2, keys, NULL));
    assert_ok(ctx, svx_sparse_vector_flush(vector));
    size_t before = ctx->bytes;
    assert_ok(ctx, svx_sparse_vector_insert(vector, N - 2, keys + 2, NULL));

    svx_device_ops counting = *(real_device = ctx->device);
    counting.synchronize = count_wait;
    ctx->device = &counting;
    svx_status status = svx_sparse_vector_flush(vector);
    ctx->device = real_device;
    assert_ok(ctx, status);
    assert_in_range(waits, 1, 2);
    assert_in_range(ctx->bytes - before, 24 * (N - 2), 25 * N);

    const void *column = svx_sparse_vector_field(vector, 0);
    before = ctx->peak_bytes = ctx->bytes;
    assert_ok(ctx, svx_sparse_vector_insert(vector, 100, keys, NULL));
    assert_ok(ctx, svx_sparse_vector_flush(vector));
    assert_ptr_equal(svx_sparse_vector_field(vector, 0), column);
    assert_true(ctx->peak_bytes - before < N);
    svx_sparse_vector_destroy(vector);
}

static void bad_requests_are_refused(void **state)
{
    svx_context *ctx = *state;
    size_t allocations = ctx->allocations;
    svx_sparse_vector *vector = NULL;
    const svx_sparse_field bad[] = {{SVX_F32, 1, SVX_OR, NULL},
                                    {SVX_U8, 0, SVX_SUM, NULL},
                                    {(svx_type)99, 1, SVX_SUM, NULL},
                                    {SVX_U8, 1, (svx_operator)99, NULL}};
    for (size_t f = 0; f < sizeof bad / sizeof *bad; f++)
        assert_status(ctx, svx_sparse_vector_create(ctx, 1, &bad[f], &vector), SVX_ERR_ARGUMENT);
    svx_sparse_field wide[16] = {{SVX_U8, SVX_SPARSE_MAX_WIDTH + 1, SVX_SUM, NULL}};
    assert_status(ctx, svx_sparse_vector_create(ctx, 1, wide, &vector), SVX_ERR_LIMIT);
    assert_status(ctx, svx_sparse_vector_create(ctx, 16, wide, &vector), SVX_ERR_LIMIT);
    assert_status(ctx, svx_sparse_vector_create(ctx, 1, NULL, &vector), SVX_ERR_ARGUMENT);
    assert_null(vector);

    vector = doubles(ctx, LIST(svx_operator, SVX_SUM));
    svx_sparse_queue queue = open_queue(ctx, vector, 0, 0, 0);
    assert_status(ctx, svx_sparse_vector_open_queue(vector, 1, 1, 1, &queue), SVX_ERR_ARGUMENT);
    assert_ok(ctx, svx_sparse_vector_flush(vector));
    assert_status(ctx, svx_sparse_vector_open_queue(vector, 1 << 16, 1 << 15, 0, &queue),
                  SVX_ERR_LIMIT);
    assert_status(ctx, svx_sparse_vector_remove(vector, SIZE_MAX, svx_sparse_vector_keys(vector)),
                  SVX_ERR_LIMIT);
    assert_status(ctx, svx_sparse_vector_insert(vector, 1, NULL, NULL), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_sparse_vector_find(vector, 1, NULL, NULL), SVX_ERR_ARGUMENT);
    assert_null(svx_sparse_vector_field(vector, 1));
    open_queue(ctx, vector, 4, 4, 4);
    svx_sparse_vector_destroy(vector);
    assert_int_equal(ctx->allocations, allocations);
}

TEST_MAIN(TEST(removals_come_first_and_are_applied_once),
          TEST(the_stored_record_is_the_left_operand_and_no_identity_enters),
          TEST(minima_and_maxima_skip_nan), TEST(records_that_are_not_given_are_the_background),
          TEST(kernels_see_no_queued_key_and_cannot_spoil_the_background),
          TEST(sequence_numbers_fix_every_bit_whatever_the_schedule),
          TEST(kernels_change_a_set_over_a_random_history),
          TEST(an_overflow_is_reported_and_changes_nothing),
          TEST(running_out_of_memory_changes_nothing),
          TEST(a_flush_keeps_no_scratch_and_updates_in_place), TEST(bad_requests_are_refused))
