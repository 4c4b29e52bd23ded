/* What stands behind a property's description. To add a property, describe it in a file beside its
 * physics, and name it in the list in properties.c. */
#ifndef SVX_PHYSICS_PROPERTY_H
#define SVX_PHYSICS_PROPERTY_H

#include <sparvox/property.h>

struct svx_property_solver {
    const svx_property *property;
    const svx_grid *grid;
    svx_property_problem problem; /* its arrays last only until `create` returns */
    void *physics;                /* the property's own solver */
    const void *solution;         /* what one axis leaves for the others, if anything */
    double tolerance;             /* of that */
    svx_property_result result;
    svx_iterate *history;
    char *details;
};

/* The bytes that a solve takes at its peak, fitted to scans of rocks and electrodes.
 * tests/physics/test_job.c compares them with the measured peak. */
typedef struct svx_memory_cost {
    double unknown, mixed_unknown; /* with equal conductances, and with unequal ones */
    double block;  /* with unknowns; more blocks mean more surface, and larger coarse levels */
    double voxel;  /* solved for or not */
    double vector; /* for each voxel, while the vector field is found; 0 if it takes no extra */
    double multigrids;
    bool solves_all; /* also for the voxels that do not join both faces */
    double smooth;   /* more for each unknown, with smooth walls */
    double contact;  /* for each voxel, while several phases' interfaces are weighed */
    double precise;  /* more for each `unknown` if fields are wanted, which take doubles */
    double rough;    /* more for each unknown, times the square of the roughness */
} svx_memory_cost;

/* The functions are collective, like the public calls that they serve. */
typedef struct svx_property_methods {
    svx_status (*create)(svx_property_solver *solver);
    /* Fills the solver's result. `extras` is never NULL. */
    svx_status (*solve)(svx_property_solver *solver, svx_axis axis, double tolerance,
                        const svx_property_extras *extras);
    svx_status (*assemble)(const void *physics, svx_axis axis, svx_matrix **a, double **b);
    void (*destroy)(void *physics); /* accepts NULL */
    svx_memory_cost memory;
} svx_property_methods;

/* Those that other parts of the physics build on. */
extern const svx_property svx_tortuosity_property, svx_permeability_property;

/* The columns of a second solve come last. These begin them, and describe the others. */
#define SVX_RESOLUTION_COLUMN(of_what)                                                             \
    {                                                                                              \
        "resolution_error", "resolution error",                                                    \
            "The relative gap in " of_what                                                         \
            " between voxel and smooth walls: a cautious figure for the "                          \
            "error that the scan's resolution leaves",                                             \
            SVX_COLUMN_GAP | SVX_COLUMN_MAIN | SVX_COLUMN_APPENDED                                 \
    }
#define SVX_SMOOTH_COLUMN(key, label, meaning, traits)                                             \
    {                                                                                              \
        SVX_SMOOTH_PREFIX key, "smooth " label, meaning,                                           \
            (traits) | SVX_COLUMN_SMOOTH | SVX_COLUMN_APPENDED                                     \
    }

/* Fills those columns of the result. `smooth` is the second solve as a result of its own, or NULL
 * if there was none. */
void svx_property_set_smooth(svx_property_solver *solver, const svx_property_result *smooth,
                             double gap);

/* Gives the result a history of `count` iterates, for the caller to fill in. Collective. */
svx_status svx_property_reserve_history(svx_property_solver *solver, int count);

#endif
