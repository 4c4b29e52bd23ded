/* Decodes TIFF pages, with a libtiff handle and buffers for each thread. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include <sparvox/detail/portable.h>

#include "io/file/input_file.h"
#include "io/image/formats/tiff/file.h"
#include "io/image/reader.h"

typedef struct decoder {
    TIFF *tiff;         /* opened at its first slice */
    svx_tiff_page page; /* that it is on, which is coded as the slice is */
    svx_tiff_coding coding;
    svx_meaning meaning;
    const svx_tiff_place *place; /* these two are of the slice */
    svx_tiff_source source;
    uint8_t *packed; /* a listed piece, as it is in the file */
    uint8_t *band; /* a strip, or the tiles that lie side by side; then the same of other planes */
    uint8_t *row, *other_row;
} decoder;

typedef struct pages {
    /* Tiles that are several slices deep are decoded once, for all threads: a band after another.
     */
    uint8_t *layer;
    int64_t layer_end; /* the slice after those in it */
    decoder *decoders;
} pages;

typedef enum outcome { READ, DAMAGED, COLOURED } outcome;
typedef outcome step_fn(const svx_reading *reading, int thread, int64_t z, int64_t y);

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static decoder *decoder_of(const svx_reading *reading, int thread)
{
    return &((const pages *)reading->state)->decoders[thread];
}

/* The box's bands above row `y` of a volume, counting one that ends there. */
static size_t bands_above(const svx_reading *reading, int64_t y)
{
    size_t height = (size_t)reading->layout->volume.piece_height;
    return svx_divide_up((size_t)y, height) - (size_t)reading->box.begin[SVX_Y] / height;
}

static svx_status open_pages(svx_reading *reading)
{
    svx_arena *arena = reading->arena;
    const svx_image_layout *layout = reading->layout;
    pages *p = SVX_NEW_HOST(arena, pages, 1);
    decoder *decoders = SVX_NEW_HOST(arena, decoder, (size_t)arena->ctx->threads);
    SVX_TRY(arena->status);
    size_t row_bytes = svx_box_edge(reading->box, SVX_X) * svx_sample_bytes(layout->type);
    size_t band_bytes = layout->pages.band_bytes * (size_t)layout->pages.compared;
    if (layout->volume.piece_depth > 1) {
        p->layer = svx_arena_take(arena, SVX_MEMORY_HOST,
                                  bands_above(reading, reading->box.end[SVX_Y]), band_bytes);
        band_bytes = 0;
    }
    size_t packed_bytes = layout->volume.longest_piece;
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
    p->decoders = decoders;
    reading->state = p;
    return SVX_OK;
}

static void close_file(decoder *d)
{
    if (d->source.descriptor >= 0) close(d->source.descriptor);
    d->source.descriptor = -1;
}

static void close_pages(const svx_reading *reading)
{
    decoder *decoders = decoder_of(reading, 0);
    for (decoder *d = decoders; d < decoders + reading->arena->ctx->threads; d++) {
        if (d->tiff) TIFFClose(d->tiff);
        close_file(d);
    }
}

static bool turn_to_page(const svx_image_layout *layout, decoder *d, const char *file)
{
    const svx_tiff_place *place = d->place;
    bool needs_tags = place->pieces == 0 && layout->volume.lists.pieces == 0;
    if (d->tiff && !needs_tags && memcmp(&d->coding, &place->coding, sizeof d->coding) == 0)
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
        (layout->type.kind != SVX_COLOUR && page.type.kind != layout->type.kind) ||
        (page.piece_depth > 1) != (layout->volume.piece_depth > 1) ||
        page.band_bytes > (double)layout->pages.band_bytes ||
        memcmp(&coding, &place->coding, sizeof coding) != 0)
        return false;
    d->coding = coding;
    d->meaning = svx_tiff_describe_meaning(d->tiff, page);
    return true;
}

static size_t piece_bytes(const svx_tiff_page *page)
{
    return (size_t)(page->piece_depth * page->piece_height) * page->row_bytes;
}

static bool decode_piece(const svx_image_layout *layout, const decoder *d, uint64_t piece,
                         uint8_t *to, tmsize_t bytes)
{
    const svx_tiff_place *place = d->place;
    uint64_t at = 0, packed_bytes = 0;
    if (layout->volume.lists.pieces > 0) {
        if (!svx_tiff_look_up_piece(d->source.descriptor, &layout->volume.lists, piece, &at,
                                    &packed_bytes) ||
            packed_bytes > layout->volume.longest_piece)
            return false;
    } else if (piece < place->pieces) {
        at = place->piece_offsets[piece];
        packed_bytes = place->piece_bytes[piece];
    } else {
        return (d->coding.is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
                   d->tiff, (uint32_t)piece, to, bytes) == bytes;
    }
    /* libtiff knows a volume's strips only by those of its first slice. */
    if (!d->coding.is_tiled) piece %= TIFFNumberOfStrips(d->tiff);
    return svx_read_fully(d->source.descriptor, at, packed_bytes, d->packed) &&
           TIFFReadFromUserBuffer(d->tiff, (uint32_t)piece, d->packed, (tmsize_t)packed_bytes, to,
                                  bytes);
}

static uint8_t *band_at(const svx_reading *reading, int thread, int64_t top)
{
    const pages *p = reading->state;
    size_t bytes = reading->layout->pages.band_bytes * (size_t)reading->layout->pages.compared;
    return p->layer ? p->layer + bands_above(reading, top) * bytes : p->decoders[thread].band;
}

/* Decodes the pieces that hold row `top` of the box. Some codecs only warn of damage, and fill it
 * in. */
static outcome read_band(const svx_reading *reading, int thread, int64_t z, int64_t top)
{
    const svx_image_layout *layout = reading->layout;
    const decoder *d = decoder_of(reading, thread);
    const svx_tiff_page *page = &d->page;
    size_t bytes = piece_bytes(page);
    if (!d->coding.is_tiled)
        bytes = (size_t)smaller(page->piece_height, page->height - top) * page->row_bytes;
    int64_t left = reading->box.begin[SVX_X] / page->piece_width * page->piece_width;
    for (int k = 0; k < (page->is_planar ? smaller(layout->pages.compared, page->samples) : 1);
         k++) {
        int plane = page->is_planar ? d->place->sample + k : 0;
        uint8_t *to = band_at(reading, thread, top) + (size_t)k * layout->pages.band_bytes;
        for (int64_t x = left; x < reading->box.end[SVX_X]; x += page->piece_width, to += bytes) {
            uint64_t piece = svx_tiff_piece_at(page, plane, z % page->depth, top, x);
            svx_tiff_forget();
            if (!decode_piece(layout, d, piece, to, (tmsize_t)bytes) || svx_tiff_complaint()[0])
                return DAMAGED;
        }
    }
    return READ;
}

/* One row of a band, whose first piece holds the box's first column. Returns `wide`. */
static const void *gather_row(const svx_tiff_page *page, svx_box box, const uint8_t *stored,
                              int sample, uint8_t *wide)
{
    size_t step = page->is_planar ? 1 : (size_t)page->samples, done = 0;
    size_t width = svx_box_edge(box, SVX_X), piece_width = (size_t)page->piece_width;
    size_t first = (size_t)box.begin[SVX_X];
    if (first >= piece_width) first %= piece_width;
    for (; done < width; first = 0, stored += piece_bytes(page)) {
        size_t count = piece_width - first < width - done ? piece_width - first : width - done;
        svx_sample_run run = {stored, first * step + (page->is_planar ? 0 : (size_t)sample), step,
                              count};
        svx_samples_widen(page->type, run, wide + done * svx_sample_bytes(page->type));
        done += count;
    }
    return wide;
}

static const void *gather_colours(const decoder *d, svx_box box, const uint8_t *stored,
                                  size_t plane_bytes)
{
    size_t width = svx_box_edge(box, SVX_X);
    uint8_t *red = d->other_row;
    void *colours = d->row;
    for (size_t k = 0; k < (d->page.samples >= 3 ? 3 : 1); k++)
        gather_row(&d->page, box, stored + k * plane_bytes, (int)k, red + k * width);
    if (d->page.samples >= 3)
        svx_samples_join_colours(red, red + width, red + 2 * width, 1, width, colours);
    else
        svx_look_up_colours(&d->meaning, d->page.type.bits, red, width, colours);
    return colours;
}

/* Yields the box's rows from `y` on. */
static outcome read_rows(const svx_reading *reading, int thread, int64_t z, int64_t y)
{
    const svx_image_layout *layout = reading->layout;
    const decoder *d = decoder_of(reading, thread);
    const svx_tiff_page *page = &d->page;
    svx_box box = reading->box;
    int sample = d->place->sample, compared = layout->pages.compared;
    size_t plane_bytes = page->is_planar ? layout->pages.band_bytes : 0;
    size_t row_bytes = svx_box_edge(box, SVX_X) * svx_sample_bytes(page->type);
    size_t left_bytes = (size_t)box.begin[SVX_X] * svx_sample_bytes(page->type);
    bool is_plain = page->samples == 1 && page->piece_width >= page->width &&
                    (size_t)page->type.bits == 8 * svx_sample_bytes(page->type);
    while (y < box.end[SVX_Y]) {
        int64_t top = y / page->piece_height * page->piece_height;
        if (page->piece_depth == 1 && read_band(reading, thread, z, top) != READ) return DAMAGED;
        const uint8_t *band =
            band_at(reading, thread, top) +
            (size_t)(z % page->piece_depth * page->piece_height) * page->row_bytes;
        for (; y < smaller(top + page->piece_height, box.end[SVX_Y]); y++) {
            const uint8_t *stored = band + (size_t)(y - top) * page->row_bytes;
            if (layout->type.kind == SVX_COLOUR) {
                svx_yield_row(reading, thread, z, y, gather_colours(d, box, stored, plane_bytes));
                continue;
            }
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

/* Turns to the page of slice `z`, and takes a step there from row `y`. */
static bool on_page(const svx_reading *reading, int thread, step_fn *step, int64_t z, int64_t y,
                    svx_words *message)
{
    const svx_image_layout *layout = reading->layout;
    decoder *d = decoder_of(reading, thread);
    const char *file = svx_slice_file(reading->path, layout, z);
    svx_tiff_forget();
    d->place = &layout->places[z];
    if (layout->names) close_file(d);
    if (d->source.descriptor < 0) d->source.descriptor = open(file, O_RDONLY | O_CLOEXEC);
    if (d->source.descriptor < 0) {
        svx_words_add(message, "%s cannot be opened on rank %d: %s", file,
                      reading->arena->ctx->rank, strerror(errno));
        return false;
    }
    outcome end = turn_to_page(layout, d, file) ? step(reading, thread, z, y) : DAMAGED;
    const char *cause = svx_tiff_complaint();
    if (end == DAMAGED)
        svx_words_add(message, "%s is damaged in slice %" PRId64 " (%s); copy or save it again",
                      file, z, cause[0] ? cause : "it has changed or ends early");
    if (end == COLOURED) svx_complain_of_colours(file, layout->pages.compared, message);
    return end == READ;
}

static bool read_tiff_slice(const svx_reading *reading, int thread, int64_t z, svx_words *message)
{
    return on_page(reading, thread, read_rows, z, reading->box.begin[SVX_Y], message);
}

static svx_status read_layer(const svx_reading *reading, int64_t z)
{
    svx_context *ctx = reading->arena->ctx;
    int64_t height = reading->layout->volume.piece_height;
    svx_status status = SVX_OK;
#pragma omp parallel for num_threads(ctx->threads) schedule(dynamic)
    for (int64_t top = reading->box.begin[SVX_Y] / height * height; top < reading->box.end[SVX_Y];
         top += height) {
        svx_words message = {""};
        if (on_page(reading, omp_get_thread_num(), read_band, z, top, &message)) continue;
#pragma omp critical
        status = svx_fail(ctx, SVX_ERR_INPUT, "%s", message.text);
    }
    return status;
}

static svx_status prepare_layer(const svx_reading *reading, int64_t z, int64_t last, int64_t *end)
{
    (void)last;
    pages *p = reading->state;
    if (!p->layer) return SVX_OK;
    int64_t depth = reading->layout->volume.piece_depth;
    if (z >= p->layer_end) SVX_TRY(read_layer(reading, z));
    p->layer_end = (z / depth + 1) * depth;
    *end = smaller(*end, p->layer_end);
    return SVX_OK;
}

const svx_reader svx_tiff_reader = {open_pages, prepare_layer, read_tiff_slice, close_pages};
