/* From the entries of a Matrix Market file to a matrix or a vector. */
#include <sparvox/matrix_market.h>

#include <inttypes.h>

#include "core/timers.h"
#include "io/matrix_market/file.h"

/* Rows and columns cost memory even when they are empty, so a file's size is limited by its number
 * of entries. */
enum { FREE_ROWS = 10000000, ROWS_PER_ENTRY = 16 };

static svx_status read_matrix(svx_context *ctx, const char *path, svx_matrix **out)
{
    SVX_ON_RETURN(svx_market_close) svx_market_file file = {0};
    SVX_TRY(svx_market_open(ctx, path, &file));
    int64_t most = FREE_ROWS + ROWS_PER_ENTRY * file.entries;
    if (file.rows > most || file.columns > most)
        return svx_fail(
            ctx, SVX_ERR_LIMIT,
            "%s, line %" PRId64 ": a size of %" PRId64 " by %" PRId64 " is too large for %" PRId64
            " entries; the limit is %d rows or columns and %d more for each entry",
            path, file.size_line, file.rows, file.columns, file.entries, FREE_ROWS, ROWS_PER_ENTRY);
    SVX_SCRATCH(scratch, ctx);
    svx_triplets entries;
    SVX_TRY(svx_market_entries(&scratch, &file, &entries));
    SVX_TRY(svx_agree(ctx, SVX_OK));
    svx_matrix_shape shape = {.rows = file.rows, .columns = file.columns};
    svx_status status = svx_matrix_from_triplets(ctx, shape, entries.count, entries.items, out);
    if (status == SVX_ERR_ARGUMENT) /* nothing else has been left unchecked */
        return svx_fail(ctx, SVX_ERR_INPUT, "%s: repeated entries add up to infinity", path);
    if (status == SVX_OK) (*out)->symmetric = file.mirror > 0;
    return status;
}

svx_status svx_matrix_read(svx_context *ctx, const char *path, svx_matrix **out)
{
    SVX_TIMED(ctx, SVX_READING);
    *out = NULL;
    return svx_agree(ctx, read_matrix(ctx, path, out));
}

static svx_status read_vector(svx_context *ctx, const char *path, size_t count, double *vector)
{
    SVX_REQUIRE(ctx, count == 0 || vector, "a vector of %zu entries is NULL", count);
    SVX_SCRATCH(scratch, ctx);
    SVX_ON_RETURN(svx_market_close) svx_market_file file = {0};
    int64_t *firsts = NULL;
    SVX_TRY(svx_market_open(ctx, path, &file));
    SVX_TRY(svx_number_globally(&scratch, count, &firsts));
    int64_t length = firsts[ctx->ranks];
    if (!(file.rows == length && file.columns == 1) && !(file.rows == 1 && file.columns == length))
        return svx_market_fail(&file, file.size_line,
                               "it holds %" PRId64 " by %" PRId64
                               " values, but one vector of %" PRId64 " is needed",
                               file.rows, file.columns, length);

    svx_triplets entries;
    SVX_TRY(svx_market_entries(&scratch, &file, &entries));
    for (size_t i = 0; i < entries.count; i++) entries.items[i].row += entries.items[i].column;
    SVX_TRY(svx_triplets_deliver(&scratch, firsts, entries, &entries));
    double *values = SVX_NEW_HOST(&scratch, double, count);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < entries.count; i++)
        values[entries.items[i].row - firsts[ctx->rank]] += entries.items[i].value;
    return svx_copy(ctx, vector, values, count * sizeof *values);
}

svx_status svx_vector_read(svx_context *ctx, const char *path, size_t count, double *vector)
{
    SVX_TIMED(ctx, SVX_READING);
    return svx_agree(ctx, read_vector(ctx, path, count, vector));
}
