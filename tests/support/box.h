/* Dense boxes of voxels, as inputs and for naive loops. They last until the test ends. */
#ifndef SVX_TESTS_BOX_H
#define SVX_TESTS_BOX_H

#include <sparvox/grid.h>

#include "support/test.h"

typedef struct box {
    int64_t shape[3];
    bool periodic[3];
    size_t volume, phases;
    uint8_t *label; /* 0 if the voxel is not active, else 1 + its phase; x varies fastest */
    double spacing[3];
} box;

box box_empty(int64_t depth, int64_t height, int64_t width, size_t phases);
/* Each voxel is active with probability `fill`, in any phase. */
box box_noise(box empty, double fill, uint64_t seed);
/* Adds `count` balls of `label` at random places. */
box box_balls(box into, uint8_t label, int count, double radius, uint64_t seed);
/* Bit `axis` of `axes` makes that axis periodic. */
box box_wrapped(box b, unsigned axes);
box box_mirrored(box source, int64_t copies);

size_t box_index(box b, int64_t z, int64_t y, int64_t x);
int64_t box_coordinate(box b, size_t voxel, int axis);
/* The voxel next to `voxel`, down (even `dir`) or up axis dir / 2; SIZE_MAX past a closed face. */
size_t box_beside(box b, size_t voxel, int dir);

/* The same for any of the 26 neighbours. */
size_t box_step(box b, size_t voxel, int dz, int dy, int dx);

/* By flood fill, each active voxel's component, named by its first voxel. SIZE_MAX if not active.
 */
size_t *box_components(box b);
/* At each component's first voxel: bit d is set if it touches the box's face d. */
unsigned *box_faces(box b, const size_t *component);

/* The ranks bring the slices in turn, so that blocks arrive in parts. Collective. */
svx_status box_try_grid(svx_context *ctx, box b, svx_grid **out);
svx_grid *box_grid(svx_context *ctx, box b);

#endif
