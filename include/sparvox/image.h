/* sparvox/image.h: from an image file to active voxels. docs/commands.md lists the formats. */
#ifndef SVX_IMAGE_H
#define SVX_IMAGE_H

#include <sparvox/grid.h>

SVX_BEGIN_DECLS

enum { SVX_MAX_MIRROR = 256 };
#define SVX_MAX_SLICE_VOXELS (INT64_C(1) << 32)

typedef struct svx_image svx_image;

/** The stored values from `low` to `high`, both included. NaN is in no range. For an image of
 * single or lower precision, the ends are first rounded to float. */
typedef struct svx_value_range {
    double low, high;
} svx_value_range;

/** Which voxels of an image are active. Name the fields that you set: zero is the default of all
 * but the first two, and of any that a later release adds. */
typedef struct svx_selection {
    size_t phases;
    const svx_value_range *values; /**< One per phase, in host memory. They may not overlap. */
    int64_t begin[3], end[3];      /**< A half-open crop. An `end` of 0 is the image's own. */
    int mirror; /**< Copies of the crop along each axis, each the reflection of the one before. */
    bool periodic[3];  /**< As in svx_domain. */
    double spacing[3]; /**< Of the image's voxels, as in svx_domain. */
} svx_selection;

/** Checks the structure of a TIFF stack, without reading its voxels or taking back-end memory.
 * Collective. Borrows `ctx`. On failure `*out` is NULL. */
SVX_API svx_status svx_image_open(svx_context *ctx, const char *path, svx_image **out);
SVX_API void svx_image_close(svx_image *image); /**< Accepts NULL. */
SVX_API void svx_image_shape(const svx_image *image, int64_t shape[3]);

/** Refuses a selection that is wrong whatever the voxels are, as svx_image_select would. With no
 * phases, the message lists the image's values. Collective. Takes no back-end memory. */
SVX_API svx_status svx_image_check(const svx_image *image, const svx_selection *selection);
/** Reads the selected voxels, each rank its share of the slices. Collective. They borrow the
 * context but not the image. A phase that the whole image lacks is SVX_ERR_INPUT, and the message
 * lists the image's values. On failure `*out` is NULL. */
SVX_API svx_status svx_image_select(const svx_image *image, const svx_selection *selection,
                                    svx_voxels **out);

/** A sample image: equal solid spheres at random places, free to overlap. */
typedef struct svx_spheres {
    int64_t shape[3];
    double porosity; /**< Above 0 and below 1. The last sphere is cut to meet it to the voxel. */
    double radius;   /**< In voxels, at least 1. */
    uint64_t seed;   /**< The same seed gives the same voxels on any machine. */
} svx_spheres;

/** Writes an 8-bit TIFF stack with pores 0 and solid 255. Collective; rank 0 does the work. `path`
 * changes only once the whole file is on disk. */
SVX_API svx_status svx_spheres_write(svx_context *ctx, const svx_spheres *spheres,
                                     const char *path);

SVX_END_DECLS
#endif
