#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/matrix_market.h>
#include <sparvox/solve.h>

#include "core/context.h"
#include "support/folder.h"
#include "support/ranks.h"

#define REAL "%%MatrixMarket matrix coordinate real general\n"
#define SYMMETRIC "%%MatrixMarket matrix coordinate real symmetric\n"
#define SKEW "%%MatrixMarket matrix coordinate real skew-symmetric\n"
#define ARRAY "%%MatrixMarket matrix array real general\n"

static const char *save(svx_context *ctx, const char *text)
{
    const char *path = folder_path(ctx, "given.mtx");
    test_barrier(ctx); /* that nobody still reads the last one */
    folder_write(ctx, path, text, strlen(text));
    return path;
}

/* Reads `text`, and expects to write it back as `clean`. */
static void expect(svx_context *ctx, const char *text, const char *clean)
{
    svx_matrix *matrix;
    const char *copy = folder_path(ctx, "copy.mtx");
    assert_ok(ctx, svx_matrix_read(ctx, save(ctx, text), &matrix));
    assert_ok(ctx, svx_matrix_write(matrix, copy));
    assert_string_equal(folder_read(copy, NULL), clean);
    svx_matrix_destroy(matrix);
}

static const char plain[] = REAL "2 3 4\n1 1 1.5\n1 3 -200\n2 1 0\n2 2 0.25\n";

static void every_spelling_gives_the_same_matrix(void **state)
{
    static const char *const spellings[] = {
        plain,
        "%%MatrixMarket matrix coordinate real general\r\n2 3 4\r\n1 1 1.5\r\n1 3 -200\r\n2 1 0\r\n"
        "2 2 0.25\r\n\x1a",
        "%%MatrixMarket matrix coordinate real general\r2 3 4\r1 1 1.5\r1 3 -200\r2 1 0\r2 2 0.25",
        "\xef\xbb\xbf\n %%MATRIXMARKET\tMatrix  COORDINATE Double General \n%\n\n % caf\xe9\n"
        "\t2\t3\t4 % size\n\n1\t1\t1.5\t\n% between\n  1 3 -200%why\n \n2 1 0\n2 "
        "2\xc2\xa0.25\n\n\n%",
        "%MatrixMarket matrix coordinate real general\n2 3 4\n"
        "1 1 0.15D+01\n1 3 -2.d2\n2 1 1.0-400\n2 2 2.5Q-1\n",
        REAL "2 3 4\n+1 01 +15E-1\n1 3 -0.2+003\n2 1 -0.0\n2 2 0x1p-2\n",
        REAL "2.0 3e0 4.000e+00\n1.0e+00 1.0e+00 1.5e+00\n1 3. -2e+002\n2 1 0\n2 2 "
             "0.2500000000000000000000000000000000000000000000000000000000000000000000000001\n",
        REAL "2 3 7\n2 2 1\n1 3 -200\n2 1 4\n1 1 1\n2 2 -.75\n2 1 -4\n1 1 .5\n"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        expect(*state, spellings[i], plain);
}

static void every_kind_is_expanded(void **state)
{
    static const char *const cases[][2] = {
        {REAL "0 0 0", REAL "0 0 0\n"},
        {REAL "4 2 0\n", REAL "4 2 0\n"},
        {"%%MatrixMarket matrix coordinate pattern general\n2 2 3\n2 1\n1 2\n2 1\n",
         REAL "2 2 2\n1 2 1\n2 1 2\n"},
        {"%%MatrixMarket matrix coordinate integer general\n1 2 2\n1 1 -30000000000\n1 2 7.0\n",
         REAL "1 2 2\n1 1 -30000000000\n1 2 7\n"},
        {SYMMETRIC "3 3 4\n1 1 5\n1 3 6\n3 2 7\n1 3 2\n", SYMMETRIC "3 3 3\n1 1 5\n3 1 8\n3 2 7\n"},
        {SKEW "3 3 3\n2 1 5\n2 3 6\n3 3 0\n", REAL "3 3 5\n1 2 -5\n2 1 5\n2 3 6\n3 2 -6\n3 3 0\n"},
        {ARRAY "2 3\n1\n2\n3\n0\n5\n6\n", REAL "2 3 6\n1 1 1\n1 2 3\n1 3 5\n2 1 2\n2 2 0\n2 3 6\n"},
        {"%%MatrixMarket matrix array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n",
         SYMMETRIC "3 3 6\n1 1 1\n2 1 2\n2 2 4\n3 1 3\n3 2 5\n3 3 6\n"},
        {"%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n",
         REAL "3 3 6\n1 2 -1\n1 3 -2\n2 1 1\n2 3 -3\n3 1 2\n3 2 3\n"},
        {REAL "1 2 2\n1 1 0.1\n1 2 -4.9406564584124654e-324\n",
         REAL "1 2 2\n1 1 0.10000000000000001\n1 2 -4.9406564584124654e-324\n"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect(*state, cases[i][0], cases[i][1]);
}

static void refuse(svx_context *ctx, const char *text, const char *says)
{
    svx_matrix *matrix;
    assert_status(ctx, svx_matrix_read(ctx, save(ctx, text), &matrix),
                  strstr(says, "too large") ? SVX_ERR_LIMIT : SVX_ERR_INPUT);
    assert_null(matrix);
    if (!strstr(ctx->message, says) || !strstr(ctx->message, "given.mtx"))
        fail_msg("'%s' lacks '%s'", ctx->message, says);
}

static void a_malformed_file_is_refused_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"\x1f\x8b\x08", "gunzip"},
        {"\xff\xfe%", "UTF-16"},
        {"2 2 1\n1 1 1\n", "line 1: a Matrix Market file begins"},
        {"%%MatrixMarket matrix coordinate real\n1 1 0\n", "line 1: the banner needs five"},
        {"%%MatrixMarket matrix coordinate Complex general\n1 1 0\n", "line 1: 'Complex'"},
        {"%%MatrixMarket matrix array pattern general\n1 1\n", "line 1: an array cannot"},
        {REAL "% nothing\n", "line 2: the file ends"},
        {REAL "%\n2 2\n1 1 1\n", "line 3: expected the numbers of rows, columns and entries"},
        {REAL "2 -2 0\n", "line 2: expected"},
        {SYMMETRIC "2 3 0\n", "line 2: a matrix of 2 by 3 cannot be symmetric"},
        {REAL "9 9 4000000000000\n1 1 1\n", "line 2: 4000000000000 entries"},
        {ARRAY "4294967296 4294967296\n1\n", "line 2: 18446744073709551616 entries"},
        {REAL "2000000000 2 1\n1 1 1\n", "line 2: a size of 2000000000 by 2 is too large"},
        {REAL "2 18446744073709551617 1\n1 1 1\n", "too large"},
        {REAL "2 2 3\n1 1 1\n2 2 1\n", "line 4: the file ends after 2 of the 3"},
        {REAL "2 2 1\n1 1 1\n\n2 2 1\n", "line 5: there are more entries than the 1"},
        {REAL "2 2 3\n1 1 1\n2 2", "line 4: expected a row, a column and a value"},
        {REAL "2 2 1\n1 1 1 0\n", "line 3: expected"},
        {REAL "2 2 1\n1,1,1\n", "line 3: expected"},
        {REAL "2 2 2\n1 1 1\n0 1 1\n", "line 4: there is no row 0"},
        {REAL "2 2 1\n1 18446744073709551617 1\n", "line 3: there is no column"},
        {REAL "2 2 1\n1.5 1 1\n", "line 3: '1.5' is not the number of a row"},
        {REAL "2 2 1\n1 1 1,5\n", "line 3: '1,5' is not a number"},
        {REAL "2 2 1\n1 1 1.5-3\n", "line 3: '1.5-3' is not a number"},
        {REAL "2 2 1\n1 1 1.5e\n", "line 3: '1.5e' is not a number"},
        {REAL "2 2 1\n1 1 \xe2\x88\x92"
              "1\n",
         "line 3: '\\xe2\\x88\\x921' is not a number"},
        {REAL "2 2 2\n1 1 NaN\n2 2 x\n", "line 3: 'NaN' is not a finite"},
        {REAL "2 2 1\n1 1 1d999\n", "line 3: '1d999' is not a finite"},
        {REAL "2 2 2\n2 1 1e308\n2 1 1e308\n", "add up to infinity"},
        {"%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 .5\n",
         "line 3: '.5' is not whole"},
        {"%%MatrixMarket matrix coordinate pattern general\n1 1 1\n1 1 5\n",
         "line 3: expected a row and"},
        {SKEW "2 2 1\n2 2 1\n", "line 3: the diagonal"},
        {SYMMETRIC "3 3 3\n3 2 4\n1 1 1\n2 3 4\n", "line 5: (2, 3) mirrors the entry in line 3"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        refuse(*state, cases[i][0], cases[i][1]);
}

/* Padding at the end moves the cuts between the ranks over every byte of the entries. */
static void a_cut_may_fall_anywhere(void **state)
{
    for (int padding = 0; padding < 36; padding++) {
        char text[256];
        const char *form = "%s2 3 4\r\n1 1 1.5\r\n\r\n1 3 -200\r2 1 0\n2 2 %s%*s";
        snprintf(text, sizeof text, form, REAL, ".25", padding, "");
        expect(*state, text, plain);
        snprintf(text, sizeof text, form, REAL, "bad", padding, "");
        refuse(*state, text, "line 7: 'bad'");
    }
}

static void long_files_and_long_lines_are_read(void **state)
{
    enum { ROWS = 70000, LONG = 600000 };
    char *text = test_host(30 * ROWS + 3 * LONG), *clean = test_host(30 * ROWS);
    char *end = text + sprintf(text, "%s%%%*s\n%d 9 %d\n", REAL, LONG, "x", ROWS, ROWS);
    char *clean_end = clean + sprintf(clean, "%s%d 9 %d\n", REAL, ROWS, ROWS);
    for (int row = 1; row <= ROWS; row++) {
        int other = ROWS + 1 - row;
        end += sprintf(end, "%d %d %d.5 %%%*s\r\n", other, 1 + other % 9, other,
                       row == ROWS / 2 ? LONG : 0, "x");
        clean_end += sprintf(clean_end, "%d %d %d.5\n", row, 1 + row % 9, row);
    }
    expect(*state, text, clean);
    sprintf(end, "1 1 1%*s\n", LONG, "2");
    refuse(*state, text, "line 70004: it is longer than 4096 bytes");
}

static void vectors_come_as_columns_rows_or_coordinates(void **state)
{
    svx_context *ctx = *state;
    static const char clean[] = ARRAY "4 1\n1.5\n0\n-3\n4\n";
    static const char *const spellings[] = {clean, ARRAY "1 4\n15d-1\n0\n-3\n4",
                                            REAL "4 1 4\n4 1 4\n3 1 -3\n1 1 1\n1 1 .5\n",
                                            REAL "1 4 3\n1 4 4\n1 3 -3\n1 1 1.5\n"};
    size_t count = ctx->ranks == 1 ? 4 : ctx->rank == 0 ? 1 : ctx->rank == ctx->ranks - 1 ? 3 : 0;
    const char *copy = folder_path(ctx, "copy.mtx");
    double *vector = test_backend(ctx, 4 * sizeof *vector);
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        assert_ok(ctx, svx_vector_read(ctx, save(ctx, spellings[i]), count, vector));
        assert_ok(ctx, svx_vector_write(ctx, copy, count, vector));
        assert_string_equal(folder_read(copy, NULL), clean);
    }
    assert_status(ctx, svx_vector_read(ctx, save(ctx, ARRAY "2 2\n1\n2\n3\n4\n"), count, vector),
                  SVX_ERR_INPUT);
    assert_non_null(strstr(ctx->message, "2 by 2 values, but one vector of 4"));
    assert_status(ctx, svx_vector_write(ctx, folder_path(ctx, "no/x.mtx"), count, vector),
                  SVX_ERR_OUTPUT);
    vector = test_upload(ctx, (double[4]){NAN}, 4 * sizeof *vector);
    assert_status(ctx, svx_vector_write(ctx, copy, count, vector), SVX_ERR_ARGUMENT);
    assert_string_equal(folder_read(copy, NULL), clean);
}

static svx_status read_solve_and_write(svx_context *ctx, const char *const paths[3])
{
    svx_matrix *matrix;
    svx_solve_result result;
    double *b = NULL, *x = NULL;
    svx_status status = svx_matrix_read(ctx, paths[0], &matrix);
    size_t count = matrix ? svx_matrix_rows(matrix).count : 0;
    if (status == SVX_OK) status = svx_vector_create(ctx, count, 0, &b);
    if (status == SVX_OK) status = svx_vector_create(ctx, count, 0, &x);
    if (status == SVX_OK) status = svx_vector_read(ctx, paths[1], count, b);
    if (status == SVX_OK)
        status = svx_matrix_solve(matrix, &(svx_solve_options){.no_preconditioner = true}, b, x,
                                  &result);
    if (status == SVX_OK)
        status = svx_matrix_solve(matrix,
                                  &(svx_solve_options){SVX_METHOD_GMRES, .no_preconditioner = true},
                                  x, b, &result);
    if (status == SVX_OK) status = svx_vector_write(ctx, paths[2], count, x);
    if (status == SVX_OK) status = svx_matrix_write(matrix, paths[2]);
    svx_free(ctx, x);
    svx_free(ctx, b);
    svx_matrix_destroy(matrix);
    return status;
}

static void any_allocation_may_fail_on_one_rank(void **state)
{
    svx_context *ctx = *state;
    static const char rhs[] = ARRAY "3 1\n1\n2\n3\n";
    const char *paths[] = {save(ctx, SYMMETRIC "3 3 4\n1 1 1\n1 3 6\n3 2 7\n2 2 -9\n"),
                           folder_path(ctx, "b.mtx"), folder_path(ctx, "copy.mtx")};
    folder_write(ctx, paths[1], rhs, strlen(rhs));
    size_t before = ctx->allocations, failing = 0;
    for (svx_status status = SVX_ERR_MEMORY; status != SVX_OK;) {
        assert_status(ctx, status, SVX_ERR_MEMORY);
        ctx->failing_allocation = ctx->rank == ctx->ranks / 2 ? ++failing : 0;
        status = read_solve_and_write(ctx, paths);
        assert_int_equal(ctx->allocations, before);
    }
    assert_true(ctx->rank != ctx->ranks / 2 || (ctx->failing_allocation > 0 && failing > 50));
    ctx->failing_allocation = 0;
}

TEST_MAIN(TEST(every_spelling_gives_the_same_matrix), TEST(every_kind_is_expanded),
          TEST(a_malformed_file_is_refused_with_its_line), TEST(a_cut_may_fall_anywhere),
          TEST(long_files_and_long_lines_are_read),
          TEST(vectors_come_as_columns_rows_or_coordinates),
          TEST(any_allocation_may_fail_on_one_rank))
