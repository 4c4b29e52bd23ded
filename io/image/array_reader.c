/* Reads an image that the program holds itself, by asking it for a few slices at a time. */
#include <sparvox/detail/portable.h>

#include "io/image/reader.h"

/* With fewer slices, a transposed array would waste most of each cache line. */
enum { SLAB_BYTES = 1 << 22, LEAST_SLICES = 8 };

typedef struct slab {
    size_t row_bytes, slice_bytes;
    int64_t depth;
    svx_box box; /* of the samples that it holds now */
    uint8_t *samples;
} slab;

static svx_status open_array(svx_reading *reading)
{
    slab *s = reading->state = SVX_NEW_HOST(reading->arena, slab, 1);
    SVX_TRY(reading->arena->status);
    s->row_bytes = svx_box_edge(reading->box, SVX_X) * svx_sample_bytes(reading->layout->type);
    s->slice_bytes = svx_box_edge(reading->box, SVX_Y) * s->row_bytes;
    size_t depth =
        svx_min_size(LEAST_SLICES + SLAB_BYTES / s->slice_bytes, svx_box_edge(reading->box, SVX_Z));
    s->depth = (int64_t)depth;
    s->samples = SVX_NEW_HOST(reading->arena, uint8_t, depth * s->slice_bytes);
    return reading->arena->status;
}

static svx_status prepare_slab(const svx_reading *reading, int64_t z, int64_t last, int64_t *end)
{
    slab *s = reading->state;
    if (z >= s->box.end[SVX_Z]) {
        s->box = reading->box;
        s->box.begin[SVX_Z] = z;
        s->box.end[SVX_Z] = z + s->depth < last ? z + s->depth : last;
        const svx_image_array *array = &reading->layout->array;
        svx_status status = array->read(array->user, s->box, s->samples);
        if (status != SVX_OK)
            return svx_fail(reading->arena->ctx, status, "%s cannot be read on rank %d",
                            reading->path, reading->arena->ctx->rank);
    }
    if (*end > s->box.end[SVX_Z]) *end = s->box.end[SVX_Z];
    return SVX_OK;
}

static bool read_from_slab(const svx_reading *reading, int thread, int64_t z, svx_words *message)
{
    (void)message;
    const slab *s = reading->state;
    const uint8_t *row = s->samples + (size_t)(z - s->box.begin[SVX_Z]) * s->slice_bytes;
    for (int64_t y = s->box.begin[SVX_Y]; y < s->box.end[SVX_Y]; y++, row += s->row_bytes)
        svx_yield_row(reading, thread, z, y, row);
    return true;
}

const svx_reader svx_array_reader = {
    .open = open_array, .prepare = prepare_slab, .read_slice = read_from_slab};
