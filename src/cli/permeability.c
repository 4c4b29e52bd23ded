/* sparvox permeability: Stokes flow along the axes of images. */
#include <math.h>

#include <sparvox/permeability.h>

#include "src/cli/json.h"
#include "src/cli/study.h"

/* Past this share of the pressure drop, the unresolved gaps decide the error of k. */
static const double most_narrow_share = 0.1;

static const cli_column columns[] = {
    {"k_voxel2", "k, voxel^2",
     "Viscosity × flow × length / (whole cross-section × pressure drop), over the square of the "
     "scan's shortest voxel edge",
     CLI_CHIEF},
    {"k_m2", "k, m^2", "The same in square metres, if --voxel gives a unit", 0},
    {"k_millidarcy", "k, millidarcy", "A millidarcy is 9.869233e-16 m²", 0},
    {"volume_fraction", "volume fraction", "The share of the box that is fluid",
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
    json_object_update_new(result, json_pack("{so so so sf sf so so sI si s{sf sf} s{so so}}",
        "k_voxel2", cli_json_real(r->k / voxel_area),
        "k_m2", cli_json_real(in_metres),
        "k_millidarcy", cli_json_real(in_metres / SVX_MILLIDARCY),
        "volume_fraction", r->volume_fraction,
        "percolating_fraction", r->percolating_fraction,
        "narrow_share", cli_json_real(r->narrow_share),
        "error_estimate", cli_json_real(r->error_estimate),
        "unknowns", (json_int_t)r->unknowns,
        "iterations", r->iterations,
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
    const svx_permeability_result in_pore = {.k = INFINITY,
                                             .narrow_share = NAN,
                                             .volume_fraction = 1,
                                             .percolating_fraction = 1,
                                             .unknowns = svx_grid_size(extras->grid),
                                             .history = &(svx_permeability_iterate){0}};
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

static void warn(cli_session *session, const json_t *results)
{
    size_t count = json_array_size(results), narrow = 0, infinite = 0;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        double share = cli_json_number(json_array_get(results, i), "narrow_share");
        narrow += share > most_narrow_share;
        most = fmax(most, share);
        infinite += cli_is_infinite(&cli_permeability_property, json_array_get(results, i));
    }
    if (infinite > 0)
        cli_say(session,
                "warning: %zu of %zu results are of cubes without solid. Their k is infinite, and "
                "is left out of its mean",
                infinite, count);
    if (narrow == 0) return;
    cli_say(
        session,
        "warning: in %zu of %zu results the flow passes through throats only one or two voxels "
        "wide, which take up to %.0f%% of the pressure drop. The grid cannot resolve those, so k "
        "may be far off; compare with --refine 2, or use a finer scan",
        narrow, count, 100 * most);
}

const cli_property cli_permeability_property = {
    .command = "permeability",
    .title = "Permeability",
    .method =
        "Stokes flow on a staggered grid, with no slip at the walls, the pressure held at 1 "
        "and 0 on two opposite faces of the box, and the other four as planes of symmetry. "
        "Velocities are for a viscosity of 1. At a scan's own resolution, the grid's error in "
        "k can be 15% or more.",
    .columns = columns,
    .scalar = "pressure",
    .vector = "velocity",
    .job = SVX_JOB_PERMEABILITY,
    .tolerance = 1e-4,
    .needs_solid = true,
    .caveat =
        "At a scan's own resolution, k can be off by 15% or more; --refine 2 shows by how much.",
    .create = create,
    .solve = solve,
    .destroy = destroy,
    .warn = warn};

void cli_permeability(cli_session *session, int argc, char **argv)
{
    cli_solve_images(
        session, &cli_permeability_property, argc, argv,
        "Solves for slow viscous flow through the chosen voxels of each image, and prints the "
        "permeability k. With --voxel and a unit, that is also in m^2 and millidarcy.\v"
        "Examples:\n"
        "  sparvox permeability rock.tif --phase 0 --voxel 5.3um --report rock.html\n"
        "  sparvox permeability rock.tif --phase 0 --axis z --refine 2\n"
        "  mpirun -n 4 sparvox permeability scans/*.tif --phase 0 --csv results.csv");
}
