/* How each kind of storage yields an image's rows. Local to the rank. */
#ifndef SVX_IO_IMAGE_READER_H
#define SVX_IO_IMAGE_READER_H

#include "io/image/layout.h"

/* Given one row of a box as widened samples, with z and y counted from the box's corner. A slice's
 * rows come in order, on one thread. */
typedef void svx_row_fn(void *user, int thread, int64_t z, int64_t y, const void *samples);

/* One pass over some slices of a box. */
typedef struct svx_reading {
    svx_arena *arena; /* lasts for the pass */
    const char *path;
    const svx_image_layout *layout;
    svx_box box;
    svx_row_fn *row;
    void *user;
    void *state;        /* the reader's own */
    svx_stream *stream; /* if the layout's samples are encoded */
} svx_reading;

typedef struct svx_reader {
    /* `close` follows even a failure, if `state` is set. */
    svx_status (*open)(svx_reading *reading);
    /* Optional. On the calling thread, readies slice `z` and any after it that lie before `last`,
     * and lowers `*end` to the first that it has not. */
    svx_status (*prepare)(const svx_reading *reading, int64_t z, int64_t last, int64_t *end);
    /* Runs on all threads at once. On failure, `message` gets the whole message. */
    bool (*read_slice)(const svx_reading *reading, int thread, int64_t z, svx_words *message);
    void (*close)(const svx_reading *reading); /* optional */
} svx_reader;

extern const svx_reader svx_raw_reader, svx_tiff_reader, svx_hdf5_reader, svx_picture_reader,
    svx_array_reader;

/* Reads all slices of the reading's box, on all threads. */
svx_status svx_read_box(svx_reading reading);

static inline size_t svx_box_edge(svx_box box, int axis)
{
    return (size_t)(box.end[axis] - box.begin[axis]);
}

/* Hands over row `y` of slice `z`, both counted in the image. */
static inline void svx_yield_row(const svx_reading *reading, int thread, int64_t z, int64_t y,
                                 const void *samples)
{
    reading->row(reading->user, thread, z - reading->box.begin[SVX_Z],
                 y - reading->box.begin[SVX_Y], samples);
}

#endif
