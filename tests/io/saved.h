/* A grid to save, whose every value follows from its voxel's coordinates. Collective. */
#ifndef SVX_TESTS_SAVED_H
#define SVX_TESTS_SAVED_H

#include <sparvox/checkpoint.h>

#include "support/test.h"

/* Open along z, where it reaches below 0; periodic along y. It has three phases and a field of each
 * type, with NaNs among the values. About edge^3 / 2 voxels are active. */
svx_grid *saved_make(svx_context *ctx, int edge);
/* Compares all that a checkpoint keeps with what saved_make gives, and destroys the grid. */
void saved_check(svx_context *ctx, int edge, svx_grid *grid);

#endif
