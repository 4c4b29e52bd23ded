/* Permeability as a property. */
#include <math.h>

#include <sparvox/permeability.h>

#include "core/context.h"
#include "src/physics/property.h"

static const svx_column columns[] = {
    {"k_voxel2", "k, voxel^2", "k over the square of the scan's shortest voxel edge",
     SVX_COLUMN_MAIN},
    {"k_m2", "k, m^2", "In square metres, if `voxel` gives a unit", SVX_COLUMN_IN_METRES},
    {"k_millidarcy", "k, millidarcy", "A millidarcy is 9.869233e-16 m²",
     SVX_COLUMN_IN_METRES | SVX_COLUMN_RESTATED},
    {"volume_fraction", "volume fraction", "The share of the sample that is fluid",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_FRACTION},
    {"percolating_fraction", "percolating fraction", "The share in clusters that join both faces",
     0},
    {"narrow_share", "narrow share",
     "Of the pressure drop, spent in gaps of one or two voxels; above 0.1 the scan is too coarse",
     0},
    {"error_estimate", "error estimate", "Of k, relative; it leaves out the scan's resolution",
     SVX_COLUMN_ROUGH},
    {"unknowns", "unknowns", "Voxels in clusters that join both faces",
     SVX_COLUMN_COUNT | SVX_COLUMN_UNKNOWNS},
    {"iterations", "iterations", "Of MINRES with multigrids", SVX_COLUMN_COUNT},
    SVX_RESOLUTION_COLUMN("k"),
    SVX_SMOOTH_COLUMN("k_voxel2", "k, voxel^2",
                      "With the smooth walls that the voxels are a scan of", SVX_COLUMN_MAIN),
    SVX_SMOOTH_COLUMN("k_m2", "k, m^2", "With smooth walls, in square metres",
                      SVX_COLUMN_IN_METRES),
    SVX_SMOOTH_COLUMN("k_millidarcy", "k, millidarcy", "Likewise",
                      SVX_COLUMN_IN_METRES | SVX_COLUMN_RESTATED),
    SVX_SMOOTH_COLUMN("error_estimate", "error estimate", "Of the second solve", SVX_COLUMN_ROUGH),
    SVX_SMOOTH_COLUMN("iterations", "iterations", "Of the second solve", SVX_COLUMN_COUNT),
    {0}};

/* The square of the scan's shortest edge, before refining. */
static double find_voxel_area(const svx_property_solver *solver)
{
    const double *edge = svx_grid_domain(solver->grid)->spacing;
    double shortest = fmin(fmin(edge[0], edge[1]), edge[2]);
    return shortest > 0 ? pow(shortest * fmax(solver->problem.refine, 1), 2) : 1;
}

/* A whole image without solid is a mistake, and is refused. A subvolume may well lie in a pore: it
 * gets no solver, and an infinite k. */
static svx_status create(svx_property_solver *solver)
{
    const svx_grid *grid = solver->grid;
    const int64_t *shape = svx_grid_domain(grid)->shape;
    if (solver->problem.is_subvolume && svx_grid_size(grid) == shape[0] * shape[1] * shape[2])
        return SVX_OK;
    svx_permeability *permeability = NULL;
    SVX_TRY(svx_permeability_create_for(grid, solver->problem.walls, &permeability));
    solver->physics = permeability;
    return SVX_OK;
}

static svx_property_result describe(const svx_property_solver *solver,
                                    const svx_permeability_result *r)
{
    double area = find_voxel_area(solver), k_m2 = solver->problem.in_metres ? r->k : NAN;
    return (svx_property_result){{r->k / area, k_m2, k_m2 / SVX_MILLIDARCY, r->volume_fraction,
                                  r->percolating_fraction, r->narrow_share, r->error_estimate,
                                  (double)r->unknowns, r->iterations},
                                 r->warnings,
                                 r->setup_seconds,
                                 r->solve_seconds,
                                 .layers = r->layers,
                                 .profile = r->profile};
}

static svx_status solve(svx_property_solver *solver, svx_axis axis, double tolerance,
                        const svx_property_extras *extras)
{
    svx_field *const *velocity = extras->vector;
    const svx_permeability_extras wanted = {
        extras->profile, extras->scalar,
        .velocity = {velocity[SVX_Z], velocity[SVX_Y], velocity[SVX_X]}};
    const svx_permeability_result in_pore = {
        .k = INFINITY,
        .narrow_share = NAN,
        .volume_fraction = 1,
        .percolating_fraction = 1,
        .unknowns = svx_grid_size(solver->grid),
        .warnings = {1,
                     {"the cube has no solid, so its k is infinite, and is left out of the mean"}},
        .smooth = solver->problem.walls == SVX_WALLS_BOTH && solver->problem.refine <= 1 ? &in_pore
                                                                                         : NULL,
        .resolution_error = NAN};
    const svx_permeability_result *r = &in_pore;
    if (solver->physics)
        SVX_TRY(svx_permeability_solve(solver->physics, axis, tolerance, &wanted, &r));
    solver->result = describe(solver, r);
    const svx_property_result smooth = describe(solver, r->smooth ? r->smooth : r);
    svx_property_set_smooth(solver, r->smooth ? &smooth : NULL, r->resolution_error);
    double area = find_voxel_area(solver);
    SVX_TRY(svx_property_reserve_history(solver, r->iterations));
    for (int i = 0; i < r->iterations; i++)
        solver->history[i] = (svx_iterate){r->history[i].k / area, r->history[i].error_estimate};
    return SVX_OK;
}

static void destroy(void *physics)
{
    svx_permeability_destroy(physics);
}

const svx_property svx_permeability_property = {
    .name = "permeability",
    .title = "Permeability",
    .summary = "Permeability of an image, from Stokes flow",
    .help = "Solves for slow viscous flow through the chosen voxels of each image, and prints the "
            "permeability k. With `voxel` and a unit, that is also in m^2 and millidarcy.",
    .examples = "  sparvox permeability rock.tif --phase 0 --voxel 5.3um --report rock.html\n"
                "  sparvox permeability plug.tif --phase 0 --cylinder z,190\n"
                "  mpirun -n 4 sparvox permeability scans/*.tif --phase 0 --csv results.csv",
    .method = "Stokes flow on a staggered grid, with no slip at the walls, the pressure held at 1 "
              "and 0 on two opposite faces of the box, and the other four as planes of symmetry. "
              "k is viscosity × flow × length / (the sample's cross-section × pressure drop). "
              "Velocities are for a viscosity of 1.",
    .caveat = "Voxel walls can put k off by 15% or more, and only a finer scan is sure to reduce "
              "that.",
    .columns = columns,
    .scalar = "pressure",
    .vector = "velocity",
    .tolerance = 1e-4,
    .needs_solid = true,
    .methods = &(const svx_property_methods){
        create, solve, .destroy = destroy,
        .memory = {229, 330, 700, .multigrids = 4, .smooth = 4, .precise = 101, .rough = -100}}};
