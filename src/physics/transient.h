/* The inside of a transient solver. */
#ifndef SVX_PHYSICS_TRANSIENT_H
#define SVX_PHYSICS_TRANSIENT_H

#include <sparvox/transient.h>

#include "src/solvers/inputs.h"
#include "src/solvers/system.h"

enum { SVX_STAGES = 2 };

struct svx_transient {
    svx_arena memory;
    svx_grid *grid;
    uint64_t version; /* of the grid */
    double decay, tolerance;
    svx_units units;
    double relative[SVX_MAX_PHASES]; /* the diffusivities, in those units */
    double surface_rate[SVX_MAX_PHASES];
    bool phases_differ; /* among those that conduct */
    double voxel_volume, conducting_voxels;
    svx_marking marking;
    svx_field *diffusivity, *reaction, *supply, *stage[SVX_STAGES];

    double dt; /* that the system is set up for, or 0 */
    svx_system system;
};

/* Checks a concentration and copies it to the first stage, with NaN in the solids. Spoils `supply`.
 * Collective. */
svx_status svx_transient_load(svx_transient *transient, svx_field *concentration);

#endif
