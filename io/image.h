/* The inside of an image, and the one way to its stored values: row by row, on all threads. */
#ifndef SVX_IO_IMAGE_H
#define SVX_IO_IMAGE_H

#include "io/tiff_reader.h"
#include "src/core/context.h"

struct svx_image {
    svx_arena memory;
    const char *path;
    svx_tiff_stack stack;
    svx_image_header header;
};

static inline int svx_stored_axis(const svx_image *image, int axis)
{
    (void)image;
    return axis;
}

/* How many slices are read at a time: a multiple of 8 that keeps all threads busy. */
int64_t svx_batch_slices(const svx_context *ctx);

typedef struct svx_visitor {
    const char *stage; /* for progress reports */
    svx_row_fn *row;
    /* Optional. Follows the rows of slices `begin` up to `end` of the box, on the calling thread.
     */
    svx_status (*batch)(void *user, int64_t begin, int64_t end);
    void *user;
} svx_visitor;

/* Visits this rank's share of the slices of `box`, which may be none. Local to the rank. */
svx_status svx_image_visit(const svx_image *image, svx_box box, const svx_visitor *visitor);

#endif
