/* A Matrix Market file that is open for reading. */
#ifndef SVX_IO_MATRIX_MARKET_FILE_H
#define SVX_IO_MATRIX_MARKET_FILE_H

#include <inttypes.h>

#include "io/matrix_market/text.h"
#include "src/solvers/matrix/matrix.h"

typedef enum svx_market_field {
    SVX_MARKET_REAL,
    SVX_MARKET_INTEGER,
    SVX_MARKET_PATTERN
} svx_market_field;

typedef struct svx_market_file {
    svx_context *ctx;
    const char *path;
    int descriptor;
    bool is_open;
    int64_t bytes;

    bool is_array; /* it lists values alone, column by column */
    svx_market_field field;
    int mirror; /* 1 if symmetric, -1 if skew-symmetric, and else 0 */
    int64_t rows, columns, entries;
    int64_t size_line, body; /* the number of that line, and the byte after it */
} svx_market_file;

/* Reads up to the size line. Collective. `*file` starts as zeros, and is closed whatever
 * happens. */
svx_status svx_market_open(svx_context *ctx, const char *path, svx_market_file *file);
void svx_market_close(svx_market_file *file);

/* The bytes from `begin` up to `end`, or up to the file's end. */
svx_status svx_market_load(svx_arena *arena, const svx_market_file *file, int64_t begin,
                           int64_t end, svx_span *out);
/* Records what is wrong with a line, and yields SVX_ERR_INPUT. */
#define svx_market_fail(file, line, ...)                                                           \
    (svx_set_message((file)->ctx, __VA_ARGS__),                                                    \
     svx_fail((file)->ctx, SVX_ERR_INPUT, "%s, line %" PRId64 ": %s", (file)->path,                \
              (int64_t)(line), (file)->ctx->message))

/* The entries in this rank's share of the bytes, counted from 0, and their mirror images.
 * Collective. */
svx_status svx_market_entries(svx_arena *arena, const svx_market_file *file, svx_triplets *out);

#endif
