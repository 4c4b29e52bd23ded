#include <math.h>
#include <string.h>

#include <sparvox/local_matrix.h>

#include "containers/rows.h"
#include "core/context.h"

/* Values are small whole numbers, so that products are exact in any order and either precision. */
typedef struct problem {
    svx_local_shape shape;
    size_t count;
    uint32_t *rows, *columns;
    double *values;
} problem;

static double small_number(uint64_t *seed)
{
    return (double)(test_random(seed) % 19) - 9;
}

/* Long rows repeat their columns many times over. */
static problem make_problem(test_rows *rows, svx_type type)
{
    size_t count = rows->entries;
    problem p = {{rows->count, rows->count / 2 + 5, type, &rows->layout},
                 count,
                 test_host(count * sizeof *p.rows),
                 test_host(count * sizeof *p.columns),
                 test_host(count * sizeof *p.values)};
    for (size_t r = 0; r < rows->count; r++)
        for (size_t k = rows->offsets[r]; k < rows->offsets[r + 1]; k++) {
            p.rows[k] = (uint32_t)r;
            p.columns[k] = (uint32_t)(test_random(&rows->seed) % p.shape.columns);
            p.values[k] = small_number(&rows->seed);
        }
    return p;
}

static void *upload_reals(svx_context *ctx, svx_type type, size_t count, const double *reals)
{
    if (type == SVX_F64) return test_upload(ctx, reals, count * sizeof *reals);
    float *singles = test_host(count * sizeof *singles);
    for (size_t k = 0; k < count; k++) singles[k] = (float)reals[k];
    return test_upload(ctx, singles, count * sizeof *singles);
}

static const uint32_t *upload_indices(svx_context *ctx, size_t count, const uint32_t *indices)
{
    return test_upload(ctx, indices, count * sizeof *indices);
}

static svx_status from_csr(svx_context *ctx, problem p, const uint64_t *offsets,
                           svx_local_matrix **out)
{
    return svx_local_matrix_from_csr(
        ctx, p.shape, p.count, test_upload(ctx, offsets, (p.shape.rows + 1) * sizeof *offsets),
        upload_indices(ctx, p.count, p.columns), upload_reals(ctx, p.shape.type, p.count, p.values),
        out);
}

static svx_status from_triplets(svx_context *ctx, problem p, svx_local_matrix **out)
{
    return svx_local_matrix_from_triplets(ctx, p.shape, p.count,
                                          upload_indices(ctx, p.count, p.rows),
                                          upload_indices(ctx, p.count, p.columns),
                                          upload_reals(ctx, p.shape.type, p.count, p.values), out);
}

static double *multiply(svx_context *ctx, const svx_local_matrix *matrix, svx_local_shape shape,
                        const double *x)
{
    size_t bytes = shape.rows * (shape.type == SVX_F32 ? sizeof(float) : sizeof(double));
    void *y = test_backend(ctx, bytes);
    assert_ok(
        ctx, svx_local_matrix_multiply(matrix, upload_reals(ctx, shape.type, shape.columns, x), y));
    y = test_download(ctx, y, bytes);
    if (shape.type == SVX_F64) return y;
    double *widened = test_host(shape.rows * sizeof *widened);
    for (size_t r = 0; r < shape.rows; r++) widened[r] = ((float *)y)[r];
    return widened;
}

static void check_product(svx_context *ctx, const svx_local_matrix *matrix, problem p)
{
    uint64_t seed = p.count;
    double *x = test_host(p.shape.columns * sizeof *x),
           *want = test_host(p.shape.rows * sizeof *want);
    for (size_t c = 0; c < p.shape.columns; c++) x[c] = small_number(&seed);
    for (size_t k = 0; k < p.count; k++) want[p.rows[k]] += p.values[k] * x[p.columns[k]];
    const double *got = multiply(ctx, matrix, p.shape, x);
    for (size_t r = 0; r < p.shape.rows; r++) assert_close(got[r], want[r], 0);
}

static void check_csr(svx_context *ctx, test_rows rows)
{
    for (svx_type type = SVX_F32; type <= SVX_F64; type++) {
        problem p = make_problem(&rows, type);
        svx_local_matrix *matrix;
        assert_ok(ctx, from_csr(ctx, p, rows.offsets, &matrix));
        check_product(ctx, matrix, p);
        svx_local_matrix_destroy(matrix);
    }
}

static void multiplies_compressed_rows(void **state)
{
    test_each_rows(state, check_csr);
}

static size_t count_places(problem p)
{
    size_t places = 0;
    uint32_t *seen_in = test_host(p.shape.columns * sizeof *seen_in);
    for (size_t k = 0; k < p.count; k++) {
        places += seen_in[p.columns[k]] != p.rows[k] + 1;
        seen_in[p.columns[k]] = p.rows[k] + 1;
    }
    return places;
}

static problem shuffled(problem p, uint64_t *seed)
{
    for (size_t k = 1; k < p.count; k++) {
        size_t other = test_random(seed) % (k + 1);
        uint32_t row = p.rows[k], column = p.columns[k];
        double value = p.values[k];
        p.rows[k] = p.rows[other], p.columns[k] = p.columns[other], p.values[k] = p.values[other];
        p.rows[other] = row, p.columns[other] = column, p.values[other] = value;
    }
    return p;
}

static void check_triplets(svx_context *ctx, test_rows rows)
{
    problem p = make_problem(&rows, test_random(&rows.seed) % 2 ? SVX_F32 : SVX_F64);
    size_t places = count_places(p);
    svx_local_matrix *matrix;
    assert_ok(ctx, from_triplets(ctx, shuffled(p, &rows.seed), &matrix));
    check_product(ctx, matrix, p);

    svx_local_matrix_view view = svx_local_matrix_get_view(matrix);
    const uint32_t *columns = test_download(ctx, view.columns, view.slots * sizeof *columns);
    size_t entries = 0;
    for (size_t slot = 0; slot < view.slots; slot++) entries += columns[slot] != SVX_NO_COLUMN;
    assert_int_equal(entries, places);
    svx_local_matrix_destroy(matrix);
}

static void merges_shuffled_triplets(void **state)
{
    test_each_rows(state, check_triplets);
}

/* In (1e16 + 1) - 1e16 the 1 is lost; it survives if it is added last. */
static void adds_repeated_triplets_in_their_order(void **state)
{
    problem p = {{2, 1, SVX_F64, NULL},
                 6,
                 (uint32_t[]){1, 0, 0, 1, 1, 0},
                 (uint32_t[6]){0},
                 (double[]){1e16, 1e16, 1, -1e16, 1, -1e16}};
    svx_local_matrix *matrix;
    assert_ok(*state, from_triplets(*state, p, &matrix));
    const double *y = multiply(*state, matrix, p.shape, (double[]){1});
    assert_true(y[0] == 0 && y[1] == 1);
    svx_local_matrix_destroy(matrix);
}

static void check_filling(svx_context *ctx, test_rows rows)
{
    problem p = make_problem(&rows, SVX_F64);
    svx_local_matrix *matrix;
    assert_ok(ctx, svx_local_matrix_create(ctx, p.shape,
                                           upload_indices(ctx, rows.count, rows.lengths), &matrix));
    svx_local_matrix_view view = svx_local_matrix_get_view(matrix);
    svx_segments_view segments = test_host_view(ctx, view.segments);
    uint32_t *columns = test_download(ctx, view.columns, view.slots * sizeof *columns);
    double *values = test_download(ctx, view.values, view.slots * sizeof *values);
    for (size_t k = 0; k < p.count; k++) {
        size_t slot = svx_segment_slot(svx_segments_row(segments, p.rows[k]),
                                       (uint32_t)(k - rows.offsets[p.rows[k]]));
        assert_true(columns[slot] == SVX_NO_COLUMN && values[slot] == 0);
        columns[slot] = p.columns[k];
        values[slot] = p.values[k];
    }
    uint32_t *editable = svx_local_matrix_edit_begin(matrix);
    assert_ok(ctx, svx_copy(ctx, editable, columns, view.slots * sizeof *columns));
    assert_ok(ctx, svx_copy(ctx, view.values, values, view.slots * sizeof *values));
    assert_ok(ctx, svx_local_matrix_edit_end(matrix));
    check_product(ctx, matrix, p);
    svx_local_matrix_destroy(matrix);
}

static void multiplies_what_was_filled_through_the_view(void **state)
{
    test_each_rows(state, check_filling);
}

/* The GPU stores a strip's columns in 16 bits if they lie in few enough pages of 8192. Here the
 * strips reach from 1 to `most` pages, always at their very ends. */
static void check_pages(svx_context *ctx, uint32_t most, svx_type type)
{
    enum { PAGE = 8192 };
    test_rows rows = test_make_rows(1000, SHORT, (svx_layout){SVX_COLUMN_MAJOR, 32});
    problem p = make_problem(&rows, type);
    p.shape.columns = (size_t)most * PAGE;
    for (size_t k = 0; k < p.count; k++) {
        uint32_t strip = p.rows[k] / 32, page = (strip + p.columns[k] % (1 + strip % most)) % most;
        p.columns[k] = page * PAGE + (test_random(&rows.seed) % 2 ? PAGE - 1 : 0);
    }
    svx_local_matrix *matrix;
    assert_ok(ctx, from_csr(ctx, p, rows.offsets, &matrix));
    check_product(ctx, matrix, p);
    svx_local_matrix_destroy(matrix);
}

static void multiplies_with_columns_near_and_far(void **state)
{
    for (svx_type type = SVX_F32; type <= SVX_F64; type++) {
        check_pages(*state, 10, type);
        check_pages(*state, 31, type);
    }
}

static void an_edit_replaces_the_columns_once_they_are_valid(void **state)
{
    svx_context *ctx = *state;
    problem p = {{1, 3, SVX_F64, NULL}, 1, (uint32_t[]){0}, (uint32_t[]){0}, (double[]){5}};
    double *vectors = test_backend(ctx, 4 * sizeof *vectors);
    svx_local_matrix *matrix;
    assert_ok(ctx, from_triplets(ctx, p, &matrix));
    assert_status(ctx, svx_local_matrix_edit_end(matrix), SVX_ERR_ARGUMENT);
    uint32_t *columns = svx_local_matrix_edit_begin(matrix);
    assert_ok(ctx, svx_copy(ctx, columns, &(uint32_t){3}, sizeof *columns));
    assert_status(ctx, svx_local_matrix_edit_end(matrix), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_local_matrix_multiply(matrix, vectors, vectors + 3), SVX_ERR_ARGUMENT);
    assert_ok(ctx, svx_copy(ctx, columns, &(uint32_t){2}, sizeof *columns));
    assert_ok(ctx, svx_local_matrix_edit_end(matrix));
    assert_true(*multiply(ctx, matrix, p.shape, (double[]){1, 10, 100}) == 500);
    svx_local_matrix_destroy(matrix);
}

static void padding_does_not_spread_nan(void **state)
{
    test_rows rows = test_make_rows(100, SHORT, (svx_layout){SVX_COLUMN_MAJOR, 32});
    problem p = make_problem(&rows, SVX_F32);
    double *x = test_host(p.shape.columns * sizeof *x);
    x[0] = NAN;
    bool poisoned[100] = {0};
    for (size_t k = 0; k < p.count; k++) poisoned[p.rows[k]] |= p.columns[k] == 0;
    svx_local_matrix *matrix;
    assert_ok(*state, from_csr(*state, p, rows.offsets, &matrix));
    assert_true(svx_local_matrix_get_view(matrix).slots > p.count);
    const double *y = multiply(*state, matrix, p.shape, x);
    for (size_t r = 0; r < 100; r++) assert_true(poisoned[r] ? isnan(y[r]) : y[r] == 0);
    svx_local_matrix_destroy(matrix);
}

static void no_columns_give_zeros(void **state)
{
    problem p = {.shape = {2, 0, SVX_F64, NULL}};
    svx_local_matrix *matrix;
    assert_ok(*state, svx_local_matrix_create(
                          *state, p.shape, upload_indices(*state, 2, (uint32_t[]){3, 1}), &matrix));
    check_product(*state, matrix, p);
    svx_local_matrix_destroy(matrix);
}

static void refuses_bad_entries(void **state)
{
    svx_context *ctx = *state;
    problem good = {{2, 3, SVX_F64, NULL},
                    3,
                    (uint32_t[]){0, 1, 1},
                    (uint32_t[]){2, 0, 1},
                    (double[]){1, 2, 3}};
    const uint64_t offsets[][3] = {{0, 1, 3}, {1, 1, 3}, {0, 4, 3}, {0, 1, 2}, {0, 1, 4}};
    svx_local_matrix *matrix;
    for (size_t k = 1; k < sizeof offsets / sizeof *offsets; k++)
        assert_status(ctx, from_csr(ctx, good, offsets[k], &matrix), SVX_ERR_ARGUMENT);

    problem bad = good;
    bad.columns = (uint32_t[]){2, 3, 1};
    assert_status(ctx, from_csr(ctx, bad, offsets[0], &matrix), SVX_ERR_ARGUMENT);
    assert_status(ctx, from_triplets(ctx, bad, &matrix), SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), "column 3 "));
    bad = good, bad.rows = (uint32_t[]){0, UINT32_MAX, 1};
    assert_status(ctx, from_triplets(ctx, bad, &matrix), SVX_ERR_ARGUMENT);
    bad = good, bad.shape.type = SVX_I32;
    assert_status(ctx, from_triplets(ctx, bad, &matrix), SVX_ERR_ARGUMENT);
    bad = good, bad.shape.columns = (size_t)1 << 32;
    assert_status(ctx, from_csr(ctx, bad, offsets[0], &matrix), SVX_ERR_LIMIT);
    assert_status(
        ctx,
        svx_local_matrix_from_triplets(ctx, good.shape, (size_t)1 << 32, NULL, NULL, NULL, &matrix),
        SVX_ERR_LIMIT);
    assert_null(matrix);

    double *vectors = test_backend(ctx, 5 * sizeof *vectors);
    assert_ok(ctx, from_triplets(ctx, good, &matrix));
    assert_status(ctx, svx_local_matrix_multiply(matrix, vectors, vectors + 2), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_local_matrix_multiply(matrix, vectors + 1, vectors), SVX_ERR_ARGUMENT);
    assert_status(ctx, svx_local_matrix_multiply(matrix, NULL, vectors), SVX_ERR_ARGUMENT);
    assert_ok(ctx, svx_local_matrix_multiply(matrix, vectors, vectors + 3));
    svx_local_matrix_destroy(matrix);
}

static void survives_each_failed_allocation(void **state)
{
    svx_context *ctx = *state;
    test_rows rows = test_make_rows(70, SHORT, (svx_layout){SVX_COLUMN_MAJOR, 32});
    problem p = make_problem(&rows, SVX_F64);
    const uint32_t *row_of = upload_indices(ctx, p.count, p.rows),
                   *column_of = upload_indices(ctx, p.count, p.columns);
    const void *values = upload_reals(ctx, SVX_F64, p.count, p.values);
    size_t before = ctx->allocations, failures = 0;
    svx_local_matrix *matrix = NULL;
    while (!matrix) {
        assert_int_equal(ctx->allocations, before);
        ctx->failing_allocation = ++failures;
        svx_status status = svx_local_matrix_from_triplets(ctx, p.shape, p.count, row_of, column_of,
                                                           values, &matrix);
        assert_int_equal(status, matrix ? SVX_OK : SVX_ERR_MEMORY);
    }
    assert_true(failures > 10 && ctx->failing_allocation > 0);
    ctx->failing_allocation = 0;
    check_product(ctx, matrix, p);
    svx_local_matrix_destroy(matrix);
}

TEST_MAIN(TEST(multiplies_compressed_rows), TEST(merges_shuffled_triplets),
          TEST(adds_repeated_triplets_in_their_order),
          TEST(multiplies_what_was_filled_through_the_view),
          TEST(multiplies_with_columns_near_and_far),
          TEST(an_edit_replaces_the_columns_once_they_are_valid), TEST(padding_does_not_spread_nan),
          TEST(no_columns_give_zeros), TEST(refuses_bad_entries),
          TEST(survives_each_failed_allocation))
