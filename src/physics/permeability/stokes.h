/* Stokes flow between two faces of a box, on a staggered grid. docs/methods.md has the method.
 *
 * The viscosity, the pressure drop and a voxel's shortest edge are all 1. The system is [A G; G' 0]
 * [u; p] = b, with the viscous operator A and the gradient G, in four blocks. */
#ifndef SVX_PHYSICS_PERMEABILITY_STOKES_H
#define SVX_PHYSICS_PERMEABILITY_STOKES_H

#include "src/solvers/network/block.h"

enum { SVX_PRESSURE = 3, SVX_STOKES_BLOCKS };

/* Start with all zeros, and do not move it once it is connected. */
typedef struct svx_stokes {
    svx_arena memory;
    const svx_grid *grid;
    svx_units units;
    int axis;

    svx_grid *padded; /* with a layer for the outlet's faces */
    uint64_t *fluid;  /* its masks, with the ghosts' */
    svx_system_block block[SVX_STOKES_BLOCKS];
    svx_blocks all, velocities;

    size_t rows;   /* of a vector, whose ghosts are 0 except while they are in use */
    svx_type type; /* of the preconditioner's vectors */
    double *x;
    void *spare;
    size_t inlet_faces;
    uint32_t *inlet; /* their rows */
    double *b;       /* for those; the rest is 0 */
    uint8_t *buried; /* of the faces, as for svx_face_flux; NULL with voxel walls */
} svx_stokes;

/* All of these are collective. */

/* For the voxels in the owned words of `masks`: clusters that join both ends of `axis`, with at
 * least one wall. Borrows `grid`. */
svx_status svx_stokes_connect(svx_stokes *stokes, const svx_grid *grid, const svx_units *units,
                              int axis, const uint64_t *masks);
/* Builds the preconditioner, for vectors of the `type`, and b and a first x. */
svx_status svx_stokes_prepare(svx_stokes *stokes, svx_type type);
/* Gives it smooth walls, once: finds `buried`, and the faces' materials. */
svx_status svx_stokes_smooth(svx_stokes *stokes);
/* Must follow that if it was prepared before. It keeps x and the coarse levels. */
svx_status svx_stokes_update(svx_stokes *stokes);
/* Also after a failure. Leaves it as it started. */
void svx_stokes_release(svx_stokes *stokes);

/* The operator and the preconditioner, as svx_linear_map functions of a svx_stokes. */
svx_status svx_stokes_multiply(void *self, const double *in, double *out);
svx_status svx_stokes_precondition(void *self, const double *in, double *out);
/* The same as svx_float_maps. Of the two preconditioners, only that of its type may be used. */
void svx_stokes_multiply_floats(void *self, const float *in, float *out);
void svx_stokes_precondition_floats(void *self, const float *in, float *out);

/* For each voxel, adds `low` and `high` times the values on its two faces across `axis` to its
 * pressure row in `sums`. The ghosts of `vector` must be filled. Local. */
void svx_stokes_add_faces(const svx_stokes *stokes, int axis, double low, double high,
                          svx_type type, const void *vector, void *sums);

/* Takes the divergence out of the velocities in x, down to their rounding. With smooth walls they
 * become fluxes first, so x is then only fit to be written. The type must be SVX_F64. */
svx_status svx_stokes_project(svx_stokes *stokes);

/* The rest read x once it is solved for. They write `values` on the grid's voxels, in
 * the fluid alone. */

/* The share of the viscous dissipation that falls in gaps of one or two of the scan's voxels. */
svx_status svx_stokes_find_narrow_share(const svx_stokes *stokes, double *share);
/* The pressure rows of `vector`, such as x. */
void svx_stokes_unpad(const svx_stokes *stokes, const double *vector, double *values);
/* `low` and `high` times the velocities on each voxel's two faces across `axis`. */
svx_status svx_stokes_write_velocity(const svx_stokes *stokes, int axis, double low, double high,
                                     double *values);

#endif
