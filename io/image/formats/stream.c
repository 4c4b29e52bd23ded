#include "io/image/formats/stream.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include <sparvox/detail/portable.h>

enum { BUFFER_BYTES = 1 << 16, MOST_DIGITS = 64 };

struct svx_stream {
    const char *path, *fault;
    svx_source source;
    FILE *file;
    uint64_t position; /* among the decoded bytes */
    bool has_ended;

    z_stream zlib;
    uint64_t used;    /* of the source's bytes, by the runs so far */
    size_t run_bytes; /* that are left of the current run */
    int run_value;    /* EOF if the file lists them one by one */
    uint8_t packed[BUFFER_BYTES], skipped[BUFFER_BYTES];
};

svx_stream *svx_stream_on(svx_arena *arena)
{
    return SVX_NEW_HOST(arena, svx_stream, 1);
}

void svx_stream_close(svx_stream **stream)
{
    svx_stream *s = *stream;
    if (!s) return;
    if (s->file) fclose(s->file);
    if (s->zlib.state) inflateEnd(&s->zlib);
    memset(s, 0, offsetof(svx_stream, packed));
}

static void start(svx_stream *s, const char *path, svx_source source)
{
    enum { GZIP_OR_ZLIB = 32 + MAX_WBITS };
    svx_stream_close(&s);
    s->path = path;
    s->source = source;
    s->file = fopen(path, "rbe");
    if (!s->file || fseeko(s->file, (off_t)source.begin, SEEK_SET) != 0)
        s->fault = strerror(errno);
    else if (source.encoding == SVX_DEFLATED && inflateInit2(&s->zlib, GZIP_OR_ZLIB) != Z_OK)
        s->fault = strerror(ENOMEM);
}

void svx_stream_turn_to(svx_stream *stream, const char *path, svx_source source)
{
    if (stream->path != path || stream->source.begin != source.begin || stream->fault)
        start(stream, path, source);
}

const char *svx_stream_fault(const svx_stream *stream)
{
    return stream->fault;
}

static bool has_packed_bytes(svx_stream *s)
{
    if (s->zlib.avail_in > 0) return true;
    s->zlib.next_in = s->packed;
    s->zlib.avail_in = (uInt)fread(s->packed, 1, sizeof s->packed, s->file);
    return s->zlib.avail_in > 0;
}

static size_t inflate_bytes(svx_stream *s, size_t bytes, uint8_t *to)
{
    enum { GZIP_MARK = 0x1f };
    z_stream *z = &s->zlib;
    z->next_out = to;
    z->avail_out = (uInt)bytes;
    while (z->avail_out > 0 && !s->has_ended && !s->fault) {
        has_packed_bytes(s);
        int outcome = inflate(z, Z_NO_FLUSH);
        if (outcome == Z_STREAM_END) /* gzip files may be joined end to end */
            s->has_ended = !has_packed_bytes(s) || *z->next_in != GZIP_MARK || inflateReset(z);
        else if (outcome != Z_OK)
            s->fault = z->msg ? z->msg : "its compressed data break off";
    }
    return bytes - z->avail_out;
}

/* A run begins with its length. If the top bit of that is set, so many bytes follow; otherwise one
 * that is repeated. */
static size_t expand_runs(svx_stream *s, size_t bytes, uint8_t *to)
{
    size_t done = 0;
    while (done < bytes && !s->has_ended) {
        if (s->run_bytes == 0) {
            int length = getc_unlocked(s->file);
            s->run_bytes = (size_t)length & 0x7f;
            s->run_value = length & 0x80 ? EOF : getc_unlocked(s->file);
            s->used += 1 + (length & 0x80 ? s->run_bytes : 1);
            s->has_ended = s->run_bytes == 0 || s->used > s->source.bytes ||
                           feof_unlocked(s->file) || ferror_unlocked(s->file);
            continue;
        }
        size_t wanted = svx_min_size(s->run_bytes, bytes - done), got = wanted;
        if (s->run_value == EOF)
            got = fread_unlocked(to + done, 1, wanted, s->file);
        else
            memset(to + done, s->run_value, wanted);
        s->has_ended = got < wanted;
        s->run_bytes -= got;
        done += got;
    }
    return done;
}

static bool parts_numbers(int c)
{
    return c == ' ' || c == ',' || (c >= '\t' && c <= '\r');
}

/* False at the end of the file, and at any word that is no number. */
static bool read_number(svx_stream *s, double *number)
{
    char word[MOST_DIGITS + 1], *end = NULL;
    size_t length = 0;
    int c = getc_unlocked(s->file);
    while (parts_numbers(c)) c = getc_unlocked(s->file);
    for (; c != EOF && !parts_numbers(c) && length < MOST_DIGITS; c = getc_unlocked(s->file))
        word[length++] = (char)c;
    word[length] = '\0';
    *number = strtod_l(word, &end, svx_plain_locale());
    return length > 0 && length < MOST_DIGITS && end == word + length;
}

static bool store_number(svx_sample_type type, double number, uint8_t *to)
{
    if (type.kind == SVX_FLOATING) {
        if (type.bits < 32) return false;
        float single = (float)number;
        memcpy(to, type.bits == 64 ? (void *)&number : (void *)&single, (size_t)type.bits / 8);
        return true;
    }
    double least = type.kind == SVX_SIGNED ? -ldexp(1, type.bits - 1) : 0;
    if (number != floor(number) || number < least || number >= least + ldexp(1, type.bits))
        return false;
    uint64_t whole = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    memcpy(to, &whole, (size_t)type.bits / 8);
    return true;
}

static size_t parse_numbers(svx_stream *s, size_t bytes, uint8_t *to)
{
    size_t done = 0, step = (size_t)s->source.type.bits / 8;
    for (double number = 0; done + step <= bytes; done += step) {
        s->has_ended = !read_number(s, &number);
        if (s->has_ended) break;
        if (s->source.encoding == SVX_DECIMAL_SHARES) number = round(255 * number);
        if (store_number(s->source.type, number, to + done)) continue;
        s->fault = "a number does not fit the type that the header gives";
        break;
    }
    return done;
}

static uint64_t decode(svx_stream *s, uint64_t bytes, uint8_t *to)
{
    uint64_t done = 0;
    while (done < bytes && !s->has_ended && !s->fault) {
        size_t wanted = svx_min_size(bytes - done, BUFFER_BYTES);
        uint8_t *into = to ? to + done : s->skipped;
        size_t got = s->source.encoding == SVX_DEFLATED     ? inflate_bytes(s, wanted, into)
                     : s->source.encoding == SVX_RUN_LENGTH ? expand_runs(s, wanted, into)
                                                            : parse_numbers(s, wanted, into);
        done += got;
        if (got < wanted) break;
    }
    s->position += done;
    return done;
}

uint64_t svx_stream_read(svx_stream *stream, uint64_t at, uint64_t bytes, void *to)
{
    if (at < stream->position) start(stream, stream->path, stream->source);
    decode(stream, at - stream->position, NULL);
    return stream->position == at ? decode(stream, bytes, to) : 0;
}
