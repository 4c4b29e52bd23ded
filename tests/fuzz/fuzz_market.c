/* A Matrix Market file, read as a matrix and as a vector. */
#include <math.h>

#include <sparvox/matrix_market.h>

#include "fuzz/fuzz.h"
#include "io/matrix_market/file.h"

enum { MOST_ROWS = 1000, SURELY_REFUSED = 100000000 };

/* Millions of empty rows are allowed, and would only slow the search. */
static bool is_slow(svx_context *ctx)
{
    SVX_ON_RETURN(svx_market_close) svx_market_file file = {0};
    if (svx_market_open(ctx, FUZZ_PATH, &file) != SVX_OK) return false;
    int64_t longer = file.rows > file.columns ? file.rows : file.columns;
    return longer > MOST_ROWS && longer < SURELY_REFUSED;
}

void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size)
{
    fuzz_write("", data, size);
    svx_matrix *matrix = NULL;
    if (is_slow(ctx) || !fuzz_accepted(ctx, svx_matrix_read(ctx, FUZZ_PATH, &matrix))) return;
    size_t rows = svx_matrix_rows(matrix).count;
    double zeros[MOST_ROWS] = {0}, y[MOST_ROWS];
    assert(svx_matrix_multiply(matrix, zeros, y) == SVX_OK);
    for (size_t i = 0; i < rows; i++) assert(y[i] == 0); /* so no entry is NaN or infinite */
    svx_matrix_destroy(matrix);

    if (!fuzz_accepted(ctx, svx_vector_read(ctx, FUZZ_PATH, rows, y))) return;
    for (size_t i = 0; i < rows; i++) assert(isfinite(y[i]));
}
