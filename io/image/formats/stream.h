/* Encoded samples in a file, which can only be decoded from their start. For one thread at a time.
 */
#ifndef SVX_IO_IMAGE_FORMATS_STREAM_H
#define SVX_IO_IMAGE_FORMATS_STREAM_H

#include "core/arena.h"
#include "io/file/words.h"

typedef enum svx_encoding {
    SVX_PLAIN,
    SVX_DEFLATED,      /* as by gzip or zlib */
    SVX_RUN_LENGTH,    /* Avizo's HxByteRLE */
    SVX_DECIMAL,       /* numbers as text */
    SVX_DECIMAL_SHARES /* the same, from 0 to 1 for the bytes 0 to 255 */
} svx_encoding;

typedef struct svx_source {
    svx_encoding encoding;
    uint64_t begin;       /* in the file */
    uint64_t bytes;       /* of runs, which have no mark at their end */
    svx_sample_type type; /* that text is decoded to */
} svx_source;

typedef struct svx_stream svx_stream;

/* NULL if the arena fails. Close it before that is released. */
svx_stream *svx_stream_on(svx_arena *arena);
/* Accepts a pointer to NULL. The stream may be turned to another file afterwards. */
void svx_stream_close(svx_stream **stream);

/* Borrows `path`. If the stream is on that source already, it keeps its place. */
void svx_stream_turn_to(svx_stream *stream, const char *path, svx_source source);
/* Decodes the bytes from `at` on, and returns how many there were. `to` may be NULL. Going back
 * costs decoding from the start. Text yields whole samples only. */
uint64_t svx_stream_read(svx_stream *stream, uint64_t at, uint64_t bytes, void *to);
/* Why reading fell short; NULL if the samples came to a proper end. */
const char *svx_stream_fault(const svx_stream *stream);

#endif
