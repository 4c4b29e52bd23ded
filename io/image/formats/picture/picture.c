#include "io/image/formats/picture/picture.h"

#include <string.h>

enum { MOST_BUFFER_BYTES = 1 << 28 };

svx_status svx_index_picture(const svx_indexer *in, const svx_picture *picture)
{
    svx_image_layout *layout = in->layout;
    memcpy(layout->shape, (int64_t[]){1, picture->height, picture->width}, sizeof layout->shape);
    SVX_TRY(svx_check_shape(in, layout->shape));
    SVX_TRY(svx_check_deflation(in, (double)(picture->height * picture->width) * picture->samples *
                                        picture->bits / 8));
    if (picture->buffer_bytes > MOST_BUFFER_BYTES)
        return svx_refuse(in,
                          "is interlaced or run-length coded, and takes over %d bytes to decode; "
                          "save it plainly",
                          MOST_BUFFER_BYTES);
    layout->storage = SVX_PICTURES;
    layout->type = (svx_sample_type){SVX_UNSIGNED, picture->bits};
    layout->meaning = picture->meaning;
    layout->pages.band_bytes = (size_t)picture->buffer_bytes;
    return svx_choose_sample(in, picture->samples, picture->has_alpha);
}

/* Each thread has a buffer, and after it three rows of the box with room for any sample. */
static size_t row_bytes(const svx_reading *reading)
{
    return svx_box_edge(reading->box, SVX_X) * sizeof(uint32_t);
}

static size_t buffer_bytes(const svx_reading *reading)
{
    return (reading->layout->pages.band_bytes + 7) / 8 * 8;
}

size_t svx_picture_thread_bytes(const svx_reading *reading)
{
    return buffer_bytes(reading) + 3 * row_bytes(reading);
}

bool svx_picture_fits(const svx_decoding *decoding)
{
    const svx_image_layout *layout = decoding->reading->layout;
    const svx_picture *p = &decoding->picture;
    return p->height == layout->shape[SVX_Y] && p->width == layout->shape[SVX_X] &&
           p->buffer_bytes <= (double)layout->pages.band_bytes &&
           (layout->type.kind == SVX_COLOUR
                ? p->bits == 8 || (p->bits < 8 && p->samples == 1)
                : p->bits == layout->type.bits && p->samples == layout->channels);
}

/* One sample of each of the box's pixels, counting from red. Returns `wide`. */
static uint8_t *take_sample(const svx_decoding *d, const uint8_t *pixels, int sample, uint8_t *wide)
{
    const svx_picture *p = &d->picture;
    svx_box box = d->reading->box;
    if (p->is_bgr && sample < 3) sample = 2 - sample;
    svx_sample_run run = {pixels, (size_t)(box.begin[SVX_X] * p->samples + sample),
                          (size_t)p->samples, svx_box_edge(box, SVX_X)};
    svx_samples_widen((svx_sample_type){SVX_UNSIGNED, p->bits}, run, wide);
    return wide;
}

void svx_picture_yield(svx_decoding *d, int64_t y, const uint8_t *pixels)
{
    const svx_reading *reading = d->reading;
    const svx_image_layout *layout = reading->layout;
    size_t width = svx_box_edge(reading->box, SVX_X);
    uint8_t *first = d->buffer + buffer_bytes(reading), *other = first + row_bytes(reading);
    void *row = take_sample(d, pixels, layout->channel, first);
    if (layout->type.kind != SVX_COLOUR) {
        for (int k = 1; k < layout->pages.compared; k++)
            d->is_coloured |= memcmp(row, take_sample(d, pixels, k, other),
                                     width * svx_sample_bytes(layout->type)) != 0;
    } else if (d->picture.samples >= 3) {
        row = other + row_bytes(reading);
        svx_samples_join_colours(first, take_sample(d, pixels, 1, other),
                                 take_sample(d, pixels, 2, other + width), 1, width, row);
    } else {
        row = other;
        svx_look_up_colours(&d->picture.meaning, d->picture.bits, first, width, row);
    }
    svx_yield_row(reading, d->thread, d->z, y, row);
}
