/* MATLAB's files of versions 5 to 7: a header, then an element for each variable, which may be
 * deflated. An element has a type, a length and its content, which may be further elements. */
#include <string.h>

#include "io/file/input_file.h"
#include "io/image/formats/formats.h"
#include "io/image/formats/raw_array.h"

enum { HEADER_BYTES = 128, TAG_BYTES = 8, START_BYTES = 512, MOST_VARIABLES = 4096 };
enum { MATRIX = 14, COMPRESSED = 15 };                       /* types of element */
enum { DOUBLE_CLASS = 6, LAST_CLASS = 15, COMPLEX = 0x800 }; /* in a variable's flags */

/* The start of a variable, which holds all but its values. */
typedef struct start {
    uint8_t bytes[START_BYTES + TAG_BYTES];
    size_t count, at;
    bool is_big_endian;
} start;

typedef struct element {
    uint32_t type;
    size_t length, at;
} element;

static uint32_t word_at(const start *s, size_t at)
{
    return (uint32_t)svx_number_at(s->bytes + at, 4, s->is_big_endian);
}

/* Up to 4 bytes of content are packed into the tag. False if not even that is in the start. */
static bool next_element(start *s, element *e)
{
    if (s->at + TAG_BYTES > s->count) return false;
    uint32_t first = word_at(s, s->at);
    bool is_packed = first >> 16;
    *e = is_packed ? (element){first & 0xffff, first >> 16, s->at + 4}
                   : (element){first, word_at(s, s->at + 4), s->at + TAG_BYTES};
    s->at = (e->at + e->length + 7) / 8 * 8;
    return true;
}

/* False unless it is an array of real numbers. Values may be stored in a narrower type than their
 * class has. */
static bool describe(start *s, svx_raw_array *raw, char name[64])
{
    static const svx_sample_type types[] = {
        [1] = {SVX_SIGNED, 8},    [2] = {SVX_UNSIGNED, 8},  [3] = {SVX_SIGNED, 16},
        [4] = {SVX_UNSIGNED, 16}, [5] = {SVX_SIGNED, 32},   [6] = {SVX_UNSIGNED, 32},
        [7] = {SVX_FLOATING, 32}, [9] = {SVX_FLOATING, 64}, [12] = {SVX_SIGNED, 64},
        [13] = {SVX_UNSIGNED, 64}};
    element flags, extents, label, values;
    s->at = TAG_BYTES;
    if (word_at(s, 0) != MATRIX || !next_element(s, &flags) || !next_element(s, &extents) ||
        !next_element(s, &label) || !next_element(s, &values))
        return false;
    uint32_t bits = word_at(s, flags.at);
    if ((bits & 0xff) < DOUBLE_CLASS || (bits & 0xff) > LAST_CLASS || bits & COMPLEX ||
        extents.length / 4 > SVX_MOST_AXES || label.length == 0 || label.length > 63 ||
        values.type >= sizeof types / sizeof *types)
        return false;
    int long_axes = 0;
    for (; (size_t)raw->array.rank < extents.length / 4; raw->array.rank++) {
        int64_t extent = word_at(s, extents.at + 4 * (size_t)raw->array.rank);
        raw->array.extents[raw->array.rank] = extent;
        long_axes += extent > 1;
    }
    memcpy(name, s->bytes + label.at, label.length);
    raw->type = types[values.type];
    raw->skip = (int64_t)values.at;
    return long_axes >= 2 && raw->type.bits > 0 && svx_raw_bytes(raw) == (double)values.length;
}

static svx_status refuse_damage(const svx_indexer *in)
{
    return svx_refuse(in, "is cut short or damaged; copy or save it again");
}

/* Reads the start of the variable at `*at`, and moves on to the next. */
static svx_status read_start(const svx_indexer *in, svx_stream *stream, uint64_t *at, start *s,
                             svx_source *source)
{
    if (!svx_read_fully(in->descriptor, *at, TAG_BYTES, s->bytes)) return refuse_damage(in);
    uint64_t bytes = TAG_BYTES + (uint64_t)word_at(s, 4);
    if (bytes > in->file_bytes - *at) return refuse_damage(in);
    *source = (svx_source){.begin = *at};
    *at += bytes;
    if (word_at(s, 0) != COMPRESSED) {
        s->count = bytes < START_BYTES ? bytes : START_BYTES;
        bool ok = svx_read_fully(in->descriptor, source->begin, s->count, s->bytes);
        return ok ? SVX_OK : refuse_damage(in);
    }
    *source = (svx_source){SVX_DEFLATED, .begin = source->begin + TAG_BYTES};
    svx_stream_turn_to(stream, in->path, *source);
    s->count = svx_stream_read(stream, 0, START_BYTES, s->bytes);
    return svx_stream_fault(stream) ? refuse_damage(in) : SVX_OK;
}

svx_status svx_index_matlab(const svx_indexer *in)
{
    SVX_SCRATCH(scratch, in->arena->ctx);
    SVX_ON_RETURN(svx_stream_close) svx_stream *stream = svx_stream_on(&scratch);
    SVX_TRY(scratch.status);
    char order = 0;
    svx_read_fully(in->descriptor, HEADER_BYTES - 2, 1, &order);
    svx_candidates candidates = {0};
    svx_raw_array chosen = {0};
    for (uint64_t at = HEADER_BYTES, count = 0; at < in->file_bytes; count++) {
        if (count == MOST_VARIABLES)
            return svx_refuse(in, "has over %d variables; save the image alone", MOST_VARIABLES);
        start s = {.is_big_endian = order == 'M'};
        svx_raw_array raw = {.is_big_endian = s.is_big_endian};
        char name[64] = "";
        SVX_TRY(read_start(in, stream, &at, &s, &raw.source));
        /* The values are padded to 8 bytes. */
        raw.slack = raw.source.encoding == SVX_PLAIN ? UINT64_MAX : 7;
        if (describe(&s, &raw, name) && svx_add_candidate(in, &candidates, name, &raw.array))
            chosen = raw;
    }
    if (candidates.counts[0] + candidates.counts[1] == 0)
        return svx_refuse(in,
                          "is a MATLAB file with no array of real numbers; those in a struct or "
                          "a cell are not read, so in MATLAB: v = s.field; save('image.mat', 'v')");
    SVX_TRY(svx_check_candidates(in, &candidates));
    svx_array_reverse(&chosen.array, 0);
    svx_words_add(&in->layout->axes, SVX_MATLAB_AXES);
    return svx_index_raw_array(in, &chosen);
}
