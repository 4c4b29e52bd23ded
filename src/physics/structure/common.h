/* What the properties with one result share: their settings, their details, and solving for another
 * property on a part of the grid. */
#ifndef SVX_PHYSICS_STRUCTURE_COMMON_H
#define SVX_PHYSICS_STRUCTURE_COMMON_H

#include <jansson.h>

#include "src/physics/property.h"
#include "src/physics/structure/phases.h"

/* Their `physics`: copies of what the problem only lends. */
typedef struct svx_materials {
    double diffusivity[SVX_MAX_PHASES], porosity[SVX_MAX_PHASES];
    char names[SVX_MAX_PHASES][SVX_MAX_NAME + 1];
} svx_materials;

/* The method `create`. That for `destroy` is free. */
svx_status svx_materials_keep(svx_property_solver *solver);

/* Fills the result's values and warnings, and `details`. Collective. */
typedef svx_status svx_find_fn(svx_property_solver *solver, svx_axis axis, double tolerance,
                               json_t *details);
/* The method `solve`: checks the arguments, times `find`, keeps its details, and agrees. */
svx_status svx_solve_once(svx_property_solver *solver, svx_axis axis, double tolerance,
                          const svx_property_extras *extras, svx_find_fn *find);

/* Solves for a `property` on `grid`, gives its column `key`, and adds its warnings to those
 * of `solver`. It makes one solve: by voxel walls, unless the solver's problem has smooth ones. */
svx_status svx_solve_for(svx_property_solver *solver, const svx_property *property, const char *key,
                         const svx_grid *grid, svx_axis axis, double tolerance, double *value);

/* Adds the share of each layer across `axis` that `masks` holds, as `key`. Collective. */
svx_status svx_add_profile(const svx_grid *grid, const uint64_t *masks, int axis, json_t *object,
                           const char *key);
/* Adds the table that follows. */
void svx_add_interfaces(const svx_property_solver *solver,
                        double areas[SVX_MOST_MEASURED][SVX_MOST_MEASURED], json_t *details);
extern const svx_column svx_interface_columns[];
#define SVX_INTERFACES_TABLE                                                                       \
    {                                                                                              \
        "interfaces", "Interfaces",                                                                \
            "The area that each two phases share, per volume of the sample", svx_interface_columns \
    }

/* null unless it is finite. */
json_t *svx_json_real(double value);
json_t *svx_json_reals(size_t count, const double *values);

#endif
