/* sparvox/permeability.h: slow viscous flow through a grid's voxels, whatever their phases.
 * docs/methods.md has the equations. */
#ifndef SVX_PERMEABILITY_H
#define SVX_PERMEABILITY_H

#include <sparvox/face_field.h>
#include <sparvox/profile.h>
#include <sparvox/sample.h>

SVX_BEGIN_DECLS

#define SVX_MILLIDARCY 9.869233e-16 /**< In square metres. */

typedef struct svx_permeability svx_permeability;

/** The answer as it stood after one iteration. */
typedef struct svx_permeability_iterate {
    double k, error_estimate;
} svx_permeability_iterate;

typedef struct svx_permeability_result {
    /** Viscosity x flow x length / (sample's cross-section x pressure drop), in the square of the
     * unit of the grid's spacing. 0 if no cluster joins the two faces. */
    double k;
    double error_estimate; /**< Of k, relative. It leaves out the error of the voxels' size. */
    /** The share of the pressure drop that is spent in gaps of one or two voxels, in any
     * direction. Refining does not widen them. NaN if nothing flows. */
    double narrow_share;
    double volume_fraction;      /**< The share of the sample that is fluid. */
    double percolating_fraction; /**< The share in clusters that join both faces. */
    int64_t unknowns;            /**< Voxels in those clusters. */
    int iterations;
    double setup_seconds, solve_seconds;

    /* These are in host memory, and the same on every rank. */
    const svx_permeability_iterate *history; /**< One for each iteration. */
    const svx_layer *profile; /**< Of the pressure, from the low face up; NULL unless asked for. */
    size_t layers;            /**< In the profile. */

    svx_warnings warnings;

    /** From the second solve of SVX_WALLS_BOTH, or else NULL. It has no profile, and repeats the
     * narrow share of the first. */
    const struct svx_permeability_result *smooth;
    double resolution_error; /**< |k / the smooth one - 1|; NaN if there is none, or it is 0. */
} svx_permeability_result;

/** Optional outputs of a solve. Set those that you want; fields are of SVX_F32 or SVX_F64.
 *  Velocities point up their axis, are for a viscosity of 1, and are 0 where nothing percolates. */
typedef struct svx_permeability_extras {
    bool profile;
    /** From 1 on the low face to 0 on the high one. A cluster that touches only one of them has
     * that face's value, and one that touches neither has the field's background. */
    svx_field *pressure;
    svx_field *velocity[3]; /**< The mean over a voxel's two faces across each axis. */
    /** Through each face. Whatever the tolerance, what enters a voxel leaves it, to rounding. */
    svx_face_field face_velocity;
} svx_permeability_extras;

/** Does the work that all axes share. Collective. Borrows `grid`, which needs a shape, no periodic
 * axis and some solid, and must not change; its voxels' edges may differ. On failure `*out` is
 * NULL.
 */
SVX_API svx_status svx_permeability_create_for(const svx_grid *grid, svx_walls walls,
                                               svx_permeability **out);
/** The same, with SVX_WALLS_DEFAULT. */
SVX_API svx_status svx_permeability_create(const svx_grid *grid, svx_permeability **out);
/** Solves for Stokes flow along `axis`, until the estimated relative error of k is within
 * `tolerance`. `extras` may be NULL; if any is asked for, it iterates about twice as long, until
 * the velocity as a whole is within `tolerance` too, or within 1e-6 if that is more. Collective.
 * The result belongs to `permeability`, and lasts until its next solve. */
SVX_API svx_status svx_permeability_solve(svx_permeability *permeability, svx_axis axis,
                                          double tolerance, const svx_permeability_extras *extras,
                                          const svx_permeability_result **out);
SVX_API void svx_permeability_destroy(svx_permeability *permeability); /**< Accepts NULL. */

SVX_END_DECLS
#endif
