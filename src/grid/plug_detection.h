/* Whether an image looks like a round core plug with something uniform around it. */
#ifndef SVX_GRID_PLUG_DETECTION_H
#define SVX_GRID_PLUG_DETECTION_H

#include <sparvox/grid.h>

enum { SVX_THUMBNAIL_EDGE = 32 };

/* An even lattice of a scan's voxels. */
typedef struct svx_thumbnail {
    int64_t scan_shape[3];
    int shape[3];
    double pitch[3]; /* between two points, in any one unit of length */
    /* In C order: a label for each kind of voxel. */
    uint8_t points[SVX_THUMBNAIL_EDGE * SVX_THUMBNAIL_EDGE * SVX_THUMBNAIL_EDGE];
} svx_thumbnail;

/* With all points 0. `spacing` is as in svx_domain. */
void svx_thumbnail_begin(svx_thumbnail *thumbnail, const int64_t shape[3], const double spacing[3]);

static inline size_t svx_thumbnail_size(const svx_thumbnail *t)
{
    return (size_t)t->shape[0] * (size_t)t->shape[1] * (size_t)t->shape[2];
}

/* The scan's coordinate of the `point`th along `axis`. */
static inline int64_t svx_thumbnail_place(const svx_thumbnail *t, int axis, int64_t point)
{
    return (2 * point + 1) * t->scan_shape[axis] / (2 * (int64_t)t->shape[axis]);
}

bool svx_looks_like_plug(const svx_thumbnail *thumbnail);

#endif
