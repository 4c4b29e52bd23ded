/* Reads samples that lie in a file as they would in memory, at least once it is decoded. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include <sparvox/detail/portable.h>

#include "io/file/input_file.h"
#include "io/image/reader.h"

enum { BAND_BYTES = 1 << 18 }; /* to stay in the cache */

typedef struct raw_state {
    int descriptor; /* unless each slice has a file */
    size_t band_rows, band_bytes, row_bytes;
    uint8_t *bands, *rows; /* these two have a part for each thread */
} raw_state;

static svx_status open_raw(svx_reading *reading)
{
    svx_context *ctx = reading->arena->ctx;
    const svx_image_layout *layout = reading->layout;
    size_t stride = layout->raw.strides[SVX_Y];
    raw_state *state = SVX_NEW_HOST(reading->arena, raw_state, 1);
    SVX_TRY(reading->arena->status);
    state->band_rows =
        svx_min_size(svx_divide_up(BAND_BYTES, stride), svx_box_edge(reading->box, SVX_Y));
    state->band_bytes = state->band_rows * stride;
    state->row_bytes = svx_box_edge(reading->box, SVX_X) * svx_sample_bytes(layout->type);
    state->bands = SVX_NEW_HOST(reading->arena, uint8_t, (size_t)ctx->threads * state->band_bytes);
    state->rows = SVX_NEW_HOST(reading->arena, uint8_t, (size_t)ctx->threads * state->row_bytes);
    SVX_TRY(reading->arena->status);
    reading->state = state;
    state->descriptor = layout->names ? -1 : open(reading->path, O_RDONLY | O_CLOEXEC);
    if (layout->names || state->descriptor >= 0) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_INPUT, "%s cannot be opened on rank %d: %s", reading->path,
                    ctx->rank, strerror(errno));
}

static void close_raw(const svx_reading *reading)
{
    const raw_state *state = reading->state;
    if (state->descriptor >= 0) close(state->descriptor);
}

/* A stream has one place, so its slices are read one after another. */
static svx_status prepare_raw(const svx_reading *reading, int64_t z, int64_t last, int64_t *end)
{
    (void)last;
    if (reading->stream) *end = z + 1;
    return SVX_OK;
}

static bool fetch(const svx_reading *reading, int descriptor, uint64_t at, size_t bytes, void *to)
{
    if (reading->stream) return svx_stream_read(reading->stream, at, bytes, to) == bytes;
    return svx_read_fully(descriptor, at, bytes, to);
}

static bool read_rows(const svx_reading *reading, int thread, int descriptor, int64_t z)
{
    const raw_state *state = reading->state;
    const svx_image_layout *layout = reading->layout;
    const uint64_t *strides = layout->raw.strides;
    svx_box box = reading->box;
    uint8_t *band = state->bands + (size_t)thread * state->band_bytes;
    void *wide = state->rows + (size_t)thread * state->row_bytes;
    size_t width = svx_box_edge(box, SVX_X), sample_bytes = (size_t)layout->type.bits / 8;
    const svx_tiff_place *place = layout->places ? &layout->places[z] : NULL;
    uint64_t in_file = (uint64_t)(z % svx_slices_per_file(layout));
    uint64_t origin = place ? place->pixels : layout->raw.origin + in_file * strides[SVX_Z];
    bool is_colour = layout->type.kind == SVX_COLOUR;
    bool is_big_endian = place ? place->coding.is_big_endian : layout->raw.is_big_endian;
    origin += (uint64_t)box.begin[SVX_X] * strides[SVX_X];
    for (int64_t y = box.begin[SVX_Y]; y < box.end[SVX_Y];) {
        size_t rows = svx_min_size(state->band_rows, (size_t)(box.end[SVX_Y] - y));
        size_t bytes = (rows - 1) * strides[SVX_Y] + (width - 1) * strides[SVX_X] + sample_bytes;
        if (!fetch(reading, descriptor, origin + (uint64_t)y * strides[SVX_Y], bytes, band))
            return false;
        if (is_big_endian && !is_colour) svx_samples_swap(layout->type, band, bytes / sample_bytes);
        for (const uint8_t *row = band; rows-- > 0; row += strides[SVX_Y], y++) {
            svx_sample_run run = {row, 0, strides[SVX_X] / sample_bytes, width};
            if (is_colour)
                svx_samples_join_colours(row, row + 1, row + 2, strides[SVX_X], width, wide);
            svx_yield_row(reading, thread, z, y,
                          is_colour ? wide : svx_samples_view(layout->type, run, wide));
        }
    }
    return true;
}

static bool read_raw_slice(const svx_reading *reading, int thread, int64_t z, svx_words *message)
{
    const raw_state *state = reading->state;
    const svx_image_layout *layout = reading->layout;
    const char *file = svx_slice_file(reading->path, layout, z);
    int own = layout->names && !reading->stream ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    int descriptor = layout->names ? own : state->descriptor;
    if (reading->stream) svx_stream_turn_to(reading->stream, file, layout->raw.source);
    bool ok = (reading->stream || descriptor >= 0) && read_rows(reading, thread, descriptor, z);
    if (!ok) {
        const char *fault = reading->stream ? svx_stream_fault(reading->stream) : NULL;
        svx_words_add(message, "%s cannot be read in slice %" PRId64 ": %s", file, z,
                      fault ? fault : svx_read_failure(reading->stream ? 0 : errno));
    }
    if (own >= 0) close(own);
    return ok;
}

const svx_reader svx_raw_reader = {open_raw, prepare_raw, read_raw_slice, close_raw};
