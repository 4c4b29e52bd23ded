/* What the public solvers share in checking and converting what users give them. */
#ifndef SVX_SOLVERS_INPUTS_H
#define SVX_SOLVERS_INPUTS_H

#include <sparvox/poisson.h>

#include "kernels/solvers/network/boundary_shared.h"
#include "src/grid/field/field.h"
#include "src/solvers/network/network.h"

/* Refuses what SVX_MIN_TOLERANCE and SVX_MAX_TOLERANCE rule out. */
svx_status svx_check_tolerance(svx_context *ctx, double tolerance);
/* Refuses a grid that has changed since it had `version`. */
svx_status svx_check_version(const svx_grid *grid, uint64_t version);
/* The same, and one whose phases are out of range. Collective. */
svx_status svx_check_unchanged(const svx_grid *grid, uint64_t version);
/* Refuses a field, called `what`, that is not one of `grid`'s, of SVX_F64. */
svx_status svx_check_vector_field(const svx_grid *grid, const svx_field *field, const char *what);
/* Refuses a field, called `what`, that is not one of `grid`'s, of SVX_F32 or SVX_F64. */
svx_status svx_check_result_field(const svx_grid *grid, const svx_field *field, const char *what);
/* The same for several, any of them NULL. Also refuses one that repeats, and ranks that disagree on
 * which are given. Collective. */
svx_status svx_check_result_fields(const svx_grid *grid, size_t count,
                                   const svx_field *const *fields);

/* These three fill the doubles of `to`. The first refuses a field of another grid. */
svx_status svx_load_quantity(svx_quantity quantity, const char *what, double divisor,
                             svx_field *to);
svx_status svx_load_phases(const double *of_phase, svx_field *to);
/* Also refuses NaN and infinity, and gives the range; that of no voxels is empty. Collective. */
svx_status svx_load_finite(svx_quantity quantity, const char *what, svx_field *to, double *least,
                           double *most);
/* Writes doubles to a field of any type, with its background for NaN. */
void svx_store_doubles(const double *from, svx_field *to);

/* A problem's Dirichlet faces, and each voxel's marks; see boundary_shared.h. */
typedef struct svx_marking {
    svx_boundary boundary;
    unsigned dirichlet_faces; /* a bit for each direction */
    svx_field *marks;
    uint64_t *masks; /* the owned words of the voxels that are not left out */
} svx_marking;

/* Checks the faces. Leaves out the voxels where `left_out`, if it is given, is not 0. */
svx_status svx_marking_create(svx_arena *arena, svx_grid *grid, const svx_units *units,
                              const svx_face faces[3][2], const svx_field *left_out,
                              svx_marking *out);

#endif
