/* Random histories of bulk changes, against a dense array with one cell per possible key. */
#include <stdlib.h>
#include <string.h>

#include <sparvox/sparse_vector.h>

#include "support/test.h"

enum { MAX_WIDTH = 9 };

typedef long double number; /* holds a value of every type exactly */
typedef struct cell {
    bool present;
    number of[SVX_SPARSE_MAX_FIELDS][MAX_WIDTH];
} cell;

typedef struct model {
    svx_context *ctx;
    svx_sparse_vector *vector;
    size_t field_count, universe;
    svx_sparse_field fields[SVX_SPARSE_MAX_FIELDS];
    uint64_t seed, *keys; /* ascending */
    cell *cells;
} model;

static const size_t bytes_of[] = {[SVX_U8] = 1,  [SVX_I32] = 4, [SVX_U32] = 4, [SVX_I64] = 8,
                                  [SVX_U64] = 8, [SVX_F32] = 4, [SVX_F64] = 8};

static void put(svx_type type, void *array, size_t i, number value)
{
    if (type == SVX_U8) ((uint8_t *)array)[i] = (uint8_t)(uint64_t)value;
    if (type == SVX_I32) ((int32_t *)array)[i] = (int32_t)value;
    if (type == SVX_U32) ((uint32_t *)array)[i] = (uint32_t)value;
    if (type == SVX_I64) ((int64_t *)array)[i] = (int64_t)value;
    if (type == SVX_U64) ((uint64_t *)array)[i] = (uint64_t)value;
    if (type == SVX_F32) ((float *)array)[i] = (float)value;
    if (type == SVX_F64) ((double *)array)[i] = (double)value;
}

/* Terms of sums are small, so that floats add exactly. Other values span their type. */
static number draw(svx_sparse_field field, uint64_t *seed)
{
    uint64_t bits = test_random(seed);
    for (int thinning = 0; field.op == SVX_OR && thinning < 2; thinning++)
        bits &= test_random(seed);
    int shift = field.op == SVX_SUM ? 58 : field.type == SVX_F32 ? 40 : 0;
    if (!shift) shift = field.type == SVX_F64 ? 11 : 64 - 8 * (int)bytes_of[field.type];
    bool is_unsigned = field.type == SVX_U8 || field.type == SVX_U32 || field.type == SVX_U64;
    return is_unsigned ? (number)(bits >> shift) : (number)((int64_t)bits >> shift);
}

static number combine(svx_sparse_field field, number earlier, number later)
{
    if (field.op == SVX_SUM) return earlier + later;
    if (field.op == SVX_MIN) return later < earlier ? later : earlier;
    if (field.op == SVX_MAX) return later > earlier ? later : earlier;
    if (field.op == SVX_OR && (earlier < 0 || later < 0))
        return (number)((int64_t)earlier | (int64_t)later);
    if (field.op == SVX_OR) return (number)((uint64_t)earlier | (uint64_t)later);
    return field.op == SVX_KEEP_FIRST ? earlier : later;
}

static number background_of(size_t field, size_t element)
{
    return (number)(7 + field + 2 * element);
}

/* The keys run from 0 to the largest of `key_bits` bits. */
static model model_open(svx_context *ctx, size_t universe, int key_bits, size_t field_count,
                        const svx_sparse_field *fields)
{
    model m = {.ctx = ctx, .field_count = field_count, .universe = universe, .seed = universe};
    m.keys = test_host(universe * sizeof *m.keys);
    m.cells = test_host(universe * sizeof *m.cells);
    uint64_t largest = UINT64_MAX >> (64 - key_bits), gap = largest / universe;
    for (size_t k = 1; k < universe; k++) m.keys[k] = k * gap + test_random(&m.seed) % gap;
    m.keys[universe - 1] = largest;
    for (size_t f = 0; f < field_count; f++) {
        void *background = test_host(fields[f].width * bytes_of[fields[f].type]);
        for (size_t e = 0; e < fields[f].width; e++)
            put(fields[f].type, background, e, background_of(f, e));
        m.fields[f] = fields[f];
        m.fields[f].background = background;
    }
    assert_ok(ctx, svx_sparse_vector_create(ctx, field_count, m.fields, &m.vector));
    return m;
}

/* Queues `n` inserts among the `spread` keys from `first` on, each in turn if there are as many. */
static void insert(model *m, size_t n, size_t first, size_t spread)
{
    uint64_t *keys = test_host(n * sizeof *keys);
    void *records[SVX_SPARSE_MAX_FIELDS] = {0};
    const void *uploaded[SVX_SPARSE_MAX_FIELDS];
    for (size_t f = 0; f < m->field_count; f++)
        records[f] = test_host(n * m->fields[f].width * bytes_of[m->fields[f].type]);
    for (size_t i = 0; i < n; i++) {
        size_t k = first + (n == spread ? n - 1 - i : test_random(&m->seed) % spread);
        cell *to = &m->cells[k];
        keys[i] = m->keys[k];
        for (size_t f = 0; f < m->field_count; f++)
            for (size_t e = 0; e < m->fields[f].width; e++) {
                number value = draw(m->fields[f], &m->seed);
                put(m->fields[f].type, records[f], i * m->fields[f].width + e, value);
                to->of[f][e] = to->present ? combine(m->fields[f], to->of[f][e], value) : value;
            }
        to->present = true;
    }
    for (size_t f = 0; f < m->field_count; f++)
        uploaded[f] =
            test_upload(m->ctx, records[f], n * m->fields[f].width * bytes_of[m->fields[f].type]);
    const uint64_t *uploaded_keys = test_upload(m->ctx, keys, n * sizeof *keys);
    assert_ok(m->ctx, svx_sparse_vector_insert(m->vector, n, uploaded_keys, uploaded));
}

/* The model takes changes at once, so a flush's removals must be given before its inserts. */
static void erase(model *m, size_t n, size_t first, size_t spread)
{
    uint64_t *keys = test_host(n * sizeof *keys);
    for (size_t i = 0; i < n; i++) {
        size_t k = first + (n == spread ? i : test_random(&m->seed) % spread);
        keys[i] = m->keys[k];
        m->cells[k].present = false;
    }
    const uint64_t *uploaded = test_upload(m->ctx, keys, n * sizeof *keys);
    assert_ok(m->ctx, svx_sparse_vector_remove(m->vector, n, uploaded));
}

static void check_field(const model *m, size_t f, size_t size)
{
    svx_sparse_field field = m->fields[f];
    size_t bytes = (size + 1) * field.width * bytes_of[field.type], at = 0;
    void *want = test_host(bytes);
    for (size_t k = 0; k < m->universe; k++)
        for (size_t e = 0; m->cells[k].present && e < field.width; e++)
            put(field.type, want, at++, m->cells[k].of[f][e]);
    for (size_t e = 0; e < field.width; e++) put(field.type, want, at++, background_of(f, e));
    assert_true(
        !memcmp(test_download(m->ctx, svx_sparse_vector_field(m->vector, f), bytes), want, bytes));
}

static void flush_and_check(const model *m)
{
    svx_context *ctx = m->ctx;
    assert_ok(ctx, svx_sparse_vector_flush(m->vector));
    size_t size = svx_sparse_vector_size(m->vector), seen = 0, n = m->universe;
    const uint64_t *keys = test_download(ctx, svx_sparse_vector_keys(m->vector), size * 8);
    size_t *positions = test_backend(ctx, n * sizeof *positions);
    assert_ok(ctx,
              svx_sparse_vector_find(m->vector, n, test_upload(ctx, m->keys, n * 8), positions));
    positions = test_download(ctx, positions, n * sizeof *positions);
    for (size_t k = 0; k < n; k++) {
        assert_int_equal(positions[k], m->cells[k].present ? seen : size);
        if (m->cells[k].present) assert_int_equal(keys[seen++], m->keys[k]);
    }
    assert_int_equal(size, seen);
    for (size_t f = 0; f < m->field_count; f++) check_field(m, f, size);
}

static void run_history(model m, int flushes, size_t most)
{
    for (int flush = 0; flush < flushes; flush++) {
        if (flush >= 3 && test_thinned_out()) continue;
        size_t spread = 1 + test_random(&m.seed) % m.universe;
        size_t first = test_random(&m.seed) % (m.universe - spread + 1);
        for (uint64_t calls = test_random(&m.seed) % 3; calls > 0; calls--)
            erase(&m, test_random(&m.seed) % most, 0, m.universe);
        for (uint64_t calls = test_random(&m.seed) % 4; calls > 0; calls--)
            insert(&m, test_random(&m.seed) % most, first, spread);
        flush_and_check(&m);
    }
    svx_sparse_vector_destroy(m.vector);
}

static void every_type_with_every_operator(void **state)
{
    for (svx_type type = SVX_U8; type <= SVX_F64; type++) {
        svx_sparse_field fields[6];
        size_t count = 0;
        for (svx_operator op = SVX_SUM; op <= SVX_KEEP_LAST; op++)
            if (op != SVX_OR || (type != SVX_F32 && type != SVX_F64))
                fields[count++] = (svx_sparse_field){type, 1 + (op + type) % 4, op, NULL};
        run_history(model_open(*state, 1500, 64, count, fields), 8, 1200);
    }
}

static void a_long_history_of_small_changes(void **state)
{
    const svx_sparse_field fields[] = {{SVX_U64, 8, SVX_OR, NULL}, {SVX_U8, 9, SVX_SUM, NULL}};
    run_history(model_open(*state, 100, 13, 2, fields), 200, 40);
}

static void without_fields_it_is_a_sorted_set(void **state)
{
    run_history(model_open(*state, 70000, 37, 0, NULL), 6, 60000);
}

static void as_many_fields_as_allowed(void **state)
{
    svx_sparse_field fields[SVX_SPARSE_MAX_FIELDS];
    for (size_t f = 0; f < SVX_SPARSE_MAX_FIELDS; f++)
        fields[f] = (svx_sparse_field){(svx_type)(f % 7), 1 + f % 3, SVX_KEEP_LAST, NULL};
    run_history(model_open(*state, 300, 64, SVX_SPARSE_MAX_FIELDS, fields), 6, 200);
}

static const svx_sparse_field order_sensitive[] = {{SVX_I64, 2, SVX_SUM, NULL},
                                                   {SVX_U32, 1, SVX_KEEP_FIRST, NULL},
                                                   {SVX_F64, 3, SVX_KEEP_LAST, NULL}};

static void sizes_around_every_tile(void **state)
{
    const size_t tiles[] = {1, 32, 256, 1024, 2048, 16384};
    for (size_t t = 0; t < sizeof tiles / sizeof *tiles; t++)
        for (size_t n = tiles[t] - 1; n <= tiles[t] + 1; n++) {
            if (test_thinned_out()) continue;
            model m = model_open(*state, n + 2, 64, 1, order_sensitive);
            insert(&m, n, 1, n);
            flush_and_check(&m);
            erase(&m, n > 0, n, 1); /* the last stored key goes, and one comes at either end */
            insert(&m, 1, 0, 1);
            insert(&m, 1, n + 1, 1);
            flush_and_check(&m);
            erase(&m, n + 2, 0, n + 2);
            flush_and_check(&m);
            svx_sparse_vector_destroy(m.vector);
            test_free_all(state);
        }
}

static void heavy_duplicates(void **state)
{
    const size_t lengths[] = {511, 512, 513, 1023, 1024, 1025, 1, 50000};
    const size_t count = sizeof lengths / sizeof *lengths;
    model m = model_open(*state, count, 64, 3, order_sensitive);
    for (size_t round = 0; round < 4; round++) {
        for (size_t k = 0; k < count; k++)
            erase(&m, round % 2 * lengths[(k + round) % count], k, 1);
        for (size_t k = round == 3; k < count; k++) insert(&m, lengths[k], k, 1);
        flush_and_check(&m);
    }
    svx_sparse_vector_destroy(m.vector);
}

TEST_MAIN(TEST(every_type_with_every_operator), TEST(a_long_history_of_small_changes),
          TEST(without_fields_it_is_a_sorted_set), TEST(as_many_fields_as_allowed),
          TEST(sizes_around_every_tile), TEST(heavy_duplicates))
