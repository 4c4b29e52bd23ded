/* sparvox/field.h: named values on a grid's active voxels. */
#ifndef SVX_FIELD_H
#define SVX_FIELD_H

#include <sparvox/grid.h>
#include <sparvox/types.h>

SVX_BEGIN_DECLS

enum {
    SVX_MAX_NAME = 63,  /**< Bytes in the name of a field. */
    SVX_MAX_PARTS = 128 /**< Fields in an array. */
};

/** Belongs to its grid, follows it through every change, and ends with it at the latest. */
typedef struct svx_field svx_field;

/** Adds a field of SVX_F32, SVX_F64, SVX_I32 or SVX_U8. Every voxel starts as `background`, and
 * absent ones read as it. `name` must be new to the grid, and hold no '/', '.' or control
 * character. Collective. On failure `*out` is NULL. */
SVX_API svx_status svx_field_create(svx_grid *grid, const char *name, svx_type type,
                                    double background, svx_field **out);
/** Adds an array of `parts` such fields, named "f[0]", "f[1]" and so on for the `name` "f". `*out`
 * stands for all of them in kernels and output, and in the calls from here to svx_field_checksum.
 * Calls that need one value for each voxel refuse it. */
SVX_API svx_status svx_field_create_array(svx_grid *grid, const char *name, size_t parts,
                                          svx_type type, double background, svx_field **out);
/** On all ranks. Accepts NULL. Destroying one part of an array leaves the others as plain fields,
 * and the array without parts. */
SVX_API void svx_field_destroy(svx_field *field);

/** From now on the field is left out of checkpoints, and of output that does not name it. When the
 * grid's voxels or their ranks change, it is not moved but reset to its background. Collective. */
SVX_API svx_status svx_field_mark_scratch(svx_field *field);

/** NULL if the grid has no field of that name, and the context's message then says so. Passing that
 *  NULL to a call that returns a status gives SVX_ERR_ARGUMENT. */
SVX_API svx_field *svx_field_find(const svx_grid *grid, const char *name);

/** These do not accept NULL. */
SVX_API const char *svx_field_name(const svx_field *field);
SVX_API svx_type svx_field_type(const svx_field *field);
/** A plain field is its own only part. Past the last part, the result is NULL. */
SVX_API size_t svx_field_parts(const svx_field *field);
SVX_API svx_field *svx_field_part(const svx_field *field, size_t part);

/** Exchanges the values of two fields of one grid, type and background, without copying any. Their
 * views go stale. Collective. */
SVX_API svx_status svx_field_swap(svx_field *field, svx_field *other);

/** Sets every voxel to `value`, which the field's type must be able to hold. Collective. */
SVX_API svx_status svx_field_fill(svx_field *field, double value);

/** A hash of the active voxels' coordinates and the bits of their values. It is the same on any
 * number of ranks and either back end. Collective. */
SVX_API svx_status svx_field_checksum(const svx_field *field, uint64_t *checksum);

/** Reads the values, of the field's type, at any `n` points. Both arrays are in host memory. Points
 * wrap around a periodic axis; outside any other they are an error. Collective. */
SVX_API svx_status svx_field_get(const svx_field *field, size_t n, const svx_point *points,
                                 void *values);
/** Writes them likewise, and passes over absent voxels. Of several values for a voxel, the highest
 * rank's last one counts. On failure nothing is written. */
SVX_API svx_status svx_field_set(svx_field *field, size_t n, const svx_point *points,
                                 const void *values);

/** These copy the values of this rank's own voxels, in the order of svx_grid_points, to and from
 * host or back-end memory. */
SVX_API svx_status svx_field_read(const svx_field *field, void *values);
SVX_API svx_status svx_field_write(svx_field *field, const void *values);

/** Sets each voxel to the number of its svx_component. Those count from 1 in the order of their
 * first voxels, up to `*count`, which may be NULL. Collective. SVX_ERR_LIMIT if the field's type
 * cannot hold them. On failure nothing is written. */
SVX_API svx_status svx_field_label_components(svx_field *field, int64_t *count);

/** Adds up `terms` over the voxels of each label, or counts them if `terms` is NULL. `labels` must
 * hold whole numbers below `count`, which is at most 2^26; voxels with a negative one are left out.
 * Every rank gets the `count` sums, in host memory. Each is as exact as a kernel's, and has the
 * same bits on any number of ranks. Collective. */
SVX_API svx_status svx_field_sum_by_label(const svx_field *labels, const svx_field *terms,
                                          size_t count, double *sums);

/** A field's memory on this rank. It owns nothing, and is stale once the grid's voxels or their
 * ranks change, or the field is swapped. */
typedef struct svx_field_view {
    void *values;  /**< In back-end memory: the rank's own voxels in order, then the ghosts. */
    size_t owned;  /**< Voxels of this rank. */
    size_t ghosts; /**< Other ranks' voxels that touch ours by a face, edge or corner. */
    svx_field *field;
    uint64_t version; /**< Private. */
} svx_field_view;

/** For reading and writing values directly. Until the view is stale, every kernel that reads the
 *  field's neighbours sends its halo again; svx_field_read and svx_field_write avoid that. The view
 *  of NULL, or of an array, is empty. */
SVX_API svx_field_view svx_field_edit(svx_field *field);

SVX_END_DECLS
#endif
