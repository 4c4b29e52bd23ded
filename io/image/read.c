/* Copies an image's values into a caller's array. */
#include <string.h>

#include "io/image/image.h"

typedef struct copier {
    uint8_t *values;
    size_t bytes, width; /* of a value, and of a stored row */
    size_t strides[3];   /* in the array, along the stored axes */
} copier;

static void copy_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    (void)thread;
    const copier *c = user;
    uint8_t *to = c->values + (size_t)z * c->strides[SVX_Z] + (size_t)y * c->strides[SVX_Y];
    if (c->strides[SVX_X] == c->bytes)
        memcpy(to, samples, c->width * c->bytes);
    else
        for (size_t x = 0; x < c->width; x++)
            memcpy(to + x * c->strides[SVX_X], (const uint8_t *)samples + x * c->bytes, c->bytes);
}

svx_status svx_image_read(const svx_image *image, svx_box box, void *values)
{
    svx_context *ctx = image->memory.ctx;
    copier c = {values, .bytes = svx_sample_bytes(image->layout.type)};
    svx_box stored;
    size_t stride = c.bytes;
    for (int axis = SVX_X; axis >= 0; axis--) {
        SVX_REQUIRE(ctx,
                    0 <= box.begin[axis] && box.begin[axis] <= box.end[axis] &&
                        box.end[axis] <= image->header.shape[axis],
                    "the box leaves %s along %c", image->path, "zyx"[axis]);
        int place = svx_stored_axis(image, axis);
        stored.begin[place] = box.begin[axis];
        stored.end[place] = box.end[axis];
        c.strides[place] = stride;
        stride *= svx_box_edge(box, axis);
    }
    if (stride == 0) return SVX_OK;
    c.width = svx_box_edge(stored, SVX_X);
    svx_arena unused = svx_arena_on(ctx);
    return svx_read_box((svx_reading){&unused, image->path, &image->layout, stored, copy_row, &c,
                                      .stream = image->cache->stream});
}
