/* Every rank draws the same postings, indexes those of its own objects, and expects the answer that
 * a loop over all of them gives. */
#include <stdlib.h>
#include <string.h>

#include <sparvox/match_counter.h>

#include "core/context.h"
#include "support/test.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct posting {
    uint32_t object, attribute, value;
} posting;

typedef struct table {
    size_t objects, count;
    posting *postings;
} table;

/* Of three ranks, the middle one has nothing. */
static size_t first_of_rank(const svx_context *ctx, int rank, size_t objects)
{
    return rank == 0 ? 0 : rank == ctx->ranks ? objects : objects / 3;
}

static svx_status index_own(svx_context *ctx, table all, svx_match_counter **out)
{
    size_t first = first_of_rank(ctx, ctx->rank, all.objects), n = 0;
    size_t end = first_of_rank(ctx, ctx->rank + 1, all.objects);
    uint32_t *host = test_host(3 * all.count * sizeof *host);
    for (const posting *p = all.postings; p < all.postings + all.count; p++) {
        if (p->object < first || p->object >= end) continue;
        host[n] = (uint32_t)(p->object - first);
        host[all.count + n] = p->attribute;
        host[2 * all.count + n++] = p->value;
    }
    const uint32_t *own = test_upload(ctx, host, 3 * all.count * sizeof *host);
    svx_postings postings = {n, own, own + all.count, own + 2 * all.count};
    return svx_match_counter_create(ctx, end - first, postings, out);
}

static int by_rank(const void *left, const void *right)
{
    const svx_match *a = left, *b = right;
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    return (a->object > b->object) - (a->object < b->object);
}

static void assert_top(size_t n, const uint64_t *counts, size_t k, const svx_match *got)
{
    svx_match *matches = test_host(n * sizeof *matches);
    size_t found = 0;
    for (size_t i = 0; i < n; i++)
        if (counts[i] > 0) matches[found++] = (svx_match){(int64_t)i, counts[i]};
    qsort(matches, found, sizeof *matches, by_rank);
    for (size_t i = 0; i < k; i++) {
        assert_int_equal(got[i].count, i < found ? matches[i].count : 0);
        assert_int_equal(got[i].object, i < found ? matches[i].object : -1);
    }
}

static void check_queries(svx_context *ctx, table all, size_t n, const svx_match_query *queries)
{
    svx_match_counter *counter;
    svx_match *best = test_host(n * SVX_MATCH_MAX_K * sizeof *best);
    assert_ok(ctx, index_own(ctx, all, &counter));
    assert_ok(ctx, svx_match_counter_top_global(counter, n, queries, best));
    svx_match_counter_destroy(counter);
    for (const svx_match_query *query = queries; query < queries + n; best += query++->k) {
        uint64_t *counts = test_host(all.objects * sizeof *counts);
        for (size_t i = 0; i < query->range_count; i++) {
            svx_match_range range = query->ranges[i];
            for (const posting *p = all.postings; p < all.postings + all.count; p++)
                if (p->attribute == range.attribute && p->value >= range.low &&
                    p->value <= range.high)
                    counts[p->object] += range.weight;
        }
        assert_top(all.objects, counts, query->k, best);
    }
}

static table random_table(size_t objects, size_t count, uint32_t values, uint64_t *seed)
{
    table all = {objects, count, test_host(count * sizeof(posting))};
    for (posting *p = all.postings; p < all.postings + count; p++) {
        p->object = (uint32_t)(test_random(seed) % objects);
        p->attribute = test_random(seed) % 3;
        p->value = (uint32_t)(test_random(seed) % values);
    }
    return all;
}

static svx_match_query random_query(size_t k, uint32_t values, uint32_t max_weight, uint64_t *seed)
{
    size_t count = test_random(seed) % 14;
    svx_match_range *ranges = test_host(count * sizeof *ranges);
    for (svx_match_range *range = ranges; range < ranges + count; range++) {
        range->attribute = test_random(seed) % 4;
        range->low = (uint32_t)(test_random(seed) % values);
        range->high = range->low + (uint32_t)(test_random(seed) % (1 + values / 4));
        range->weight = 1 + (uint32_t)(test_random(seed) % max_weight);
    }
    return (svx_match_query){k, count, ranges};
}

/* Each query has its own k. One value makes nearly all objects tie; large weights need 16 bits. */
static void random_queries_match_a_loop(void **state)
{
    static const size_t sizes[] = {0,
                                   1,
                                   33,
                                   SVX_MATCH_CHUNK - 1,
                                   SVX_MATCH_CHUNK,
                                   SVX_MATCH_CHUNK + 1,
                                   5 * SVX_MATCH_CHUNK + 7};
    static const size_t ks[] = {1, 0, 100, 2, 33, SVX_MATCH_MAX_K};
    static const struct {
        uint32_t values, max_weight;
    } kinds[] = {{1, 1}, {50, 1}, {1000000, 3}, {20, 700}};
    uint64_t seed = 1;
    for (size_t size = 0; size < COUNT(sizes); size++)
        for (size_t kind = 0; kind < COUNT(kinds); kind++) {
            svx_match_query queries[COUNT(ks)];
            for (size_t q = 0; q < COUNT(ks); q++)
                queries[q] = random_query(ks[q], kinds[kind].values, kinds[kind].max_weight, &seed);
            table all = random_table(sizes[size], sizes[size], kinds[kind].values, &seed);
            check_queries(*state, all, COUNT(ks), queries);
            test_free_all(state);
        }
}

/* Counts climb one by one, in every chunk higher than in the last, so far more entries pass through
 * a table than it lasts for. There are enough queries for a task to take all the chunks. */
static void leaders_and_ties_outlast_a_worn_table(void **state)
{
    svx_context *ctx = *state;
    enum { QUERIES = 1024, KINDS = 8, MAX_K = 3 * KINDS, PER_CHUNK = 16, OBJECTS = 3 * PER_CHUNK };
    enum { GAP = SVX_MATCH_CHUNK / PER_CHUNK };
    const svx_match_range range = {0, 0, 0, 1};
    svx_match_query *queries = test_host(QUERIES * sizeof *queries);
    for (size_t q = 0; q < QUERIES; q++)
        queries[q] = (svx_match_query){3 + q % KINDS * 3, 1, &range};
    uint64_t seed = 9;
    for (uint64_t step = 42; step <= 126; step *= 3) { /* for 8-bit counters, then for 16 */
        table all = {(size_t)OBJECTS * GAP, 0, test_host(6 * step * OBJECTS * sizeof(posting))};
        uint64_t *counts = test_host(all.objects * sizeof *counts);
        for (uint32_t i = 0; i < OBJECTS; i++) {
            uint32_t object = i * GAP + (uint32_t)(test_random(&seed) % GAP);
            counts[object] = step * (i == 1 ? 6 : 2 + i / PER_CHUNK + test_random(&seed) % 3);
            for (size_t j = 0; j < counts[object]; j++)
                all.postings[all.count++] = (posting){object, 0, 0};
        }
        svx_match_counter *counter;
        svx_match *best = test_host(sizeof(svx_match[QUERIES][MAX_K]));
        assert_ok(ctx, index_own(ctx, all, &counter));
        assert_ok(ctx, svx_match_counter_top_global(counter, QUERIES, queries, best));
        svx_match_counter_destroy(counter);
        for (size_t q = 0; q < KINDS; best += queries[q++].k)
            assert_top(all.objects, counts, queries[q].k, best);
    }
}

/* With this many queries one task takes each through all the chunks, on the GPU too. The best
 * objects are few, so the threshold goes on rising, and ties lie on both sides of each rise. */
static void ties_go_to_the_lower_id_across_chunks(void **state)
{
    svx_context *ctx = *state;
    enum { QUERIES = 1100, SPREAD = 701, OBJECTS = 400 };
    uint64_t seed = 2;
    table dense = random_table(OBJECTS, 8 * OBJECTS, 12, &seed), spread = dense;
    spread.objects *= SPREAD;
    spread.postings = test_host(dense.count * sizeof(posting));
    for (size_t i = 0; i < dense.count; i++)
        spread.postings[i] = dense.postings[i], spread.postings[i].object *= SPREAD;
    svx_match_query *queries = test_host(QUERIES * sizeof *queries);
    size_t places = 0;
    for (size_t q = 0; q < QUERIES; places += queries[q++].k)
        queries[q] = random_query(1 + q % 40, 12, 1 + q % 2, &seed);
    check_queries(ctx, dense, QUERIES, queries);

    svx_match *best[2];
    for (int i = 0; i < 2; i++) {
        svx_match_counter *counter;
        best[i] = test_host(places * sizeof(svx_match));
        assert_ok(ctx, index_own(ctx, i ? spread : dense, &counter));
        assert_ok(ctx, svx_match_counter_top_global(counter, QUERIES, queries, best[i]));
        svx_match_counter_destroy(counter);
    }
    for (size_t i = 0; i < places; i++) {
        assert_int_equal(best[1][i].count, best[0][i].count);
        assert_int_equal(best[1][i].object, best[0][i].count ? SPREAD * best[0][i].object : -1);
    }
}

static void one_query_is_cut_into_parts(void **state)
{
    svx_context *ctx = *state;
    uint64_t seed = 3;
    int threads = ctx->threads;
    ctx->threads = 3;
    svx_match_range all_values = {1, 0, UINT32_MAX, 1};
    table all = random_table(10 * SVX_MATCH_CHUNK, 200000, 5, &seed);
    check_queries(ctx, all, 1, &(svx_match_query){300, 1, &all_values});
    ctx->threads = threads;
}

/* Objects 4 and 7 lie at the two ends of a word of counters, beside objects that match once. */
static void full_counters_do_not_spill(void **state)
{
    svx_context *ctx = *state;
    static const uint32_t highest[] = {16, 255, 256, 257, SVX_MATCH_MAX_COUNT};
    posting postings[] = {{4, 0, 0}, {7, 0, 0}, {4, 0, 1}, {7, 0, 1}, {5, 0, 1}, {8, 0, 1}};
    table all = {9, COUNT(postings), postings};
    svx_match_range ranges[] = {{0, 0, 0, 0}, {0, 1, 1, 1}};
    svx_match_query query = {5, COUNT(ranges), ranges};
    for (size_t i = 0; i < COUNT(highest); i++) {
        ranges[0].weight = highest[i] - 1;
        check_queries(ctx, all, 1, &query);
    }
    svx_match best[5];
    svx_match_counter *counter;
    ranges[0].weight = SVX_MATCH_MAX_COUNT;
    assert_ok(ctx, index_own(ctx, all, &counter));
    assert_status(ctx, svx_match_counter_top_global(counter, 1, &query, best), SVX_ERR_LIMIT);
    assert_non_null(strstr(svx_context_message(ctx), "above 65535"));
    svx_match_counter_destroy(counter);
}

/* Also, one bit per object would take 512 MB. */
static void ids_attributes_and_values_keep_all_their_bits(void **state)
{
    svx_context *ctx = *state;
    if (getenv("SPARVOX_THIN")) skip(); /* racecheck takes minutes over 2^32 objects */
    enum { LAST = SVX_MATCH_ATTRIBUTES - 1 };
    uint32_t columns[3][3] = {
        {UINT32_MAX, (1 << 28) + 5, 5}, {LAST, LAST, LAST}, {UINT32_MAX, UINT32_MAX - 1, 0}};
    const uint32_t *own = test_upload(ctx, columns, sizeof columns);
    svx_match_counter *counter;
    svx_postings postings = {3, own, own + 3, own + 6};
    svx_match_range ranges[] = {{LAST, 1, UINT32_MAX, 1}, {LAST, UINT32_MAX, UINT32_MAX, 1}};
    svx_match best[3], want[] = {{UINT32_MAX, 2}, {(1 << 28) + 5, 1}, {-1, 0}};
    ctx->peak_bytes = ctx->bytes;
    assert_ok(ctx, svx_match_counter_create(ctx, (size_t)1 << 32, postings, &counter));
    assert_ok(ctx, svx_match_counter_top(counter, 1, &(svx_match_query){3, 2, ranges}, best));
    svx_match_counter_destroy(counter);
    assert_memory_equal(best, want, sizeof want);
    assert_true(ctx->peak_bytes < 16 << 20);
}

/* The query that needs 16 bits makes its batch run again, in several smaller ones. */
static void long_lists_of_queries_run_in_batches(void **state)
{
    svx_context *ctx = *state;
    enum { QUERIES = 600 };
    uint64_t seed = 4;
    svx_match_query *queries = test_host(QUERIES * sizeof *queries);
    for (size_t q = 0; q < QUERIES; q++) queries[q] = random_query(q % 7, 9, 1, &seed);
    queries[QUERIES - 2] = (svx_match_query){3, 1, &(svx_match_range){0, 0, 9, 300}};
    ctx->peak_bytes = ctx->bytes;
    check_queries(ctx, random_table(30, 200, 9, &seed), QUERIES, queries);
    assert_true(ctx->peak_bytes < 130 << 20);
}

static void top_counts_match_a_sort(void **state)
{
    svx_context *ctx = *state;
    static const size_t sizes[] = {0, 1, 2, 1000, 5001}, ks[] = {0, 1, 2, 100, 6000};
    static const uint64_t masks[] = {0, 1, 0x13, 1ULL << 62, 0xffffffffff, UINT64_MAX};
    uint64_t seed = 5;
    for (const size_t *n = sizes; n < sizes + COUNT(sizes); n++)
        for (size_t mask = 0; mask < COUNT(masks); mask++) {
            uint64_t *counts = test_host(*n * sizeof *counts);
            for (size_t i = 0; i < *n; i++) counts[i] = test_random(&seed) & masks[mask];
            size_t first = first_of_rank(ctx, ctx->rank, *n);
            size_t own = first_of_rank(ctx, ctx->rank + 1, *n) - first;
            const uint64_t *mine = test_upload(ctx, counts + first, own * sizeof *counts);
            for (const size_t *k = ks; k < ks + COUNT(ks); k++) {
                if (test_thinned_out()) continue;
                svx_match *best = test_host(*k * sizeof *best);
                assert_ok(ctx, svx_top_counts_global(ctx, own, mine, *k, best));
                assert_top(*n, counts, *k, best);
            }
            test_free_all(state);
        }
}

static void bad_postings_are_refused(void **state)
{
    svx_context *ctx = *state;
    uint32_t host[] = {0, 0, SVX_MATCH_ATTRIBUTES};
    const uint32_t *good = test_upload(ctx, host, sizeof host), *bad = good + 1;
    const struct {
        size_t objects;
        svx_postings postings;
        svx_status want;
    } cases[] = {{SVX_MATCH_ATTRIBUTES, {2, bad, good, good}, SVX_ERR_ARGUMENT},
                 {1, {2, good, bad, good}, SVX_ERR_ARGUMENT},
                 {1, {2, good, good, NULL}, SVX_ERR_ARGUMENT},
                 {((size_t)1 << 32) + 1, {2, good, good, good}, SVX_ERR_LIMIT},
                 {1, {(size_t)1 << 32, good, good, good}, SVX_ERR_LIMIT}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        svx_match_counter *counter;
        assert_status(ctx,
                      svx_match_counter_create(ctx, cases[i].objects, cases[i].postings, &counter),
                      cases[i].want);
        assert_null(counter);
    }
}

/* Only the last rank errs. */
static void bad_queries_are_refused_on_all_ranks(void **state)
{
    svx_context *ctx = *state;
    bool errs = ctx->rank == ctx->ranks - 1;
    svx_match_range good = {0, 0, 0, 1};
    svx_match_range bad[] = {
        {SVX_MATCH_ATTRIBUTES, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 0, 0}, {0, 0, 0, 1 << 16}};
    svx_match *best = test_host((SVX_MATCH_MAX_K + 1) * sizeof *best);
    svx_match_counter *counter;
    assert_ok(ctx, svx_match_counter_create(ctx, 1, (svx_postings){0}, &counter));
    for (size_t i = 0; i <= COUNT(bad); i++) {
        svx_match_query query = {1, 1, !errs ? &good : i < COUNT(bad) ? &bad[i] : NULL};
        assert_status(ctx, svx_match_counter_top_global(counter, 1, &query, best),
                      SVX_ERR_ARGUMENT);
    }
    svx_match_query greedy = {SVX_MATCH_MAX_K + 1, 1, &good};
    assert_status(ctx, svx_match_counter_top_global(counter, 1, &greedy, best), SVX_ERR_LIMIT);
    svx_match_counter_destroy(counter);

    assert_status(ctx, svx_top_counts_global(ctx, errs, NULL, 1, best), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_top_counts_global(ctx, 0, NULL, (1 << 26) + 1, best), SVX_ERR_LIMIT);
    assert_status(ctx, svx_top_counts_global(ctx, 0, NULL, 1 + errs, best),
                  ctx->ranks > 1 ? SVX_ERR_ARGUMENT : SVX_OK);
}

static void running_out_of_memory_leaks_nothing(void **state)
{
    svx_context *ctx = *state;
    uint32_t columns[3][3] = {{2, 0, 1}, {0, 0, 0}, {7, 8, 7}};
    const uint32_t *own = test_upload(ctx, columns, sizeof columns);
    const uint64_t *counts = test_upload(ctx, (uint64_t[]){1, 2}, 2 * sizeof *counts);
    svx_match_query query = {2, 1, &(svx_match_range){0, 7, 8, 300}};
    size_t live = ctx->allocations, attempt = 0;
    for (svx_status status = SVX_ERR_MEMORY; status != SVX_OK;) {
        svx_match best[2];
        svx_match_counter *counter;
        ctx->failing_allocation = ++attempt;
        status =
            svx_match_counter_create(ctx, 3, (svx_postings){3, own, own + 3, own + 6}, &counter);
        if (status == SVX_OK) status = svx_match_counter_top_global(counter, 1, &query, best);
        if (status == SVX_OK) status = svx_top_counts_global(ctx, 2, counts, 2, best);
        svx_match_counter_destroy(counter);
        assert_int_equal(status, ctx->failing_allocation > 0 ? SVX_OK : SVX_ERR_MEMORY);
        assert_int_equal(ctx->allocations, live);
    }
    ctx->failing_allocation = 0;
}

TEST_MAIN(TEST(random_queries_match_a_loop), TEST(ties_go_to_the_lower_id_across_chunks),
          TEST(leaders_and_ties_outlast_a_worn_table), TEST(one_query_is_cut_into_parts),
          TEST(full_counters_do_not_spill), TEST(ids_attributes_and_values_keep_all_their_bits),
          TEST(long_lists_of_queries_run_in_batches), TEST(top_counts_match_a_sort),
          TEST(bad_postings_are_refused), TEST(bad_queries_are_refused_on_all_ranks),
          TEST(running_out_of_memory_leaks_nothing))
