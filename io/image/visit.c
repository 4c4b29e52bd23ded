/* Drives a reader over slices on all threads, through the image's cache if it has one. */
#include <omp.h>
#include <string.h>

#include "io/image/image.h"

static const svx_reader *const readers[] = {[SVX_RAW] = &svx_raw_reader,
                                            [SVX_TIFF_PAGES] = &svx_tiff_reader,
                                            [SVX_HDF5_DATASET] = &svx_hdf5_reader,
                                            [SVX_PICTURES] = &svx_picture_reader,
                                            [SVX_OWN_ARRAY] = &svx_array_reader};

int64_t svx_batch_slices(const svx_context *ctx)
{
    return 8 * (int64_t)(ctx->threads > 8 ? ctx->threads : 8);
}

static svx_status read_slices(const svx_reader *reader, const svx_reading *reading, int64_t begin,
                              int64_t end)
{
    svx_context *ctx = reading->arena->ctx;
    int64_t first_failed = end;
    /* Visitors note the first fault that each thread meets, so each must go upwards. */
#pragma omp parallel for num_threads(ctx->threads) schedule(monotonic : dynamic)
    for (int64_t z = begin; z < end; z++) {
        svx_words message;
        message.text[0] = '\0';
        if (reader->read_slice(reading, omp_get_thread_num(), z, &message)) continue;
#pragma omp critical
        if (z < first_failed) {
            first_failed = z;
            svx_set_message(ctx, "%s", message.text);
        }
    }
    return first_failed < end ? SVX_ERR_INPUT : SVX_OK;
}

/* `first` and `last` count from the top of the box, as the visitor does. */
static svx_status read_batches(const svx_reader *reader, const svx_reading *reading, int64_t first,
                               int64_t last, const svx_visitor *visitor)
{
    svx_context *ctx = reading->arena->ctx;
    int64_t top = reading->box.begin[SVX_Z];
    int64_t step = visitor->batch_slices ? visitor->batch_slices : svx_batch_slices(ctx);
    if (visitor->stage) svx_progress(ctx, visitor->stage, 0);
    for (int64_t begin = first, end = 0; begin < last; begin = end) {
        end = (begin / step + 1) * step;
        if (end > last) end = last;
        for (int64_t z = top + begin, ready = 0; z < top + end; z = ready) {
            ready = top + end;
            if (reader->prepare) SVX_TRY(reader->prepare(reading, z, top + last, &ready));
            SVX_TRY(read_slices(reader, reading, z, ready));
        }
        if (visitor->batch) SVX_TRY(visitor->batch(visitor->user, begin, end));
        if (visitor->stage)
            svx_progress(ctx, visitor->stage, (double)(end - first) / (double)(last - first));
    }
    return SVX_OK;
}

static svx_status read_stored(svx_reading reading, int64_t first, int64_t last,
                              const svx_visitor *visitor)
{
    const svx_reader *reader = readers[reading.layout->storage];
    SVX_SCRATCH(scratch, reading.arena->ctx);
    reading.arena = &scratch;
    svx_status status = reader->open(&reading);
    if (status == SVX_OK) status = read_batches(reader, &reading, first, last, visitor);
    if (reading.state && reader->close) reader->close(&reading);
    return status;
}

svx_status svx_read_box(svx_reading reading)
{
    return read_stored(reading, 0, (int64_t)svx_box_edge(reading.box, SVX_Z), &(svx_visitor){0});
}

static svx_status read_file(const svx_image *image, svx_box box, int64_t first, int64_t last,
                            const svx_visitor *visitor)
{
    svx_arena unused = svx_arena_on(image->memory.ctx);
    return read_stored((svx_reading){&unused, image->path, &image->layout, box, visitor->row,
                                     visitor->user, .stream = image->cache->stream},
                       first, last, visitor);
}

typedef struct store {
    uint8_t *samples;
    size_t sample_bytes, row_bytes, slice_bytes;
} store;

static uint8_t *stored_row(const store *s, int64_t z, int64_t y)
{
    return s->samples + (size_t)z * s->slice_bytes + (size_t)y * s->row_bytes;
}

static void keep_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    (void)thread;
    const store *s = user;
    memcpy(stored_row(s, z, y), samples, s->row_bytes);
}

static bool recall_slice(const svx_reading *reading, int thread, int64_t z, svx_words *message)
{
    (void)message;
    const store *s = reading->state;
    size_t left = (size_t)reading->box.begin[SVX_X] * s->sample_bytes;
    for (int64_t y = reading->box.begin[SVX_Y]; y < reading->box.end[SVX_Y]; y++)
        svx_yield_row(reading, thread, z, y, stored_row(s, z, y) + left);
    return true;
}

static svx_status read_cache(const svx_image *image, svx_box box, int64_t first, int64_t last,
                             const svx_visitor *visitor)
{
    const int64_t *shape = image->layout.shape;
    store s = {image->cache->samples, svx_sample_bytes(image->layout.type), 0, 0};
    s.row_bytes = (size_t)shape[SVX_X] * s.sample_bytes;
    s.slice_bytes = (size_t)shape[SVX_Y] * s.row_bytes;
    svx_box whole = {.end = {shape[0], shape[1], shape[2]}};
    svx_visitor keeper = {.stage = visitor->stage, .row = keep_row, .user = &s};
    uint8_t *has_slice = image->cache->has_slice;
    for (int64_t z = box.begin[SVX_Z] + first, stop = box.begin[SVX_Z] + last; z < stop; z++) {
        int64_t end = z;
        while (end < stop && !has_slice[end]) end++;
        if (end > z) SVX_TRY(read_file(image, whole, z, end, &keeper));
        memset(has_slice + z, 1, (size_t)(end - z));
    }
    svx_arena unused = svx_arena_on(image->memory.ctx);
    svx_reading reading = {&unused,      image->path,   &image->layout, box,
                           visitor->row, visitor->user, .state = &s};
    return read_batches(&(svx_reader){.read_slice = recall_slice}, &reading, first, last, visitor);
}

svx_status svx_image_visit(const svx_image *image, svx_box box, const svx_visitor *visitor)
{
    svx_context *ctx = image->memory.ctx;
    int64_t slices = (int64_t)svx_box_edge(box, SVX_Z);
    int64_t first = svx_share_begins(ctx, slices, ctx->rank);
    int64_t last = svx_share_begins(ctx, slices, ctx->rank + 1);
    if (first == last && visitor->leaves_none_out) last++;
    if (first == last) return SVX_OK;
    return (image->cache->samples ? read_cache : read_file)(image, box, first, last, visitor);
}
