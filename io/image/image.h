/* The inside of an image, and the one way to its stored values: row by row, on all threads. */
#ifndef SVX_IO_IMAGE_IMAGE_H
#define SVX_IO_IMAGE_IMAGE_H

#include "io/image/reader.h"
#include "mpi/collective.h"

/* This rank's part of a selection, in host memory. */
typedef struct svx_read_blocks {
    struct svx_block_list *active, *outside;
} svx_read_blocks;

/* What is kept between reads of one image, so that many crops need not repeat the work. */
typedef struct svx_image_cache {
    uint8_t *samples;   /* widened, of the whole image; NULL if that is too large */
    uint8_t *has_slice; /* which of them this rank has read */
    size_t phases;      /* the same on all ranks: ranges that the image is known to hold */
    svx_value_range values[SVX_MAX_PHASES];

    svx_arena ahead; /* holds the blocks that were read ahead, of the selection with that hash */
    svx_read_blocks blocks;
    uint64_t selection;

    svx_stream *stream; /* of encoded samples: one pass goes on from where the last has ended */
} svx_image_cache;

struct svx_image {
    svx_arena memory;
    const char *path;
    svx_image_layout layout;
    svx_image_header header;
    svx_sample_name dtype;
    svx_image_cache *cache;
};

/* Turns the user's axis into the stored one. Everything below is in the stored axes. */
static inline int svx_stored_axis(const svx_image *image, int axis)
{
    const int *axis_at = image->layout.axis_at;
    return axis_at[0] == axis ? 0 : axis_at[1] == axis ? 1 : 2;
}

typedef struct svx_visitor {
    const char *stage; /* for progress reports; NULL for none */
    svx_row_fn *row;
    /* Optional. Follows the rows of slices `begin` up to `end`, on the calling thread. */
    svx_status (*batch)(void *user, int64_t begin, int64_t end);
    void *user;
    int64_t batch_slices; /* batches end at its multiples; 0 is svx_batch_slices */
    bool leaves_none_out; /* a rank whose share is empty visits the slice where it would begin */
} svx_visitor;

/* A multiple of 8 that keeps all threads busy. */
int64_t svx_batch_slices(const svx_context *ctx);

/* Visits this rank's share of the slices of `box`, which may be none. Local to the rank. */
svx_status svx_image_visit(const svx_image *image, svx_box box, const svx_visitor *visitor);

#endif
