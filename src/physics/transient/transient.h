/* The inside of a transient solver. */
#ifndef SVX_PHYSICS_TRANSIENT_TRANSIENT_H
#define SVX_PHYSICS_TRANSIENT_TRANSIENT_H

#include <sparvox/transient.h>

#include "src/solvers/inputs.h"
#include "src/solvers/network/system.h"

enum { SVX_STAGES = 2 };

struct svx_transient {
    svx_arena memory;
    svx_grid *grid;
    uint64_t version; /* of the grid */
    double decay, tolerance;
    svx_units units;
    double relative[SVX_MAX_PHASES]; /* the diffusivities, in those units */
    double surface_rate[SVX_MAX_PHASES];
    bool phases_differ, porosities_differ; /* among those that conduct */
    bool has_surface_rate, reacts;         /* in any phase; at any face */
    svx_walls walls;
    svx_warnings warnings;        /* all that hold from the start */
    double voxel_volume, storage; /* the latter is the sum of the voxels' porosities */
    double least_porosity;
    double fastest_rate; /* of decay, or of diffusion across a voxel */
    svx_marking marking;
    svx_field *diffusivity, *porosity, *reaction, *source, *before, *stage[SVX_STAGES];

    double dt; /* that the system is set up for, or 0 */
    svx_system system;
};

/* Each voxel's conductance to the reacting surface on its high face across `axis`, plus `of_low`
 * times that on its low one. Overwrites `source`, `before` and the second stage. Collective. */
svx_status svx_transient_find_sinks(svx_transient *transient, int axis, double of_low,
                                    svx_field *sinks);
/* Adds them all up in `reaction`, which is 0 before. Overwrites the first stage too. Collective. */
svx_status svx_transient_find_reaction(svx_transient *transient);

typedef struct svx_interval {
    double low, high;
} svx_interval;

/* Checks a concentration and copies it to the first stage, with NaN in the solids. Gives its range
 * unless that is NULL. Collective. */
svx_status svx_transient_load(svx_transient *transient, svx_field *concentration,
                              svx_interval *range);

typedef struct svx_step_plan {
    double dt;
    int substeps;           /* of equal length */
    double base;            /* subtracted during the solves; 0 if anything decays or reacts */
    double tolerance, size; /* as for svx_system_solve */
    svx_interval limits;    /* to which the result is clamped */
} svx_step_plan;

typedef struct svx_attempt {
    svx_interval range;
    double predictor_error; /* how far the last stage ended from its guess, at most */
    double sum;             /* of the concentration times the porosity */
    double decayed, reacted, inflow[SVX_DIRECTIONS];
    int64_t iterations;
} svx_attempt;

/* Leaves the outcome of a step in the first stage, and `concentration` as it is. Collective. */
svx_status svx_transient_attempt(svx_transient *transient, const svx_step_plan *plan,
                                 svx_field *concentration, svx_attempt *out);

#endif
