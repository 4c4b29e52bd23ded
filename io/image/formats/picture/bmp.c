/* Windows bitmaps. Their rows are padded to 4 bytes, and mostly run from the bottom up. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/file/input_file.h"
#include "io/image/formats/formats.h"
#include "io/image/formats/picture/picture.h"

enum { FILE_HEADER_BYTES = 14, OLD_HEADER_BYTES = 12, PLAIN_HEADER_BYTES = 40 };
enum { PLAIN, RUNS_OF_BYTES, RUNS_OF_NIBBLES, MASKED }; /* compressions */

typedef struct bitmap {
    svx_picture picture;
    uint64_t begin, row_bytes, stored_bytes;
    uint32_t compression;
    bool is_top_down;
} bitmap;

static uint32_t number(const uint8_t *bytes, size_t at, size_t length)
{
    return (uint32_t)svx_number_at(bytes + at, length, false);
}

bool svx_is_bmp(const svx_head *head)
{
    uint32_t bytes = number(head->bytes, FILE_HEADER_BYTES, 4);
    bool is_old = bytes == OLD_HEADER_BYTES;
    return (is_old || (bytes >= PLAIN_HEADER_BYTES && bytes <= 124)) &&
           number(head->bytes, is_old ? 22 : 26, 2) == 1; /* its planes */
}

static svx_meaning read_palette(const uint8_t *entries, size_t entry_bytes, size_t count, int bits)
{
    uint32_t colours[SVX_PALETTE_COLOURS];
    svx_samples_join_colours(entries + 2, entries + 1, entries, entry_bytes, count, colours);
    return svx_meaning_of_palette(colours, count, bits);
}

/* False if it is of a kind that is not read. */
static bool describe(int descriptor, bitmap *b)
{
    uint8_t bytes[FILE_HEADER_BYTES + 124 + 4 * SVX_PALETTE_COLOURS] = {0};
    if (pread(descriptor, bytes, sizeof bytes, 0) < 0) return false;
    size_t header_bytes = number(bytes, FILE_HEADER_BYTES, 4);
    bool is_old = header_bytes == OLD_HEADER_BYTES;
    int64_t width = (int32_t)number(bytes, 18, is_old ? 2 : 4);
    int64_t height = (int32_t)number(bytes, is_old ? 20 : 22, is_old ? 2 : 4);
    int bits = (int)number(bytes, is_old ? 24 : 28, 2);
    *b = (bitmap){{llabs(height), width, bits > 8 ? 8 : bits, bits > 8 ? bits / 8 : 1,
                   .has_alpha = bits == 32, .is_bgr = bits > 8},
                  .begin = number(bytes, 10, 4),
                  .row_bytes = ((uint64_t)llabs(width) * (uint64_t)bits + 31) / 32 * 4,
                  .compression = is_old ? PLAIN : number(bytes, 30, 4),
                  .is_top_down = height < 0};
    bool has_runs = b->compression == RUNS_OF_BYTES;
    b->picture.buffer_bytes = (double)b->row_bytes * (has_runs ? (double)b->picture.height : 1);
    b->stored_bytes = has_runs ? number(bytes, 34, 4) : b->row_bytes * (uint64_t)b->picture.height;
    if (header_bytes > 124) return false;
    if (bits == 32 && b->compression == MASKED)
        return number(bytes, 54, 4) == 0xff0000 && number(bytes, 58, 4) == 0xff00 &&
               number(bytes, 62, 4) == 0xff;
    if (bits == 24 || bits == 32) return b->compression == PLAIN;
    if (bits != 1 && bits != 4 && bits != 8) return false;
    size_t count = is_old ? 0 : number(bytes, 46, 4), most = (size_t)1 << bits;
    b->picture.meaning = read_palette(bytes + FILE_HEADER_BYTES + header_bytes, is_old ? 3 : 4,
                                      count > 0 && count < most ? count : most, bits);
    return b->compression == PLAIN || (has_runs && bits == 8);
}

svx_status svx_index_bmp(const svx_indexer *in)
{
    enum { LONGEST_RUN = 255 };
    bitmap b = {0};
    if (!describe(in->descriptor, &b))
        return svx_refuse(in, "is a BMP file of a kind that is not read, such as of 16 bits; "
                              "convert it in Fiji: File > Open, then File > Save As > Tiff");
    SVX_TRY(svx_index_picture(in, &b.picture));
    double pixels = (double)(b.picture.height * b.picture.width);
    if (b.begin > FILE_HEADER_BYTES + OLD_HEADER_BYTES &&
        b.begin + b.stored_bytes <= in->file_bytes &&
        pixels <= LONGEST_RUN * (double)in->file_bytes)
        return SVX_OK;
    return svx_refuse(in, "is cut short or damaged: pixels are missing; copy or save it again");
}

/* Pairs of a count and a value. A count of 0 escapes: to the end of a row, that of the image, a
 * jump over pixels that then have no value, or so many single bytes. */
static bool expand_runs(FILE *file, const bitmap *b, uint8_t *rows)
{
    for (int64_t y = 0; y < b->picture.height; y++, rows += b->row_bytes) {
        for (size_t x = 0;;) {
            int count = getc_unlocked(file), value = getc_unlocked(file);
            if (value == EOF) return false;
            if (count == 0 && value <= 2) {
                if (value == 2 || x < (size_t)b->picture.width) return false;
                break;
            }
            size_t length = (size_t)(count ? count : value);
            if (length > b->row_bytes - x) return false;
            if (count) memset(rows + x, value, length);
            if (!count && fread_unlocked(rows + x, 1, length, file) != length) return false;
            if (!count && length % 2) getc_unlocked(file);
            x += length;
        }
    }
    return true;
}

static bool read_runs(const svx_decoding *decoding, const bitmap *b)
{
    const svx_reading *reading = decoding->reading;
    FILE *file = fopen(svx_slice_file(reading->path, reading->layout, decoding->z), "rbe");
    if (!file) return false;
    bool ok =
        fseeko(file, (off_t)b->begin, SEEK_SET) == 0 && expand_runs(file, b, decoding->buffer);
    fclose(file);
    return ok;
}

bool svx_decode_bmp(svx_decoding *decoding)
{
    bitmap b = {0};
    bool ok = describe(decoding->descriptor, &b), has_runs = b.compression == RUNS_OF_BYTES;
    decoding->picture = b.picture;
    if (!ok || !svx_picture_fits(decoding) || (has_runs && !read_runs(decoding, &b))) return false;
    svx_box box = decoding->reading->box;
    for (int64_t y = box.begin[SVX_Y]; y < box.end[SVX_Y]; y++) {
        uint64_t at = (uint64_t)(b.is_top_down ? y : b.picture.height - 1 - y) * b.row_bytes;
        if (!has_runs &&
            !svx_read_fully(decoding->descriptor, b.begin + at, b.row_bytes, decoding->buffer))
            return false;
        svx_picture_yield(decoding, y, decoding->buffer + (has_runs ? at : 0));
    }
    return true;
}
