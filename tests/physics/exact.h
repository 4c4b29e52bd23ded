#ifndef SVX_TESTS_EXACT_H
#define SVX_TESTS_EXACT_H

#include <sparvox/poisson.h>

#include "support/box.h"

/* The effective diffusivity of a small box, by taking its voxels out of the network one at a time
 * (the star-mesh transform). That subtracts nothing, so it is accurate at any contrast. */
double exact_d_eff(box b, const double *diffusivity, int axis);

/* -div(a grad u) + b u = f on a box. Each array has a value for every place in it; all but `a` may
 * be NULL for zeros. */
typedef struct equation {
    box box;
    double *a, *b, *f, *fixed;
    svx_face faces[3][2];
    double *gain[3]; /* or NULL: what the link up each axis has more, as a share of itself */
} equation;

double box_edge(box b, int axis);
/* An array that has `of_phase` for each active voxel. */
double *box_lookup(box b, const double *of_phase);
/* The conductance from `voxel` in direction `dir`, to a neighbour or to a fixed face. */
double exact_link(const equation *e, size_t voxel, int dir);
/* The value at the other end of that link. */
double exact_beyond(const equation *e, const double *u, size_t voxel, int dir);

/* The solution for a small box, by the same elimination. Fixed voxels have their `start`, and a
 * cluster that nothing holds has the mean of it. */
double *exact_solve(const equation *e, const double *start);

/* A field of doubles with the `values` of such an array, or zeros for NULL; and back. Collective.
 */
svx_field *box_field(svx_grid *grid, box b, const char *name, const double *values);
double *box_values(const svx_field *field, box b);
/* The largest difference on the active voxels, over the largest magnitude of `want`. */
double box_error(box b, const double *got, const double *want);

#endif
