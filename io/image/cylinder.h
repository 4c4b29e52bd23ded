/* The cylinder of a selection, as it lies in the rows of the crop. */
#ifndef SVX_IO_IMAGE_CYLINDER_H
#define SVX_IO_IMAGE_CYLINDER_H

#include "io/image/selection.h"

/* With its defaults filled in, and in the stored axes. All zeros hold every voxel. */
typedef struct svx_placed_cylinder {
    double centre[3]; /* from the crop's first voxel */
    double edge[3];   /* of a voxel, in the unit of the radius; 0 along the cylinder */
    double radius;
} svx_placed_cylinder;

svx_placed_cylinder svx_cylinder_place(const svx_image *image, const svx_selection *selection);
bool svx_cylinder_holds(const svx_placed_cylinder *cylinder, int64_t z, int64_t y, int64_t x);
/* Of a row of `width` voxels, it holds those from `run[0]` up to `run[1]`. */
void svx_cylinder_cut_row(const svx_placed_cylinder *cylinder, int64_t z, int64_t y, size_t width,
                          size_t run[2]);

#endif
