/* Whether stacks that follow each other in a file are the pieces of one volume. */
#include "io/image/formats/tiff/walk.h"

#include <math.h>

#include "io/image/reader.h"

enum { EDGE = 256, SLICES = 4 }; /* of the box that is read around a seam */

typedef struct sampler {
    svx_sample_type type;
    size_t width;
    double (*values)[EDGE][EDGE];
} sampler;

static void keep_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    (void)thread;
    const sampler *s = user;
    svx_samples_to_doubles(s->type, samples, s->width, s->values[z][y]);
}

/* Between slice `z` of the box and the one before. */
static double difference(const sampler *s, int64_t z)
{
    double sum = 0;
    for (int y = 0; y < EDGE; y++) {
        for (int x = 0; x < EDGE; x++) {
            double step = fabs(s->values[z][y][x] - s->values[z - 1][y][x]);
            if (isfinite(step)) sum += step;
        }
    }
    return sum;
}

svx_status svx_compare_seams(const svx_indexer *in, size_t count, const int64_t *seams,
                             bool *is_one_volume)
{
    const int64_t *shape = in->layout->shape;
    SVX_SCRATCH(scratch, in->arena->ctx);
    svx_box box;
    for (int axis = SVX_Y; axis <= SVX_X; axis++) {
        box.begin[axis] = shape[axis] > EDGE ? (shape[axis] - EDGE) / 2 : 0;
        box.end[axis] = shape[axis] > EDGE ? box.begin[axis] + EDGE : shape[axis];
    }
    sampler s = {in->layout->type, svx_box_edge(box, SVX_X),
                 svx_arena_take(&scratch, SVX_MEMORY_HOST, SLICES, sizeof *s.values)};
    SVX_TRY(scratch.status);
    double across = 0, beside = 0;
    for (const int64_t *seam = seams; seam < seams + count; seam++) {
        int64_t before = *seam > 1 ? 2 : 1, after = *seam + 1 < shape[SVX_Z] ? 2 : 1;
        box.begin[SVX_Z] = *seam - before;
        box.end[SVX_Z] = *seam + after;
        SVX_TRY(
            svx_read_box((svx_reading){&scratch, in->path, in->layout, box, keep_row, .user = &s}));
        across += difference(&s, before);
        beside +=
            fmax(before > 1 ? difference(&s, 1) : 0, after > 1 ? difference(&s, before + 1) : 0);
    }
    *is_one_volume = across <= 2 * beside;
    return SVX_OK;
}
