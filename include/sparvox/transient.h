/* sparvox/transient.h: steps of P dc/dt = div(D grad c) - P decay c, with reacting surfaces.
 * docs/methods.md has the equations. If the domain has a spacing, units are metres and seconds. */
#ifndef SVX_TRANSIENT_H
#define SVX_TRANSIENT_H

#include <sparvox/poisson.h>
#include <sparvox/sample.h>

SVX_BEGIN_DECLS

/** Set its members by name: all but the first two may be left zero. */
typedef struct svx_transient_problem {
    size_t phases; /**< As many as the grid has. The arrays are in host memory. */
    /** Per phase: positive, or 0 for a solid, which holds no concentration. */
    const double *diffusivity;
    /** Per phase, or NULL: a solid's surface takes up this speed times the concentration on it. It
     * must be 0 for the phases that conduct. Solids that do not react need not be in the grid. */
    const double *surface_rate;
    double decay;         /**< A rate; not negative. */
    svx_face faces[3][2]; /**< As in svx_poisson_problem. */
    /** Of each solve, relative to the largest concentration. 0 means 1e-8. A step tightens one
     * that would spoil its accuracy. */
    double tolerance;
    /** Per phase, or NULL for all 1: P, the share of a voxel that holds the concentration. It is
     * above 0 and at most 1 for the phases that conduct, and ignored for the solids. */
    const double *porosity;
    svx_walls walls; /**< SVX_WALLS_BOTH is taken for the default. */
} svx_transient_problem;

/** With the concentration, this is all that a run has to save. Every rank has the same. An amount
 * is a concentration times a volume times its porosity. */
typedef struct svx_transient_state {
    int64_t steps, iterations; /**< So far. A step counts once, however it is divided. */
    double time; /**< A step adds to it and never uses it, so the caller may round it. */
    double initial_amount;
    /** Amounts so far, each from its own rate. A step's net flow through a face is in or out. */
    double inflow, outflow, decayed, reacted;

    /* Each step works these out anew. */
    double mean;   /**< The concentration, over the voxels that conduct, weighted by porosity. */
    double uptake; /**< The amount now, less the initial one. */
    /** |uptake - (inflow - outflow - decayed - reacted)|, over the largest amount. */
    double mass_balance_error;
} svx_transient_state;

typedef struct svx_transient svx_transient;

/** Serves until the grid's voxels or their ranks change. Collective. Borrows `grid`, but not the
 * problem. On failure `*out` is NULL. */
SVX_API svx_status svx_transient_create(svx_grid *grid, const svx_transient_problem *problem,
                                        svx_transient **out);

/** Begins a run at time 0; one that resumes skips this. `concentration` is a field of SVX_F64. It
 * gets `initial`, which may name that same field, and in the solids its background. Collective. */
SVX_API svx_status svx_transient_start(svx_transient *transient, svx_quantity initial,
                                       svx_field *concentration, svx_transient_state *state);

/** Advances both by `dt`, or on failure neither. It divides the step so that the mean stays right
 * to 1e-3 of the range of the starting and fixed values (and 0, under decay or reaction), and no
 * value leaves that range by more. Collective. On one back end and partition, the outcome depends
 * on the arguments alone, bit for bit. Dividing, and each change of `dt`, costs a new set-up. */
SVX_API svx_status svx_transient_step(svx_transient *transient, double dt, svx_field *concentration,
                                      svx_transient_state *state);

/** For a caller with no time step in mind: the length and the end of the step that follows `steps`
 * others. The first is about as long as the fastest change takes. From the tenth on there are
 * twenty to each factor of ten in time, and all end at round numbers. Such steps are divided less,
 * since the run has smoothed the field; a caller that changes the field between them should choose
 * its own. Local to the rank. */
SVX_API void svx_transient_suggest_step(const svx_transient *transient, int64_t steps, double *dt,
                                        double *end);

/** What is doubtful about a run that has come to `state`. Local to the rank. */
SVX_API svx_warnings svx_transient_warnings(const svx_transient *transient,
                                            const svx_transient_state *state);

/** -D grad c along z, y and x, as the mean over a voxel's two faces, fixed and reacting ones
 * included. Each field is of SVX_F32 or SVX_F64, or NULL; the solids get its background.
 * Collective. */
SVX_API svx_status svx_transient_flux(svx_transient *transient, svx_field *concentration,
                                      svx_field *const flux[3]);
SVX_API void svx_transient_destroy(svx_transient *transient); /**< Accepts NULL. */

SVX_END_DECLS
#endif
