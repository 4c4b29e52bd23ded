/* sparvox permeability: Stokes flow along the axes of images. */
#include <math.h>

#include <sparvox/permeability.h>

#include "cli/batch/study.h"
#include "cli/json.h"
#include "cli/warnings.h"

static const cli_column columns[] = {
    {"k_voxel2", "k, voxel^2", "k over the square of the scan's shortest voxel edge", CLI_CHIEF},
    {"k_m2", "k, m^2", "In square metres, if --voxel gives a unit", CLI_IN_METRES},
    {"k_millidarcy", "k, millidarcy", "A millidarcy is 9.869233e-16 m²",
     CLI_IN_METRES | CLI_RESTATED},
    {"volume_fraction", "volume fraction", "The share of the sample that is fluid",
     CLI_CHIEF | CLI_NO_AXIS},
    {"percolating_fraction", "percolating fraction", "The share in clusters that join both faces",
     0},
    {"narrow_share", "narrow share",
     "Of the pressure drop, spent in gaps of one or two voxels; above 0.1 the scan is too coarse",
     0},
    {"error_estimate", "error estimate", "Of k, relative; it leaves out the scan's resolution",
     CLI_ROUGH},
    {"unknowns", "unknowns", "Voxels in clusters that join both faces", CLI_COUNT},
    {"iterations", "iterations", "Of MINRES with multigrids", CLI_COUNT},
    {0}};

/* Of the scan, before --refine. */
static double find_voxel_area(const svx_grid *grid, const cli_input *input)
{
    const double *edge = svx_grid_domain(grid)->spacing;
    double shortest = fmin(fmin(edge[0], edge[1]), edge[2]);
    return shortest > 0 ? pow(shortest * input->selection.refine, 2) : 1;
}

static void describe(double voxel_area, bool has_unit, const svx_permeability_result *r,
                     json_t *result)
{
    double in_metres = has_unit ? r->k : NAN;
    json_t *history = json_array();
    for (int i = 0; i < r->iterations; i++)
        json_array_append_new(history, cli_json_real(r->history[i].k / voxel_area));
    // clang-format off
    json_object_update_new(result, json_pack("{so so so sf sf so so sI si so s{sf sf} s{so so}}",
        "k_voxel2", cli_json_real(r->k / voxel_area),
        "k_m2", cli_json_real(in_metres),
        "k_millidarcy", cli_json_real(in_metres / SVX_MILLIDARCY),
        "volume_fraction", r->volume_fraction,
        "percolating_fraction", r->percolating_fraction,
        "narrow_share", cli_json_real(r->narrow_share),
        "error_estimate", cli_json_real(r->error_estimate),
        "unknowns", (json_int_t)r->unknowns,
        "iterations", r->iterations,
        "warnings", cli_warnings_of(&r->warnings),
        "seconds", "setup", r->setup_seconds, "solve", r->solve_seconds,
        "history", "k_voxel2", history,
                   "error_estimate", CLI_MEMBERS(r->history, (size_t)r->iterations, error_estimate)));
    // clang-format on
    if (r->profile)
        json_object_set_new(result, "profile", cli_json_profile(r->layers, r->profile, "pressure"));
}

/* A whole image without solid is a mistake, and is refused. A cube of one may well lie in a pore:
 * it gets no solver, and an infinite k. */
static svx_status create(const svx_grid *grid, const cli_study *study, void **solver)
{
    const int64_t *shape = svx_grid_domain(grid)->shape;
    bool is_in_pore =
        study->samples->size > 0 && svx_grid_size(grid) == shape[0] * shape[1] * shape[2];
    svx_permeability *permeability = NULL;
    svx_status status = is_in_pore ? SVX_OK : svx_permeability_create(grid, &permeability);
    *solver = permeability;
    return status;
}

static svx_status solve(void *solver, svx_axis axis, double tolerance, const cli_extras *extras,
                        json_t *result)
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
        .unknowns = svx_grid_size(extras->grid),
        .history = &(svx_permeability_iterate){0},
        .warnings = {1,
                     {"the cube has no solid, so its k is infinite, and is left out of the mean"}}};
    const svx_permeability_result *found = &in_pore;
    svx_status status =
        solver ? svx_permeability_solve(solver, axis, tolerance, &wanted, &found) : SVX_OK;
    if (status == SVX_OK)
        describe(find_voxel_area(extras->grid, extras->input), extras->input->has_unit, found,
                 result);
    return status;
}

static void destroy(void *solver)
{
    svx_permeability_destroy(solver);
}

const cli_property cli_permeability_property = {
    .command = "permeability",
    .title = "Permeability",
    .method =
        "Stokes flow on a staggered grid, with no slip at the walls, the pressure held at 1 "
        "and 0 on two opposite faces of the box, and the other four as planes of symmetry. "
        "k is viscosity × flow × length / (the sample's cross-section × pressure drop). "
        "Velocities are for a viscosity of 1. The steps of the voxels' walls can put k off by 15% "
        "or more, which only a finer scan reduces.",
    .columns = columns,
    .scalar = "pressure",
    .vector = "velocity",
    .job = SVX_JOB_PERMEABILITY,
    .tolerance = 1e-4,
    .needs_solid = true,
    .caveat = "The steps of the voxels' walls can put k off by 15% or more; only a finer scan "
              "reduces that.",
    .create = create,
    .solve = solve,
    .destroy = destroy};

void cli_permeability(cli_session *session, int argc, char **argv)
{
    cli_solve_images(
        session, &cli_permeability_property, argc, argv,
        "Solves for slow viscous flow through the chosen voxels of each image, and prints the "
        "permeability k. With --voxel and a unit, that is also in m^2 and millidarcy.\v"
        "Examples:\n"
        "  sparvox permeability rock.tif --phase 0 --voxel 5.3um --report rock.html\n"
        "  sparvox permeability plug.tif --phase 0 --cylinder z,190\n"
        "  mpirun -n 4 sparvox permeability scans/*.tif --phase 0 --csv results.csv");
}
