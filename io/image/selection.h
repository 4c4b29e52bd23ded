/* What a selection means for one image: its box, its cylinder and its voxels. */
#ifndef SVX_IO_IMAGE_SELECTION_H
#define SVX_IO_IMAGE_SELECTION_H

#include "io/image/image.h"
#include "src/grid/scan_facts.h"

/* The box that a selection makes, with the defaults filled in and its axes in the stored order. */
typedef struct svx_tiling {
    svx_box crop;
    int64_t shape[3]; /* of the crop */
    int mirror, refine;
} svx_tiling;

svx_tiling svx_selection_tiling(const svx_image *image, const svx_selection *selection);
svx_scan_facts svx_selection_scan(const svx_image *image, const svx_selection *selection);

/* The first or second of the two axes across `axis`, in the order z, y, x. */
static inline int svx_axis_across(svx_axis axis, int nth)
{
    return nth + (nth >= (int)axis);
}

static inline bool svx_names_outside(const svx_selection *selection)
{
    return selection->outside_ranges > 0 || selection->cylinder.is_given;
}

/* The phases' ranges of values, and then those of the outside. */
static inline size_t svx_selection_ranges(const svx_selection *selection)
{
    return selection->phases + selection->outside_ranges;
}

static inline svx_value_range svx_selection_range(const svx_selection *selection, size_t nth)
{
    return nth < selection->phases ? selection->values[nth]
                                   : selection->outside[nth - selection->phases];
}

static inline int64_t svx_tiling_edge(const svx_tiling *tiling, int axis)
{
    return tiling->shape[axis] * tiling->mirror * tiling->refine;
}

/* How many voxels of the whole box each one of the crop makes. */
static inline int64_t svx_tiling_copies(const svx_tiling *tiling)
{
    int64_t along_axis = (int64_t)tiling->mirror * tiling->refine;
    return along_axis * along_axis * along_axis;
}

/* The place in the crop that `place` in the whole box shows. */
static inline int64_t svx_tiling_source(const svx_tiling *tiling, int axis, int64_t place)
{
    int64_t edge = tiling->shape[axis];
    if (tiling->refine == 1 && place < edge) return place;
    int64_t within = place / tiling->refine % (2 * edge);
    return within < edge ? within : 2 * edge - 1 - within;
}

/* Like svx_image_check, but content with no phases, and local to the rank. */
svx_status svx_selection_check(const svx_image *image, const svx_selection *selection);

/* A selection's cylinder, with its defaults filled in and in the stored axes. All zeros hold every
 * voxel. */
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

/* What the reader may take. After each batch of `slices` it charges the voxels and blocks that
 * this rank has gained, and stops if that fails. All zeros set no limit. */
typedef struct svx_read_budget {
    svx_status (*charge)(void *account, int64_t slices, double voxels, double blocks);
    void *account;
} svx_read_budget;

bool svx_image_is_read_ahead(const svx_image *image, const svx_selection *selection);
/* For a selection that has been checked. On failure `*out` is NULL. Collective. */
svx_status svx_image_read_voxels(const svx_image *image, const svx_selection *selection,
                                 svx_read_budget budget, svx_voxels **out);

#endif
