/* sparvox/grid.h: the active voxels of a box or of open space, spread over the ranks. */
#ifndef SVX_GRID_H
#define SVX_GRID_H

#include <sparvox/core.h>

SVX_BEGIN_DECLS

/** Shapes and coordinates are in this order, as in a C array: x varies fastest. */
typedef enum svx_axis { SVX_Z, SVX_Y, SVX_X } svx_axis;

enum {
    SVX_MAX_PHASES = 128,  /**< Kinds of active voxel in one grid. */
    SVX_MAX_EDGE = 1 << 22 /**< Voxels along one edge of the box. */
};

/** The space that a grid lives in. Set its members by name: zero is the default of each. */
typedef struct svx_domain {
    /** Coordinates run from 0 up to the shape. Along an axis where it is 0 there is no box, and
     * they run from -SVX_MAX_EDGE up to SVX_MAX_EDGE. */
    int64_t shape[3];
    bool periodic[3]; /**< The axis wraps around. It needs a shape. */
    /** The edges of a voxel in metres; or all 0 for cubes of edge 1, with no unit. */
    double spacing[3];
    bool is_unitless; /**< Those edges are not in metres, so output files name no unit. */
} svx_domain;

typedef struct svx_point {
    int32_t z, y, x;
} svx_point;

/** The voxels from `begin` up to, but without, `end`. */
typedef struct svx_box {
    int64_t begin[3], end[3];
} svx_box;

/** A voxel's neighbours: none, the 6 that share a face, or the 26 that share at least a corner. */
typedef enum svx_neighbourhood { SVX_SELF = 0, SVX_STAR = 6, SVX_BOX = 26 } svx_neighbourhood;

/** Active voxels and their phases as bit masks, still on the ranks that read them. */
typedef struct svx_voxels svx_voxels;
typedef struct svx_grid svx_grid;

SVX_API void svx_voxels_shape(const svx_voxels *voxels, int64_t shape[3]);
SVX_API void svx_voxels_destroy(svx_voxels *voxels); /**< Accepts NULL. */

/** Builds a grid, and spreads `voxels` about evenly over the ranks. Collective. The grid borrows
 *  their context but not the voxels themselves. On failure `*out` is NULL. */
SVX_API svx_status svx_grid_from_voxels(const svx_voxels *voxels, svx_grid **out);

/* The next three are collective, and all ranks name the same domain. Coordinates wrap around a
 * periodic axis; outside any other they are an error. On failure `*out` is NULL.
 *
 * A label of 0 marks an absent voxel. With one phase, any other label is active. With more, labels
 * run up to `phases`, and the grid stores each label minus 1 in the SVX_U8 field "phase". */

/** Each rank brings any `n` points in host memory. Repeats are harmless. */
SVX_API svx_status svx_grid_from_points(svx_context *ctx, const svx_domain *domain, size_t n,
                                        const svx_point *points, svx_grid **out);
/** Each rank brings the labels of any `box`, in host or back-end memory and in C order. Boxes may
 * be empty, and may overlap: a voxel is active if any rank says so, and two phases for it are an
 * error. */
SVX_API svx_status svx_grid_from_array(svx_context *ctx, const svx_domain *domain, svx_box box,
                                       size_t phases, const uint8_t *labels, svx_grid **out);
typedef int svx_label_fn(void *user, svx_point at);
/** Calls `label` once for each voxel of `box`: on one of the ranks, from the calling thread. */
SVX_API svx_status svx_grid_from_function(svx_context *ctx, const svx_domain *domain, svx_box box,
                                          size_t phases, svx_label_fn *label, void *user,
                                          svx_grid **out);

SVX_API void svx_grid_destroy(svx_grid *grid); /**< With its fields. Accepts NULL. */

SVX_API const svx_domain *svx_grid_domain(const svx_grid *grid);
/** The active voxels of all ranks. */
SVX_API int64_t svx_grid_size(const svx_grid *grid);
/** The active voxels of this rank. */
SVX_API size_t svx_grid_owned(const svx_grid *grid);
/** Writes where this rank's first `n` voxels lie, to host or back-end memory, in the order of every
 * field: its own voxels, then the ghosts of svx_field_view. */
SVX_API svx_status svx_grid_points(const svx_grid *grid, size_t n, svx_point *points);

/** Active voxels that are joined through their faces, whatever their phases. */
typedef struct svx_component {
    int64_t voxels;
    int64_t first[3]; /**< Its first voxel, by the Morton order of blocks and then C order. */
    uint64_t faces;   /**< Bits 2 axis and 2 axis + 1: it touches the box's low and high face. */
} svx_component;

/** Gives every rank the `k` largest components, at most 2^26, in host memory: by falling size, and
 * then in the order of their first voxels. Where they run out, entries are all 0. Collective. */
SVX_API svx_status svx_grid_largest_components(const svx_grid *grid, size_t k,
                                               svx_component *largest);

SVX_END_DECLS
#endif
