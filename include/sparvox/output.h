/* sparvox/output.h: fields as files for ParaView and Fiji. See docs/reference/output.md.
 *
 * The end of a path chooses the format: .hdf or .vtkhdf for VTKHDF, and .tif or .tiff for a stack
 * of floats. A file changes only once the whole of the new one is on disk. */
#ifndef SVX_OUTPUT_H
#define SVX_OUTPUT_H

#include <sparvox/field.h>

SVX_BEGIN_DECLS

/** One array of a file: {.fields = {u}} for a scalar, {"flow", {vz, vy, vx}} for a vector. */
typedef struct svx_output_array {
    const char *name;           /**< As for a field. NULL gives a scalar its field's name. */
    const svx_field *fields[3]; /**< A field or an array; or three fields for z, y and x. */
} svx_output_array;

/** Fails as svx_output_write would for an unknown format or a place that cannot be written, and
 * for a folder that the ranks do not share, so that a long run can find out first. Collective.
 * Changes nothing. */
SVX_API svx_status svx_output_check(svx_context *ctx, const char *path);
/** Writes `count` arrays of `grid`; with a `count` of 0, every field and array of fields that is
 * not scratch, where a face field counts as six fields. Collective. */
SVX_API svx_status svx_output_write(const svx_grid *grid, const char *path, size_t count,
                                    const svx_output_array *arrays);

/** For the path run.hdf, the frames run_0000.hdf, run_0001.hdf and so on, and their times in
 * run.hdf.series, which ParaView opens. */
typedef struct svx_series svx_series;

/** Continues the series at `path`, if there is one, after its last frame that is no later than
 * `until`: a resumed run passes its time, and a new one -INFINITY. Later frames are deleted.
 * SVX_ERR_INPUT, and nothing changes, if it is another run's or a frame would replace another file.
 * Create any checkpointer first: the series then belongs to its run.
 * Collective. Borrows `ctx`. On failure `*out` is NULL. */
SVX_API svx_status svx_series_open(svx_context *ctx, const char *path, double until,
                                   svx_series **out);
/** Adds a frame as svx_output_write does, in place of any at `time` or later. Collective. */
SVX_API svx_status svx_series_add(svx_series *series, double time, const svx_grid *grid,
                                  size_t count, const svx_output_array *arrays);
SVX_API void svx_series_close(svx_series *series); /**< Accepts NULL. */

/** These check and write a file of the caller's own in the same safe way, from host memory. Both
 *  are local to the rank. */
SVX_API svx_status svx_file_check(svx_context *ctx, const char *path);
SVX_API svx_status svx_file_write(svx_context *ctx, const char *path, const void *contents,
                                  size_t bytes);
/** Fails unless rank 0 can make a file at `path`, in a folder that all ranks see. Collective. */
SVX_API svx_status svx_file_check_shared(svx_context *ctx, const char *path);
/** A hash that is equal on two ranks only if they see the very same file or folder, and not a copy;
 *  0 if `path` does not exist. */
SVX_API uint64_t svx_file_identity(const char *path);

/** Keeps other runs from a file. Checkpointers and series take their own. Once another run has
 * taken over any lock of a context, the library writes no more files for that context. See
 * docs/reference/checkpoints.md. */
typedef struct svx_lock svx_lock;

/** SVX_ERR_INPUT if a live run holds it. Runs that share a file name their work by a `part` other
 * than 0, and only equal parts exclude each other. Collective. On failure `*out` is NULL. */
SVX_API svx_status svx_lock_take(svx_context *ctx, const char *path, uint64_t part, svx_lock **out);
/** SVX_ERR_OUTPUT if a lock of `ctx` has been taken over. Call it between opening a file of your
 * own and writing to it. */
SVX_API svx_status svx_lock_check(svx_context *ctx);
SVX_API void svx_lock_release(svx_lock *lock); /**< Accepts NULL. */

SVX_END_DECLS
#endif
