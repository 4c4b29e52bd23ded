/* Reads samples that lie in a file as they would in memory. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include <sparvox/detail/portable.h>

#include "io/input_file.h"
#include "io/reader.h"

enum { BAND_BYTES = 1 << 18 }; /* to stay in the cache */

typedef struct bare_state {
    int descriptor; /* unless each slice has a file */
    size_t band_rows, band_bytes, row_bytes;
    uint8_t *bands, *rows; /* these two have a part for each thread */
} bare_state;

static svx_status open_bare(svx_reading *reading)
{
    svx_context *ctx = reading->arena->ctx;
    const svx_layout *layout = reading->layout;
    size_t stride = layout->bare.strides[SVX_Y];
    bare_state *state = SVX_NEW_HOST(reading->arena, bare_state, 1);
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

static void close_bare(const svx_reading *reading)
{
    const bare_state *state = reading->state;
    if (state->descriptor >= 0) close(state->descriptor);
}

static bool read_rows(const svx_reading *reading, int thread, int descriptor, int64_t z)
{
    const bare_state *state = reading->state;
    const svx_layout *layout = reading->layout;
    const uint64_t *strides = layout->bare.strides;
    svx_box box = reading->box;
    uint8_t *band = state->bands + (size_t)thread * state->band_bytes;
    uint8_t *wide = state->rows + (size_t)thread * state->row_bytes;
    size_t width = svx_box_edge(box, SVX_X), sample_bytes = (size_t)layout->type.bits / 8;
    const svx_tiff_place *place = layout->places ? &layout->places[z] : NULL;
    uint64_t origin = place ? place->pixels : layout->bare.origin + (uint64_t)z * strides[SVX_Z];
    bool is_big_endian = place ? place->coding.is_big_endian : layout->bare.is_big_endian;
    origin += (uint64_t)box.begin[SVX_X] * strides[SVX_X];
    for (int64_t y = box.begin[SVX_Y]; y < box.end[SVX_Y];) {
        size_t rows = svx_min_size(state->band_rows, (size_t)(box.end[SVX_Y] - y));
        size_t bytes = (rows - 1) * strides[SVX_Y] + (width - 1) * strides[SVX_X] + sample_bytes;
        if (!svx_read_fully(descriptor, origin + (uint64_t)y * strides[SVX_Y], bytes, band))
            return false;
        if (is_big_endian) svx_samples_swap(layout->type, band, bytes / sample_bytes);
        for (size_t row = 0; row < rows; row++, y++) {
            svx_sample_run run = {band + row * strides[SVX_Y], 0, strides[SVX_X] / sample_bytes,
                                  width};
            svx_yield_row(reading, thread, z, y, svx_samples_view(layout->type, run, wide));
        }
    }
    return true;
}

static bool read_bare_slice(const svx_reading *reading, int thread, int64_t z, svx_words *message)
{
    const bare_state *state = reading->state;
    char buffer[PATH_MAX];
    const char *file = svx_slice_file(reading->path, reading->layout, z, buffer);
    int own = reading->layout->names ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    int descriptor = reading->layout->names ? own : state->descriptor;
    bool ok = descriptor >= 0 && read_rows(reading, thread, descriptor, z);
    if (!ok)
        svx_words_add(message, "%s cannot be read in slice %" PRId64 ": %s", file, z,
                      svx_read_failure(errno));
    if (own >= 0) close(own);
    return ok;
}

const svx_reader svx_bare_reader = {open_bare, NULL, read_bare_slice, close_bare};
