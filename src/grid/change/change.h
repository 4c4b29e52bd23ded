/* The steps that all changes to a grid share. A change works out new masks for the owned blocks and
 * a set of further blocks, builds a fresh topology from those beside the old one, and only when
 * nothing can fail any more moves the fields over and swaps it in. */
#ifndef SVX_GRID_CHANGE_CHANGE_H
#define SVX_GRID_CHANGE_CHANGE_H

#include <sparvox/topology.h>

#include "kernels/grid/reach_kernels.h"
#include "src/grid/field/field.h"

/* masks.c. `masks` cover the owned words. */

/* Sets the voxels of `blocks` that lie in owned blocks. `elsewhere`, if given, counts the others.
 */
svx_status svx_masks_overlay(const svx_grid *grid, svx_block_set blocks, uint64_t *masks,
                             double *elsewhere);
/* Keeps the active voxels that are `chosen`, or with `invert` the others. They replace `chosen`. */
void svx_masks_choose(const svx_grid *grid, bool invert, uint64_t *chosen);
/* Sets the voxels that `reach` asks for in `masks`, or adds them to `strays` if this rank lacks
 * their block. Sets `*escaped` if any lies past the end of an open axis. */
svx_status svx_masks_reach(const svx_grid *grid, svx_reach reach, uint64_t *masks,
                           svx_accumulator **strays, bool *escaped);
/* The error for such a voxel. */
svx_status svx_refuse_escape(svx_context *ctx);
/* Adds the blocks that are not empty to `accumulator`, and sorts it. */
svx_status svx_masks_accumulate(const svx_grid *grid, const uint64_t *masks,
                                svx_accumulator **accumulator);

/* queue.c */

/* Moves what kernels have requested, which is tied to the owned blocks, into the queue. Local. */
svx_status svx_grid_queue_requests(svx_grid *grid);
/* Sets the voxels that kernels have asked to insert in `masks`, or queues those of other blocks. */
svx_status svx_grid_mark_inserts(svx_grid *grid, uint64_t *masks);
void svx_grid_drop_requests(svx_grid *grid);
void svx_grid_empty_queue(svx_grid *grid);

/* change.c. These are collective. */

/* Writes the owned values that the field has in the new topology. It cannot fail, but may
 * exchange messages. */
typedef void svx_move_fn(const void *how, const svx_field *field, void *to);
/* Gives `grid` the linked topology of `draft`, which gets the old one. */
svx_status svx_grid_replace(svx_grid *grid, svx_grid *draft, svx_move_fn *move, const void *how);

/* Makes the grid's voxels those of `masks`, which it overwrites, and of the sorted `more`, which
 * may belong to any rank. SVX_ERR_FULL if more than `most` of them are new. */
svx_status svx_grid_reshape(svx_grid *grid, uint64_t *masks, svx_block_set more, int64_t most);

#endif
