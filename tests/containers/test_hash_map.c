/* The hash map against a dense array with one cell per possible key. */
#include <stdlib.h>
#include <string.h>

#include <sparvox/hash_map.h>

#include "containers/hash_user_kernels.h"
#include "support/test.h"

static const uint64_t ABSENT = 0xab5e27;

typedef struct model {
    svx_context *ctx;
    svx_hash_map *map;
    size_t universe;
    uint64_t seed, *keys, *values; /* the keys ascend */
    uint8_t *present;
} model;

/* The keys include the two smallest and the two largest, which other tables reserve. */
static model model_open(svx_context *ctx, size_t universe, size_t capacity)
{
    model m = {ctx,
               NULL,
               universe,
               universe,
               test_host(8 * universe),
               test_host(8 * universe),
               test_host(universe)};
    uint64_t gap = UINT64_MAX / universe;
    for (size_t k = 0; k < universe; k++)
        m.keys[k] = k < 4               ? k
                    : k + 2 >= universe ? k - universe
                                        : k * gap + test_random(&m.seed) % gap;
    assert_ok(ctx, svx_hash_map_create(ctx, capacity, &m.map));
    return m;
}

static model model_of_colliding_keys(svx_context *ctx, size_t universe, size_t capacity)
{
    model m = model_open(ctx, universe, capacity);
    svx_hash_view view = svx_hash_map_get_view(m.map);
    for (uint64_t key = 0, k = 0; k < universe; key++)
        if (svx_hash_bucket(&view, key) == 0) m.keys[k++] = key;
    return m;
}

/* The places of `n` keys among the `spread` from `first` on, each in turn if there are as many. */
static size_t *pick(model *m, size_t n, size_t first, size_t spread)
{
    size_t *picked = test_host(n * sizeof *picked);
    for (size_t i = 0; i < n; i++)
        picked[i] = first + (n == spread ? i : test_random(&m->seed) % spread);
    return picked;
}

static const uint64_t *upload_keys(const model *m, size_t n, const size_t *picked)
{
    uint64_t *keys = test_host(8 * n);
    for (size_t i = 0; i < n; i++) keys[i] = m->keys[picked[i]];
    return test_upload(m->ctx, keys, 8 * n);
}

static void insert(model *m, size_t n, size_t first, size_t spread)
{
    svx_context *ctx = m->ctx;
    size_t *picked = pick(m, n, first, spread);
    uint64_t *values = test_host(8 * n), **places = test_backend(ctx, n * sizeof *places);
    uint8_t *won = test_backend(ctx, n);
    for (size_t i = 0; i < n; i++) values[i] = test_random(&m->seed);
    assert_ok(ctx, svx_hash_map_insert(m->map, n, upload_keys(m, n, picked),
                                       test_upload(ctx, values, 8 * n), places, won));
    won = test_download(ctx, won, n);
    places = test_download(ctx, places, n * sizeof *places);
    for (size_t i = 0; i < n; i++) {
        if (!won[i]) continue;
        assert_false(m->present[picked[i]]);
        m->present[picked[i]] = 1;
        m->values[picked[i]] = values[i];
    }
    for (size_t i = 0; i < n; i++) assert_true(m->present[picked[i]]);
    for (size_t i = 0; i < n; i += 1 + n / 8) /* losers too are told where the entry is */
        assert_int_equal(*(uint64_t *)test_download(ctx, places[i], 8), m->values[picked[i]]);
}

static void erase(model *m, size_t n, size_t first, size_t spread)
{
    size_t *picked = pick(m, n, first, spread);
    for (size_t i = 0; i < n; i++) m->present[picked[i]] = 0;
    assert_ok(m->ctx, svx_hash_map_erase(m->map, n, upload_keys(m, n, picked)));
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static void check_entries(const model *m, size_t size)
{
    uint64_t *keys = test_backend(m->ctx, 8 * size), *values = test_backend(m->ctx, 8 * size);
    assert_ok(m->ctx, svx_hash_map_entries(m->map, size, keys, values));
    keys = test_download(m->ctx, keys, 8 * size);
    values = test_download(m->ctx, values, 8 * size);
    uint8_t *listed = test_host(m->universe);
    for (size_t i = 0; i < size; i++) {
        const uint64_t *key = bsearch(&keys[i], m->keys, m->universe, 8, compare_keys);
        assert_non_null(key);
        assert_int_equal(values[i], m->values[key - m->keys]);
        listed[key - m->keys]++;
    }
    assert_true(!memcmp(listed, m->present, m->universe));
}

static void check_buckets(const model *m)
{
    size_t bytes = svx_hash_map_buckets(m->map) * sizeof(uint32_t);
    uint32_t *sizes = test_backend(m->ctx, bytes), *want = test_host(bytes);
    svx_hash_view view = svx_hash_map_get_view(m->map);
    for (size_t k = 0; k < m->universe; k++)
        want[svx_hash_bucket(&view, m->keys[k])] += m->present[k];
    assert_ok(m->ctx, svx_hash_map_bucket_sizes(m->map, sizes));
    assert_true(!memcmp(test_download(m->ctx, sizes, bytes), want, bytes));
}

static void check(const model *m)
{
    svx_context *ctx = m->ctx;
    size_t n = m->universe, size = 0, want = 0;
    uint64_t *values = test_backend(ctx, 8 * n);
    uint8_t *found = test_backend(ctx, n);
    const uint64_t *keys = test_upload(ctx, m->keys, 8 * n);
    assert_ok(ctx, svx_hash_map_find(m->map, n, keys, ABSENT, values, found));
    values = test_download(ctx, values, 8 * n);
    assert_true(!memcmp(test_download(ctx, found, n), m->present, n));
    for (size_t k = 0; k < n; k++) {
        assert_int_equal(values[k], m->present[k] ? m->values[k] : ABSENT);
        want += m->present[k];
    }
    assert_ok(ctx, svx_hash_map_size(m->map, &size));
    assert_int_equal(size, want);
    check_entries(m, size);
    check_buckets(m);
}

static void check_and_close(const model *m)
{
    check(m);
    svx_hash_map_destroy(m->map);
}

static void run_history(model m, int steps, size_t most)
{
    for (int step = 0; step < steps; step++) {
        uint64_t choice = test_random(&m.seed) % 50;
        size_t n = test_random(&m.seed) % most;
        if (choice == 0) {
            svx_hash_map_clear(m.map);
            memset(m.present, 0, m.universe);
        } else {
            (choice % 2 ? insert : erase)(&m, n, 0, m.universe);
        }
        if (step % 10 == 0) check(&m);
    }
    check_and_close(&m);
}

static void sizes_around_every_tile(void **state)
{
    const size_t tiles[] = {1, 7, 32, 256, 1024, 4096};
    for (size_t t = 0; t < sizeof tiles / sizeof *tiles; t++)
        for (size_t n = tiles[t] - 1; n <= tiles[t] + 1; n++) {
            model m = model_open(*state, n + 6, n);
            insert(&m, n, 0, n);
            check(&m);
            erase(&m, n / 2, 0, n / 2);
            check_and_close(&m);
        }
}

static void a_long_history(void **state)
{
    run_history(model_open(*state, 6000, 0), 300, 4000);
}

static void a_long_history_in_one_bucket(void **state)
{
    run_history(model_of_colliding_keys(*state, 300, 300), 200, 200);
}

static void heavy_duplicates_do_not_inflate_the_map(void **state)
{
    model m = model_open(*state, 1000, 0);
    insert(&m, 100000, 0, 3);
    insert(&m, 100000, 0, 1000);
    assert_in_range(svx_hash_map_capacity(m.map), 700, 4000);
    check_and_close(&m);
}

static void keys_that_differ_in_any_one_bit_are_apart(void **state)
{
    model m = model_open(*state, 64, 0);
    for (size_t bit = 0; bit < 64; bit++) m.keys[bit] = (uint64_t)1 << bit;
    insert(&m, 64, 0, 64);
    check_and_close(&m);
}

static void a_hole_in_an_earlier_slab_does_not_admit_a_key_twice(void **state)
{
    model m = model_of_colliding_keys(*state, 20, 0);
    insert(&m, 7, 0, 7);
    insert(&m, 13, 7, 13);
    erase(&m, 7, 0, 7);
    insert(&m, 13, 7, 13);
    check_and_close(&m);
}

static void it_grows_when_the_pool_runs_out(void **state)
{
    model m = model_open(*state, 100000, 0);
    insert(&m, 100000, 0, 100000);
    assert_in_range(svx_hash_map_capacity(m.map), 70000, 200000);
    check_and_close(&m);
}

static const svx_slab_pool *pool_of(const model *m)
{
    return test_download(m->ctx, svx_hash_map_get_view(m->map).table.pool, sizeof(svx_slab_pool));
}

static void colliding_keys_add_super_blocks_and_not_buckets(void **state)
{
    model m = model_of_colliding_keys(*state, 600, 600);
    size_t buckets = svx_hash_map_buckets(m.map);
    insert(&m, 600, 0, 600);
    assert_int_equal(svx_hash_map_buckets(m.map), buckets);
    assert_in_range(pool_of(&m)->super_blocks, 2, 4);
    check(&m);
    assert_ok(m.ctx, svx_hash_map_reserve(m.map, 700)); /* the new pool runs out as well */
    assert_true(svx_hash_map_capacity(m.map) >= 700);
    check_and_close(&m);
}

static void slabs_that_lose_a_race_are_given_back_untouched(void **state)
{
    enum { KEYS = 7 * 30 };
    model m = model_of_colliding_keys(*state, KEYS, 0);
    insert(&m, 50000, 0, KEYS);
    const svx_slab_pool *pool = pool_of(&m);
    assert_int_equal(pool->super_blocks * pool->words, 1);
    assert_int_equal(pool->linked, KEYS / 7 - 1);
    uint32_t taken = *(uint32_t *)test_download(m.ctx, pool->taken[0], sizeof taken);
    assert_int_equal(svx_popcount(taken), pool->linked);
    const svx_slab *slabs = test_download(m.ctx, pool->slabs[0], 32 * sizeof *slabs);
    for (size_t s = 0; s < 32; s++)
        if (!(taken >> s & 1))
            assert_memory_equal(&slabs[s], test_host(sizeof *slabs), sizeof *slabs);
    check_and_close(&m);
}

static void ever_new_keys_need_no_more_memory(void **state)
{
    enum { LIVE = 1000, ROUNDS = 60 };
    model m = model_open(*state, (size_t)LIVE * ROUNDS, LIVE);
    size_t capacity = svx_hash_map_capacity(m.map);
    for (size_t round = 0; round < ROUNDS; round++) {
        if (round > 0) erase(&m, LIVE, (round - 1) * LIVE, LIVE);
        insert(&m, LIVE, round * LIVE, LIVE);
    }
    assert_int_equal(svx_hash_map_capacity(m.map), capacity);
    assert_int_equal(pool_of(&m)->super_blocks, 1);
    check_and_close(&m);
}

static void a_full_map_takes_42_bytes_a_key_and_stays_in_place(void **state)
{
    enum { N = 100000 };
    svx_context *ctx = *state;
    uint64_t *keys = test_host(8 * (size_t)N), *values = test_backend(ctx, 8 * (size_t)N);
    for (uint64_t i = 0; i < N; i++) keys[i] = i % 50 | i / 50 % 50 << 21 | i / 2500 << 42;
    keys = test_upload(ctx, keys, 8 * (size_t)N);
    size_t before = ctx->bytes;
    svx_hash_map *map = NULL;
    assert_ok(ctx, svx_hash_map_create(ctx, N, &map));
    assert_ok(ctx, svx_hash_map_insert(map, N, keys, NULL, NULL, NULL));
    assert_true(ctx->bytes - before <= 42 * (size_t)N);
    assert_ok(ctx, svx_hash_map_find(map, N, keys, ABSENT, values, NULL));
    values = test_download(ctx, values, 8 * (size_t)N);
    for (size_t i = 0; i < N; i++) assert_int_equal(values[i], i);
    svx_hash_map_destroy(map);
    assert_int_equal(ctx->bytes, before);
}

static void kernels_count_keys_in_two_maps_that_run_out(void **state)
{
    enum { N = 60000, KEYS = 9000 };
    svx_context *ctx = *state;
    model even = model_open(ctx, KEYS, 0), odd = model_open(ctx, KEYS, 0);
    size_t *picked = pick(&even, N, 0, KEYS), distinct = 0;
    uint8_t *pending = test_host(N);
    for (size_t i = 0; i < N; i++) {
        pending[i] = i % 5 != 3; /* so that warps are never whole */
        model *m = even.keys[picked[i]] % 2 ? &odd : &even;
        distinct += pending[i] && !m->present[picked[i]];
        m->present[picked[i]] |= pending[i];
        m->values[picked[i]] += pending[i];
    }
    const uint64_t *keys = upload_keys(&even, N, picked);
    pending = test_upload(ctx, pending, N);
    uint32_t *made = test_upload(ctx, &(uint32_t){0}, sizeof *made);

    int rounds = 0;
    for (bool again = true; again; rounds++) {
        assert_true(rounds < 10);
        SVX_LAUNCH(ctx, test_count_keys, N, svx_hash_map_get_view(even.map),
                   svx_hash_map_get_view(odd.map), keys, pending, made);
        again = svx_hash_map_commit(even.map) == SVX_ERR_FULL;
        again |= svx_hash_map_commit(odd.map) == SVX_ERR_FULL;
    }
    assert_true(rounds > 1);
    assert_int_equal(*(uint32_t *)test_download(ctx, made, sizeof *made), distinct);
    check_and_close(&even);
    check_and_close(&odd);
}

static void one_kernel_erases_inserts_and_finds_in_one_chain(void **state)
{
    enum { KEYS = 150, STORED = 120, REPEATS = 101 };
    svx_context *ctx = *state;
    model m = model_of_colliding_keys(ctx, KEYS, 0);
    const uint64_t *keys = test_upload(ctx, m.keys, 8 * (size_t)KEYS);
    assert_ok(ctx, svx_hash_map_insert(m.map, STORED, keys, NULL, NULL, NULL));
    uint32_t *counts = test_upload(ctx, (uint32_t[3]){0}, 3 * sizeof *counts);
    SVX_LAUNCH(ctx, test_mix_operations, (size_t)KEYS * REPEATS, svx_hash_map_get_view(m.map), keys,
               KEYS, &counts[0], &counts[1], &counts[2]);
    assert_ok(ctx, svx_hash_map_commit(m.map));

    const uint32_t want[] = {STORED / 3, (KEYS - STORED) / 3, STORED / 3 * REPEATS};
    assert_memory_equal(test_download(ctx, counts, sizeof want), want, sizeof want);
    for (size_t k = 0; k < KEYS; k++) {
        m.present[k] = k % 3 == 1 || (k % 3 == 2 && k < STORED);
        m.values[k] = k < STORED ? k : 0;
    }
    check_and_close(&m);
}

static void slots_erased_under_a_kernel_are_won_back(void **state)
{
    enum { KEYS = 100 };
    svx_context *ctx = *state;
    model m = model_open(ctx, KEYS, 0);
    size_t capacity = svx_hash_map_capacity(m.map), rebuilds = 0;
    const uint64_t *keys = test_upload(ctx, m.keys, 8 * (size_t)KEYS);
    for (int round = 0; round < 40; round++) {
        uint8_t *pending = test_upload(ctx, memset(test_host(KEYS), 1, KEYS), KEYS);
        erase(&m, KEYS, 0, KEYS);
        for (svx_status status = SVX_ERR_FULL; status != SVX_OK; rebuilds += status != SVX_OK) {
            svx_hash_view view = svx_hash_map_get_view(m.map);
            SVX_LAUNCH(ctx, test_count_keys, KEYS, view, view, keys, pending, test_backend(ctx, 4));
            status = svx_hash_map_commit(m.map);
            assert_true(status == SVX_OK || status == SVX_ERR_FULL);
        }
    }
    assert_true(rebuilds > 0);
    assert_int_equal(svx_hash_map_capacity(m.map), capacity);
    assert_int_equal(pool_of(&m)->super_blocks, 1);
    for (size_t k = 0; k < KEYS; k++) m.values[k] = m.present[k] = 1;
    check_and_close(&m);
}

static void running_out_of_memory_loses_nothing(void **state)
{
    svx_context *ctx = *state;
    size_t failures = 0;
    for (svx_status status = SVX_ERR_MEMORY; status != SVX_OK; failures += status != SVX_OK) {
        test_free_all(state);
        size_t before = ctx->allocations;
        svx_hash_map *map = NULL;
        ctx->failing_allocation = failures + 1;
        assert_true((svx_hash_map_create(ctx, 10, &map) == SVX_OK) == (map != NULL));
        ctx->failing_allocation = 0;
        svx_hash_map_destroy(map);
        assert_int_equal(ctx->allocations, before);

        model m = model_of_colliding_keys(ctx, 220, 0);
        insert(&m, 220, 0, 220);
        ctx->failing_allocation = failures + 1;
        status = svx_hash_map_reserve(m.map, 5000);
        ctx->failing_allocation = 0;
        assert_true(status == SVX_OK || status == SVX_ERR_MEMORY);
        check_and_close(&m);
    }
    assert_true(failures >= 4);
}

/* Gives all the model's keys the value 1, by a bulk insert or by a kernel and a commit. */
static svx_status add_ones(const model *m, bool in_bulk, const uint64_t *keys, const uint64_t *ones,
                           uint8_t *pending, uint32_t *made)
{
    if (in_bulk) return svx_hash_map_insert(m->map, m->universe, keys, ones, NULL, NULL);
    svx_status status = SVX_ERR_FULL;
    for (int round = 0; round < 20 && status == SVX_ERR_FULL; round++) {
        svx_hash_view view = svx_hash_map_get_view(m->map);
        SVX_LAUNCH(m->ctx, test_count_keys, m->universe, view, view, keys, pending, made);
        status = svx_hash_map_commit(m->map);
    }
    return status;
}

/* Fails one allocation while the map grows. Returns false if growing needs fewer than that. */
static bool grow_and_fail(model m, bool in_bulk, size_t failing)
{
    svx_context *ctx = m.ctx;
    size_t n = m.universe, old = 50;
    insert(&m, old, 0, old);
    uint8_t *pending = test_host(n);
    for (size_t k = old; k < n; k++) m.values[k] = pending[k] = 1;
    pending = test_upload(ctx, pending, n);
    const uint64_t *keys = test_upload(ctx, m.keys, 8 * n),
                   *ones = test_upload(ctx, m.values, 8 * n);
    uint8_t *found = test_backend(ctx, n);
    uint32_t *made = test_backend(ctx, sizeof *made);

    ctx->failing_allocation = failing;
    svx_status status = add_ones(&m, in_bulk, keys, ones, pending, made);
    bool failed = ctx->failing_allocation == 0;
    ctx->failing_allocation = 0;
    assert_status(ctx, status, failed ? SVX_ERR_MEMORY : SVX_OK);
    assert_ok(ctx, svx_hash_map_find(m.map, n, keys, ABSENT, NULL, found));
    assert_ok(ctx, svx_copy(ctx, m.present + old, found + old, n - old)); /* any of the new keys */
    check(&m);

    assert_ok(ctx, add_ones(&m, in_bulk, keys, ones, pending, made));
    memset(m.present, 1, n);
    check_and_close(&m);
    return failed;
}

/* Many keys make the map rebuild itself; colliding ones make it add to its pool. */
static void a_map_that_cannot_grow_keeps_its_entries_and_recovers(void **state)
{
    svx_context *ctx = *state;
    size_t allocations = ctx->allocations;
    for (int way = 0; way < 4; way++) {
        size_t failing = 1;
        while (
            grow_and_fail(way < 2 ? model_open(ctx, 2000, 0) : model_of_colliding_keys(ctx, 300, 0),
                          way % 2, failing))
            failing++;
        assert_true(failing > 2);
        test_free_all(state);
        assert_int_equal(ctx->allocations, allocations);
    }
}

static void bad_requests_are_refused(void **state)
{
    svx_context *ctx = *state;
    model m = model_open(ctx, 10, 0);
    svx_hash_map *huge = m.map;
    assert_status(ctx, svx_hash_map_create(ctx, SIZE_MAX, &huge), SVX_ERR_LIMIT);
    assert_null(huge);
    insert(&m, 10, 0, 10);
    assert_status(ctx, svx_hash_map_reserve(m.map, SVX_HASH_MAX_CAPACITY + 1), SVX_ERR_LIMIT);
    assert_status(ctx, svx_hash_map_insert(m.map, 1, NULL, NULL, NULL, NULL), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_hash_map_find(m.map, 1, NULL, 0, NULL, NULL), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_hash_map_erase(m.map, 1, NULL), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_hash_map_bucket_sizes(m.map, NULL), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_hash_map_entries(m.map, 9, test_backend(ctx, 72), NULL), SVX_ERR_FULL);
    check_and_close(&m);
}

TEST_MAIN(
    TEST(sizes_around_every_tile), TEST(a_long_history), TEST(a_long_history_in_one_bucket),
    TEST(heavy_duplicates_do_not_inflate_the_map), TEST(keys_that_differ_in_any_one_bit_are_apart),
    TEST(a_hole_in_an_earlier_slab_does_not_admit_a_key_twice),
    TEST(it_grows_when_the_pool_runs_out), TEST(colliding_keys_add_super_blocks_and_not_buckets),
    TEST(slabs_that_lose_a_race_are_given_back_untouched), TEST(ever_new_keys_need_no_more_memory),
    TEST(a_full_map_takes_42_bytes_a_key_and_stays_in_place),
    TEST(kernels_count_keys_in_two_maps_that_run_out),
    TEST(one_kernel_erases_inserts_and_finds_in_one_chain),
    TEST(slots_erased_under_a_kernel_are_won_back), TEST(running_out_of_memory_loses_nothing),
    TEST(a_map_that_cannot_grow_keeps_its_entries_and_recovers), TEST(bad_requests_are_refused))
