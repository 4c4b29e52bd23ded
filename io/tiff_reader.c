/* Decodes TIFF pages, with a libtiff handle and buffers for each thread. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "io/reader.h"
#include "io/tiff_file.h"

typedef struct decoder {
    TIFF *tiff;         /* opened at its first slice */
    svx_tiff_page page; /* that it is on, which is coded as the slice is */
    svx_tiff_coding coding;
    const svx_tiff_place *place; /* these two are of the slice */
    svx_tiff_source source;
    uint8_t *packed; /* a listed piece, as it is in the file */
    uint8_t *band; /* a strip, or the tiles that lie side by side; then the same of other planes */
    uint8_t *row, *other_row;
} decoder;

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static svx_status open_pages(svx_reading *reading)
{
    svx_arena *arena = reading->arena;
    const svx_layout *layout = reading->layout;
    decoder *decoders = SVX_NEW_HOST(arena, decoder, (size_t)arena->ctx->threads);
    SVX_TRY(arena->status);
    size_t row_bytes = svx_box_edge(reading->box, SVX_X) * svx_sample_bytes(layout->type);
    size_t band_bytes = layout->pages.band_bytes * (size_t)layout->pages.compared;
    size_t packed_bytes = 0;
    for (int64_t z = reading->box.begin[SVX_Z]; z < reading->box.end[SVX_Z]; z++)
        for (uint32_t piece = 0; piece < layout->places[z].pieces; piece++)
            if (layout->places[z].piece_bytes[piece] > packed_bytes)
                packed_bytes = layout->places[z].piece_bytes[piece];
    for (decoder *d = decoders; d < decoders + arena->ctx->threads; d++) {
        d->packed = SVX_NEW_HOST(arena, uint8_t, packed_bytes);
        d->band = SVX_NEW_HOST(arena, uint8_t, band_bytes);
        d->row = SVX_NEW_HOST(arena, uint8_t, 2 * row_bytes);
        SVX_TRY(arena->status);
        d->source.descriptor = -1;
        d->other_row = d->row + row_bytes;
    }
    reading->state = decoders;
    return SVX_OK;
}

static void close_file(decoder *d)
{
    if (d->source.descriptor >= 0) close(d->source.descriptor);
    d->source.descriptor = -1;
}

static void close_pages(const svx_reading *reading)
{
    decoder *decoders = reading->state;
    for (decoder *d = decoders; d < decoders + reading->arena->ctx->threads; d++) {
        if (d->tiff) TIFFClose(d->tiff);
        close_file(d);
    }
}

static bool turn_to_page(const svx_layout *layout, decoder *d, const char *file)
{
    const svx_tiff_place *place = d->place;
    if (d->tiff && place->pieces > 0 && memcmp(&d->coding, &place->coding, sizeof d->coding) == 0)
        return true;
    d->coding = (svx_tiff_coding){0};
    if (d->tiff && layout->names) TIFFClose(d->tiff);
    if (!d->tiff || layout->names) d->tiff = svx_tiff_open_source(&d->source, file);
    if (!d->tiff || (TIFFCurrentDirOffset(d->tiff) != place->page &&
                     !TIFFSetSubDirectory(d->tiff, place->page)))
        return false;
    svx_tiff_page page = d->page = svx_tiff_describe_page(d->tiff);
    svx_tiff_coding coding = svx_tiff_describe_coding(d->tiff, page);
    /* The file may have changed since it was checked. */
    if (page.height != layout->shape[SVX_Y] || page.width != layout->shape[SVX_X] ||
        page.samples != layout->pages.samples || !svx_sample_types_equal(page.type, layout->type) ||
        memcmp(&coding, &place->coding, sizeof coding) != 0)
        return false;
    d->coding = coding;
    return true;
}

static bool decode_piece(const decoder *d, uint32_t piece, uint8_t *to, tmsize_t bytes)
{
    const svx_tiff_place *place = d->place;
    if (piece >= place->pieces)
        return (d->coding.is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(d->tiff, piece, to,
                                                                                 bytes) == bytes;
    uint32_t packed_bytes = place->piece_bytes[piece];
    return svx_read_fully(d->source.descriptor, place->piece_offsets[piece], packed_bytes,
                          d->packed) &&
           TIFFReadFromUserBuffer(d->tiff, piece, d->packed, packed_bytes, to, bytes);
}

/* Decodes the pieces of one plane that hold row `top` of the box. Some codecs only warn of damage,
 * and fill it in. */
static bool read_band(const decoder *d, svx_box box, int64_t top, int plane, uint8_t *to)
{
    const svx_tiff_page *page = &d->page;
    bool tiled = TIFFIsTiled(d->tiff);
    int64_t rows = tiled ? page->piece_height : smaller(page->piece_height, page->height - top);
    tmsize_t bytes = rows * (tmsize_t)page->row_bytes;
    int64_t left = box.begin[SVX_X] / page->piece_width * page->piece_width;
    for (int64_t x = left; x < box.end[SVX_X]; x += page->piece_width, to += bytes) {
        uint32_t piece =
            tiled ? TIFFComputeTile(d->tiff, (uint32_t)x, (uint32_t)top, 0, (uint16_t)plane)
                  : TIFFComputeStrip(d->tiff, (uint32_t)top, (uint16_t)plane);
        svx_tiff_forget();
        if (!decode_piece(d, piece, to, bytes) || svx_tiff_complaint()[0]) return false;
    }
    return true;
}

/* One row of a band, whose first piece holds the box's first column. Returns `wide`. */
static const void *gather_row(const svx_tiff_page *page, svx_box box, const uint8_t *stored,
                              int sample, uint8_t *wide)
{
    size_t step = page->is_planar ? 1 : (size_t)page->samples, done = 0;
    size_t width = svx_box_edge(box, SVX_X), piece_width = (size_t)page->piece_width;
    size_t first = (size_t)box.begin[SVX_X];
    if (first >= piece_width) first %= piece_width;
    for (; done < width; first = 0, stored += (size_t)page->piece_height * page->row_bytes) {
        size_t count = piece_width - first < width - done ? piece_width - first : width - done;
        svx_sample_run run = {stored, first * step + (page->is_planar ? 0 : (size_t)sample), step,
                              count};
        svx_samples_widen(page->type, run, wide + done * svx_sample_bytes(page->type));
        done += count;
    }
    return wide;
}

typedef enum outcome { READ, DAMAGED, COLOURED } outcome;

static outcome read_page(const svx_reading *reading, int thread, const decoder *d, int64_t z)
{
    const svx_layout *layout = reading->layout;
    const svx_tiff_page *page = &d->page;
    svx_box box = reading->box;
    int sample = layout->pages.samples_are_slices ? (int)z : layout->pages.sample;
    int compared = layout->pages.compared, planes = page->is_planar ? compared : 1;
    size_t plane_bytes = page->is_planar ? layout->pages.band_bytes : 0;
    size_t row_bytes = svx_box_edge(box, SVX_X) * svx_sample_bytes(page->type);
    size_t left_bytes = (size_t)box.begin[SVX_X] * svx_sample_bytes(page->type);
    bool is_plain = page->samples == 1 && page->piece_width >= page->width &&
                    (size_t)page->type.bits == 8 * svx_sample_bytes(page->type);
    for (int64_t y = box.begin[SVX_Y]; y < box.end[SVX_Y];) {
        int64_t top = y / page->piece_height * page->piece_height;
        for (int k = 0; k < planes; k++)
            if (!read_band(d, box, top, page->is_planar ? sample + k : 0,
                           d->band + (size_t)k * plane_bytes))
                return DAMAGED;
        for (; y < smaller(top + page->piece_height, box.end[SVX_Y]); y++) {
            const uint8_t *stored = d->band + (size_t)(y - top) * page->row_bytes;
            const void *row =
                is_plain ? stored + left_bytes : gather_row(page, box, stored, sample, d->row);
            for (int k = 1; k < compared; k++) {
                stored += plane_bytes;
                const void *other = gather_row(page, box, stored, sample + k, d->other_row);
                if (memcmp(row, other, row_bytes) != 0) return COLOURED;
            }
            svx_yield_row(reading, thread, z, y, row);
        }
    }
    return READ;
}

static bool read_tiff_slice(const svx_reading *reading, int thread, int64_t z, svx_words *message)
{
    const svx_layout *layout = reading->layout;
    decoder *d = (decoder *)reading->state + thread;
    char buffer[PATH_MAX];
    const char *file = svx_slice_file(reading->path, layout, z, buffer);
    svx_tiff_forget();
    d->place = &layout->places[z];
    if (layout->names) close_file(d);
    if (d->source.descriptor < 0) d->source.descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (d->source.descriptor < 0) {
        svx_words_add(message, "%s cannot be opened on rank %d: %s", file,
                      reading->arena->ctx->rank, strerror(errno));
        return false;
    }
    outcome end = turn_to_page(layout, d, file) ? read_page(reading, thread, d, z) : DAMAGED;
    const char *cause = svx_tiff_complaint();
    if (end == DAMAGED)
        svx_words_add(message, "%s is damaged in slice %" PRId64 " (%s); copy or save it again",
                      file, z, cause[0] ? cause : "it has changed or ends early");
    if (end == COLOURED)
        svx_words_add(message,
                      "%s has %d channels that differ, as colours do; choose one with --channel 0 "
                      "to %d",
                      file, layout->pages.compared, layout->pages.compared - 1);
    return end == READ;
}

const svx_reader svx_tiff_reader = {open_pages, NULL, read_tiff_slice, close_pages};
