/* Writing Matrix Market. Every thread of every rank prints its own lines, and rank 0 stores them a
 * stretch at a time. The file does not depend on how many there are of either. */
#include <sparvox/matrix_market.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/timers.h"
#include "io/file/output_file.h"
#include "io/matrix_market/text.h"
#include "src/solvers/matrix/matrix.h"

enum { HEADER_BYTES = 160, PIECE_LINES = 1 << 14, STRETCH_BYTES = 1 << 24 };
enum { LONGEST_VALUE = sizeof "-1.2345678901234567e-308\n" };

typedef struct listing {
    char header[HEADER_BYTES];
    size_t count, line_bytes; /* the most that a line takes, with a NUL */
    const void *items;
    int (*print)(const void *items, size_t i, char *line);
} listing;

static svx_status print_lines(svx_arena *arena, const listing *list, svx_span *out)
{
    svx_context *ctx = arena->ctx;
    size_t pieces = svx_divide_up(list->count, PIECE_LINES),
           capacity = PIECE_LINES * list->line_bytes;
    char *text = SVX_NEW_HOST(arena, char, HEADER_BYTES + list->count * list->line_bytes);
    size_t *lengths = SVX_NEW_HOST(arena, size_t, pieces);
    SVX_TRY(arena->status);
#pragma omp parallel for schedule(dynamic) num_threads(ctx->threads) if (pieces > 1)
    for (size_t piece = 0; piece < pieces; piece++) {
        locale_t usual = uselocale(svx_plain_locale());
        char *begin = text + HEADER_BYTES + piece * capacity, *end = begin;
        for (size_t i = piece * PIECE_LINES; i < list->count && i / PIECE_LINES == piece; i++)
            end += list->print(list->items, i, end);
        lengths[piece] = (size_t)(end - begin);
        uselocale(usual);
    }

    char *end = stpcpy(text, ctx->rank == 0 ? list->header : "");
    for (size_t piece = 0; piece < pieces; end += lengths[piece++])
        memmove(end, text + HEADER_BYTES + piece * capacity, lengths[piece]);
    *out = (svx_span){text, end};
    return SVX_OK;
}

static int64_t clamp(int64_t value, int64_t most)
{
    return value < 0 ? 0 : value > most ? most : value;
}

static svx_status store(svx_context *ctx, const listing *list, const svx_output_file *file)
{
    SVX_SCRATCH(scratch, ctx);
    svx_span text;
    int64_t *firsts = NULL;
    SVX_TRY(svx_agree(ctx, SVX_OK)); /* that the file can be written, before the work */
    SVX_TRY(print_lines(&scratch, list, &text));
    int64_t bytes = text.end - text.begin;
    SVX_TRY(svx_number_globally(&scratch, (size_t)bytes, &firsts));
    for (int64_t at = 0; at < firsts[ctx->ranks]; at += STRETCH_BYTES) {
        SVX_SCRATCH(stretch, ctx);
        int64_t begin = clamp(at - firsts[ctx->rank], bytes);
        int64_t end = clamp(at + STRETCH_BYTES - firsts[ctx->rank], bytes);
        svx_parcels all;
        SVX_TRY(svx_deliver_to(&stretch, 0, (size_t)(end - begin), 1, text.begin + begin, &all));
        if (file) SVX_TRY(svx_output_file_put(file, at, all.items, (size_t)all.firsts[ctx->ranks]));
        svx_progress(ctx, "writing", (double)at / (double)firsts[ctx->ranks]);
    }
    return SVX_OK;
}

static svx_status write_listing(svx_context *ctx, const char *path, const listing *list)
{
    SVX_REQUIRE(ctx, path, "the path of a Matrix Market file is NULL");
    if (ctx->rank != 0) return store(ctx, list, NULL);
    svx_output_file file;
    SVX_TRY(svx_output_file_begin(ctx, path, &file));
    return svx_output_file_end(&file, store(ctx, list, &file));
}

static int print_triplet(const void *items, size_t i, char *line)
{
    svx_triplet t = ((const svx_triplet *)items)[i];
    return sprintf(line, "%" PRId64 " %" PRId64 " %.17g\n", t.row + 1, t.column + 1, t.value);
}

static svx_status write_matrix(const svx_matrix *matrix, const char *path)
{
    svx_context *ctx = matrix->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_triplets all;
    SVX_TRY(svx_matrix_list(&scratch, matrix, &all));
    listing list = {.items = all.items, .print = print_triplet};
    for (size_t i = 0; i < all.count; i++)
        if (!matrix->symmetric || all.items[i].column <= all.items[i].row)
            all.items[list.count++] = all.items[i];

    int64_t entries = (int64_t)list.count, rows = matrix->rows.total, columns = matrix->halo.total;
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, 1, &entries));
    list.line_bytes =
        (size_t)snprintf(NULL, 0, "%" PRId64 " %" PRId64 " ", rows, columns) + LONGEST_VALUE;
    snprintf(list.header, sizeof list.header,
             "%%%%MatrixMarket matrix coordinate real %s\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
             matrix->symmetric ? "symmetric" : "general", rows, columns, entries);
    return write_listing(ctx, path, &list);
}

svx_status svx_matrix_write(const svx_matrix *matrix, const char *path)
{
    SVX_TIMED(matrix->memory.ctx, SVX_WRITING);
    return svx_agree(matrix->memory.ctx, write_matrix(matrix, path));
}

static int print_value(const void *items, size_t i, char *line)
{
    return sprintf(line, "%.17g\n", ((const double *)items)[i]);
}

static svx_status write_vector(svx_context *ctx, const char *path, size_t count,
                               const double *vector)
{
    SVX_REQUIRE(ctx, count == 0 || vector, "a vector of %zu entries is NULL", count);
    SVX_SCRATCH(scratch, ctx);
    double *values = NULL;
    int64_t rows = (int64_t)count;
    SVX_TRY(SVX_DOWNLOAD(&scratch, vector, count, &values));
    for (size_t i = 0; i < count; i++)
        SVX_REQUIRE(ctx, isfinite(values[i]),
                    "entry %zu of rank %d is not finite, which Matrix Market cannot hold", i,
                    ctx->rank);
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, 1, &rows));
    listing list = {"", count, LONGEST_VALUE, values, print_value};
    snprintf(list.header, sizeof list.header,
             "%%%%MatrixMarket matrix array real general\n%" PRId64 " 1\n", rows);
    return write_listing(ctx, path, &list);
}

svx_status svx_vector_write(svx_context *ctx, const char *path, size_t count, const double *vector)
{
    SVX_TIMED(ctx, SVX_WRITING);
    return svx_agree(ctx, write_vector(ctx, path, count, vector));
}
