#include <math.h>
#include <string.h>

#include <sparvox/matrix.h>

#include "core/context.h"
#include "support/test.h"

/* Whole numbers throughout, so that any order of additions gives the same. */
typedef struct sample {
    int64_t rows, columns, nonzeros;
    double *dense;
    size_t count;
    svx_triplet *mine;
} sample;

/* Row 1 is full, some places repeat, and the triplets fall to random ranks other than rank 1. */
static sample scatter(svx_context *ctx, int64_t rows, int64_t columns, size_t count)
{
    sample s = {rows, columns, .dense = test_host((size_t)(rows * columns) * sizeof(double)),
                .mine = test_host(count * sizeof(svx_triplet))};
    bool *stored = test_host((size_t)(rows * columns));
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++) {
        svx_triplet t = {(int64_t)(test_random(&seed) % (uint64_t)rows),
                         (int64_t)(test_random(&seed) % (uint64_t)columns),
                         (double)(test_random(&seed) % 7) - 3};
        if (rows > 1 && (int64_t)i < columns) t.row = 1, t.column = (int64_t)i;
        s.nonzeros += !stored[t.row * columns + t.column];
        stored[t.row * columns + t.column] = true;
        s.dense[t.row * columns + t.column] += t.value;
        int giver = (int)(test_random(&seed) % (uint64_t)ctx->ranks);
        if ((giver == 1 ? 0 : giver) == ctx->rank) s.mine[s.count++] = t;
    }
    return s;
}

static double x_at(int64_t column)
{
    return (double)(column * column % 11 - 5);
}

static void check_against_dense(svx_context *ctx, const svx_matrix *matrix, sample s)
{
    svx_range rows = svx_matrix_rows(matrix), columns = svx_matrix_columns(matrix);
    assert_int_equal(rows.total, s.rows);
    assert_int_equal(columns.total, s.columns);
    assert_int_equal(svx_matrix_nonzeros(matrix), s.nonzeros);
    double *x = test_host(columns.count * sizeof *x),
           *y = test_backend(ctx, rows.count * sizeof *y);
    for (size_t i = 0; i < columns.count; i++) x[i] = x_at(columns.first + (int64_t)i);
    assert_ok(ctx, svx_matrix_multiply(matrix, test_upload(ctx, x, columns.count * sizeof *x), y));
    const double *got = test_download(ctx, y, rows.count * sizeof *y);
    for (size_t i = 0; i < rows.count; i++) {
        double want = 0;
        for (int64_t j = 0; j < s.columns; j++)
            want += s.dense[(rows.first + (int64_t)i) * s.columns + j] * x_at(j);
        assert_close(got[i], want, 0);
    }
    assert_status(ctx, svx_matrix_diagonal(matrix, y),
                  s.rows == s.columns ? SVX_OK : SVX_ERR_ARGUMENT);
    got = test_download(ctx, y, rows.count * sizeof *y);
    for (size_t i = 0; i < rows.count && s.rows == s.columns; i++)
        assert_close(got[i], s.dense[(rows.first + (int64_t)i) * (s.columns + 1)], 0);
}

static void multiplies_as_a_dense_loop_does(void **state)
{
    static const int64_t cases[][3] = {{0, 0, 0},      {1, 1, 3},     {2, 2, 9},
                                       {5, 0, 0},      {40, 40, 0},   {97, 97, 700},
                                       {33, 200, 900}, {200, 2, 150}, {700, 700, 5000}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sample s = scatter(*state, cases[i][0], cases[i][1], (size_t)cases[i][2]);
        svx_matrix *matrix;
        assert_ok(*state, svx_matrix_from_triplets(*state, (svx_matrix_shape){s.rows, s.columns, 0},
                                                   s.count, s.mine, &matrix));
        check_against_dense(*state, matrix, s);
        svx_matrix_destroy(matrix);
    }
}

static void ranks_choose_their_own_rows(void **state)
{
    svx_context *ctx = *state;
    sample s = scatter(ctx, 90, 90, 600);
    int last = ctx->ranks - 1;
    size_t own = last == 0 ? 90 : ctx->rank == 0 ? 83 : ctx->rank == last ? 7 : 0;
    svx_matrix *matrix;
    assert_ok(ctx, svx_matrix_from_triplets(ctx, (svx_matrix_shape){90, 90, own}, s.count, s.mine,
                                            &matrix));
    assert_int_equal(svx_matrix_rows(matrix).count, own);
    assert_int_equal(svx_matrix_rows(matrix).first, ctx->rank == 0 ? 0 : 83);
    check_against_dense(ctx, matrix, s);

    /* A rank that forgets its x keeps no other waiting. */
    double *x = test_backend(ctx, 90 * sizeof *x), *y = test_backend(ctx, 90 * sizeof *y);
    assert_status(ctx, svx_matrix_multiply(matrix, ctx->rank == last ? NULL : x, y),
                  ctx->rank == last ? SVX_ERR_ARGUMENT : SVX_OK);
    svx_matrix_destroy(matrix);
}

static void one_ranks_mistake_is_refused_on_all(void **state)
{
    svx_context *ctx = *state;
    static const struct {
        svx_matrix_shape shape;
        svx_triplet triplet;
        svx_status status;
        const char *says;
    } cases[] = {{{4, 5, 0}, {4, 0, 1}, SVX_ERR_ARGUMENT, "(4, 0), outside"},
                 {{4, 5, 0}, {0, -1, 1}, SVX_ERR_ARGUMENT, "(0, -1), outside"},
                 {{4, 5, 0}, {0, 4, NAN}, SVX_ERR_ARGUMENT, "not finite"},
                 {{4, 5, 3}, {0, 0, 1}, SVX_ERR_ARGUMENT, "add up to"},
                 {{-1, 5, 0}, {0, 0, 1}, SVX_ERR_ARGUMENT, "negative"},
                 {{1LL << 40, 5, 0}, {0, 0, 1}, SVX_ERR_LIMIT, "513 ranks"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        svx_matrix *matrix;
        assert_status(ctx,
                      svx_matrix_from_triplets(ctx, cases[i].shape, ctx->rank == ctx->ranks - 1,
                                               &cases[i].triplet, &matrix),
                      cases[i].status);
        assert_null(matrix);
        assert_non_null(strstr(svx_context_message(ctx), cases[i].says));
    }
}

static void norms_neither_overflow_nor_vanish(void **state)
{
    svx_context *ctx = *state;
    static const double sizes[] = {0, 0x1p-1060, 1e-200, 1, 1e200, 1e305};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        double *vector, norm;
        assert_ok(ctx, svx_vector_create(ctx, 2500, -sizes[i], &vector));
        assert_ok(ctx, svx_vector_norm(ctx, 2500, vector, &norm));
        assert_close(norm, 50 * sqrt(ctx->ranks) * sizes[i], i == 1 ? 1e-5 : 1e-13);
        svx_free(ctx, vector);
    }
}

TEST_MAIN(TEST(multiplies_as_a_dense_loop_does), TEST(ranks_choose_their_own_rows),
          TEST(one_ranks_mistake_is_refused_on_all), TEST(norms_neither_overflow_nor_vanish))
