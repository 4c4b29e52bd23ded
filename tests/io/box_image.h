/* A box as an image file, and what a selection makes of it. */
#ifndef SVX_TESTS_BOX_IMAGE_H
#define SVX_TESTS_BOX_IMAGE_H

#include <string.h>

#include "support/box.h"
#include "tests/io/stack.h"

/* A box's labels are stored ten times as large. */
static const svx_value_range phases[] = {{10, 10}, {15, 25}, {30, 30}};

static inline svx_image *open_box(svx_context *ctx, box b, stack how)
{
    uint64_t *samples = test_host(b.volume * sizeof *samples);
    for (size_t v = 0; v < b.volume; v++) samples[v] = 10 * (uint64_t)b.label[v];
    memcpy(how.shape, b.shape, sizeof b.shape);
    how.samples = samples;
    svx_image *image;
    assert_ok(ctx, svx_image_open(ctx, stack_write(ctx, how), NULL, &image));
    return image;
}

static inline box selected(box whole, const svx_selection *s)
{
    int64_t refine = s->refine, edges[3];
    for (int axis = 0; axis < 3; axis++)
        edges[axis] = (whole.shape[axis] - s->begin[axis]) * refine;
    box crop = box_empty(edges[0], edges[1], edges[2], whole.phases);
    for (size_t v = 0; v < crop.volume; v++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = s->begin[axis] + box_coordinate(crop, v, axis) / refine;
        crop.label[v] = whole.label[box_index(whole, at[0], at[1], at[2])];
    }
    return box_mirrored(crop, s->mirror);
}

#endif
