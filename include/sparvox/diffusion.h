/* sparvox/diffusion.h: effective diffusivity and tortuosity. docs/methods.md has the equations. */
#ifndef SVX_DIFFUSION_H
#define SVX_DIFFUSION_H

#include <sparvox/matrix.h>
#include <sparvox/poisson.h>
#include <sparvox/profile.h>
#include <sparvox/sample.h>

SVX_BEGIN_DECLS

typedef struct svx_diffusion svx_diffusion;

/** Set its members by name: all but the first two may be left zero. */
typedef struct svx_diffusion_problem {
    size_t phases;             /**< As many as the grid has. The two arrays are in host memory. */
    const double *diffusivity; /**< Per phase: positive. */
    /** Per phase, or NULL: the share of its voxels that is pore, up to 1. It weighs the phase in
     * the effective fraction, and leaves d_eff alone. 0 stands for its share of the largest
     * diffusivity. */
    const double *porosity;
    svx_walls walls;
} svx_diffusion_problem;

/** The answer as it stood after one iteration. */
typedef struct svx_diffusion_iterate {
    double d_eff, error_estimate;
} svx_diffusion_iterate;

/** D is the largest diffusivity. Fractions are shares of the sample: the box, less any outside. */
typedef struct svx_diffusion_result {
    double d_eff; /**< 0 if no cluster joins the two faces. */
    /** Effective fraction x D / d_eff. Like the next two, infinite if d_eff is 0. */
    double tortuosity;
    double percolating_tortuosity; /**< The same, by the part that joins both faces. */
    double formation_factor;       /**< D / d_eff, also known as the MacMullin number. */
    /** d_eff = D x effective fraction ^ this. NaN if blocked or all is pore. */
    double bruggeman_exponent;
    double volume_fraction;      /**< The share that conducts. */
    double percolating_fraction; /**< The share in clusters that join both faces. */
    /** The area of the walls between active and absent voxels, over the sample's volume: per metre,
     * or per voxel edge. */
    double specific_surface;
    double error_estimate; /**< Of d_eff, relative. */
    int64_t unknowns;      /**< Voxels in clusters that join both faces. */
    int iterations;
    double setup_seconds, solve_seconds;

    /* These are in host memory, and the same on every rank. */
    const svx_diffusion_iterate *history; /**< One for each iteration. */
    const svx_layer *profile;             /**< From the low face up; NULL unless asked for. */
    size_t layers;                        /**< In the profile. */

    /** The two fractions above, with each phase weighed by its porosity. */
    double effective_fraction, effective_percolating_fraction;
    svx_warnings warnings;

    /** From the second solve of SVX_WALLS_BOTH, or else NULL. It has no profile. */
    const struct svx_diffusion_result *smooth;
    double resolution_error; /**< |d_eff / the smooth one - 1|; NaN if there is none, or it is 0. */
} svx_diffusion_result;

/** Optional outputs of a solve. Set those that you want; fields are of SVX_F32 or SVX_F64. */
typedef struct svx_diffusion_extras {
    bool profile;
    /** From 1 on the low face to 0 on the high one. A cluster that touches only one of them has
     * that face's value, and one that touches neither has the field's background. */
    svx_field *concentration;
    /** -D grad c along each axis, as the mean over a voxel's two faces; 0 where none percolates. */
    svx_field *flux[3];
} svx_diffusion_extras;

/** For a box that repeats along every axis. Vectors, rows and columns are in the order z, y, x. */
typedef struct svx_diffusion_tensor {
    double d_eff[3][3];         /**< Symmetric. Exactly 0 along an axis that does not percolate. */
    double principal_values[3]; /**< The largest first. */
    double principal_axes[3]
                         [3]; /**< A unit vector for each, whose largest component is positive. */
    double volume_fraction;
    /** Of each entry, relative to the geometric mean of the diagonal ones in its row and column. */
    double error_estimate;
    int iterations; /**< Of the three solves together. */
    double setup_seconds, solve_seconds;
    double effective_fraction; /**< As in svx_diffusion_result. */
    svx_warnings warnings;
    const struct svx_diffusion_tensor *smooth; /**< Likewise. */
    double resolution_error;                   /**< The largest on the diagonal. */
} svx_diffusion_tensor;

/** Does the work that all axes share. Collective. Borrows `grid`, which needs a shape and must not
 * change; its voxels' edges may differ. On failure `*out` is NULL. */
SVX_API svx_status svx_diffusion_create_for(const svx_grid *grid,
                                            const svx_diffusion_problem *problem,
                                            svx_diffusion **out);
/** The same, with the defaults for all but the diffusivities. */
SVX_API svx_status svx_diffusion_create(const svx_grid *grid, size_t phases,
                                        const double *diffusivity, svx_diffusion **out);
/** Solves for steady diffusion along `axis`, until the estimated relative error of d_eff is within
 * `tolerance`. `extras` may be NULL; if any is asked for, it iterates two to three times as long,
 * until every concentration and the flux as a whole are within `tolerance` too. Collective. The
 * result belongs to `diffusion`, and lasts until its next solve. */
SVX_API svx_status svx_diffusion_solve(svx_diffusion *diffusion, svx_axis axis, double tolerance,
                                       const svx_diffusion_extras *extras,
                                       const svx_diffusion_result **out);
/** Solves the cell problem of a domain that is periodic along every axis. Collective. The tensor
 * belongs to `diffusion`, and lasts until its next solve. */
SVX_API svx_status svx_diffusion_solve_tensor(svx_diffusion *diffusion, double tolerance,
                                              const svx_diffusion_tensor **out);
/** The system A c = b of a solve along `axis`, for other solvers: a row for each voxel in a cluster
 * that joins both faces, in the grid's order. Collective. Give `*b` back with svx_free. On failure
 * both are NULL. */
SVX_API svx_status svx_diffusion_assemble(const svx_diffusion *diffusion, svx_axis axis,
                                          svx_matrix **a, double **b);
SVX_API void svx_diffusion_destroy(svx_diffusion *diffusion); /**< Accepts NULL. */

/** About the most back-end memory that a grid and a solve on it take, summed over the ranks, if
 * nearly all `voxels` percolate. `blocks` are the cubes of 8 x 8 x 8 that hold any. Unequal voxel
 * edges cost as much as a second phase. Needs no context. */
SVX_API int64_t svx_diffusion_estimate_bytes(int64_t voxels, int64_t blocks, size_t phases);
/** What that takes more if the image is noisy. `wall_faces` is as in svx_connectivity. */
SVX_API int64_t svx_diffusion_estimate_noise_bytes(int64_t voxels, int64_t wall_faces);

SVX_END_DECLS
#endif
