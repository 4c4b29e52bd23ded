/* The fractions, surfaces and sizes of a sample's phases, as a property. */
#include <stdlib.h>

#include "src/grid/openings.h"
#include "src/physics/structure/common.h"

/* The largest radius that has at least this share; NaN if there is none. */
static double radius_with(size_t count, const double *radii, const double *shares, double share)
{
    while (count > 0 && shares[count - 1] < share) count--;
    return count > 0 ? radii[count - 1] : NAN;
}

static svx_status find_sizes(const svx_grid *grid, const uint64_t *masks, double voxels,
                             json_t *phase, double *median)
{
    SVX_SCRATCH(scratch, grid->ctx);
    svx_openings openings;
    SVX_TRY(svx_openings_create(&scratch, grid, masks, voxels, &openings));
    size_t count = (size_t)openings.largest_radius;
    uint64_t *centres = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    uint64_t *covered = SVX_NEW_ZEROS(&scratch, uint64_t, svx_grid_owned_words(grid));
    double *shares = SVX_NEW_HOST(&scratch, double, count);
    double *radii = SVX_NEW_HOST(&scratch, double, count);
    SVX_TRY(scratch.status);
    for (int radius = openings.largest_radius; radius > 0; radius--) {
        double inside = voxels; /* every voxel is a ball of radius 1 */
        svx_progress(grid->ctx, "measuring sizes", 1 - radius / (double)count);
        if (radius > 1) {
            svx_openings_centres(&openings, radius, centres);
            SVX_TRY(svx_openings_cover(&openings, radius, centres, covered));
            SVX_TRY(svx_count_masked(grid, covered, &inside));
        }
        radii[radius - 1] = radius * openings.unit;
        shares[radius - 1] = inside / voxels;
    }
    *median = radius_with(count, radii, shares, 0.5);
    // clang-format off
    json_object_set_new(phase, "sizes", json_pack("{so so so so so so}",
        "radius", svx_json_reals(count, radii),
        "share", svx_json_reals(count, shares),
        "p10_radius", svx_json_real(radius_with(count, radii, shares, 0.9)),
        "median_radius", svx_json_real(*median),
        "p90_radius", svx_json_real(radius_with(count, radii, shares, 0.1)),
        "median_diameter", svx_json_real(2 * *median)));
    // clang-format on
    return SVX_OK;
}

enum { MEDIAN_RADIUS, VOLUME_FRACTION, SPECIFIC_SURFACE, TRIPLE_PHASE_BOUNDARY, PHASE_COUNT };

static svx_status measure_phase(const svx_property_solver *solver, const svx_phase_masks *phases,
                                size_t phase, json_t *entry, double *values)
{
    const svx_grid *grid = solver->grid;
    const svx_materials *materials = solver->physics;
    const uint64_t *masks = phases->of[phase];
    svx_wall_weights weights = {0};
    SVX_TRY(svx_walls_weigh(grid, &phases->units, solver->problem.walls, masks, &weights));
    double area = 0;
    for (int axis = 0; axis < 3; axis++) area += weights.across[axis] / phases->units.edge[axis];
    values[VOLUME_FRACTION] = phases->voxels[phase] / svx_sample_voxels(grid);
    values[SPECIFIC_SURFACE] = area / svx_sample_voxels(grid);
    json_object_set_new(entry, "name", json_string(materials->names[phase]));
    json_object_set_new(entry, "fraction", svx_json_real(values[VOLUME_FRACTION]));
    json_object_set_new(entry, "surface", svx_json_real(values[SPECIFIC_SURFACE]));
    SVX_TRY(find_sizes(grid, masks, phases->voxels[phase], entry, &values[MEDIAN_RADIUS]));
    json_object_set_new(entry, "profile", json_object());
    for (int axis = 0; axis < 3; axis++)
        SVX_TRY(svx_add_profile(grid, masks, axis, json_object_get(entry, "profile"),
                                (const char *[]){"z", "y", "x"}[axis]));
    return SVX_OK;
}

static svx_status find_junctions(const svx_phase_masks *phases, svx_walls walls, double *length)
{
    *length = NAN;
    const svx_grid *grid = phases->grid;
    if (grid->phases < 3) return SVX_OK;
    SVX_SCRATCH(scratch, grid->ctx);
    const uint32_t *around = NULL;
    svx_sums *on_backend = SVX_NEW(&scratch, svx_sums, 1), twelfths;
    SVX_TRY(svx_grid_blocks_around(&scratch, grid, 0, grid->halo.owned, &around));
    SVX_LAUNCH(grid->ctx, count_junctions, svx_grid_owned_words(grid), on_backend, around,
               grid->voxels.view.masks, phases->of[0], grid->phases, svx_grid_words(grid));
    SVX_TRY(svx_sums_over_ranks(grid->ctx, on_backend, &twelfths));
    const double *edge = phases->units.edge;
    double steps = 0;
    for (int axis = 0; axis < 3; axis++) steps += twelfths.of[axis] / 12 * edge[axis];
    /* Averaged over all directions, a line of steps is 3/2 times as long as the one it follows. */
    *length = steps * (walls == SVX_WALLS_VOXEL ? 1 : 2.0 / 3) /
              (svx_sample_voxels(grid) * edge[0] * edge[1] * edge[2]);
    return SVX_OK;
}

static svx_status find(svx_property_solver *solver, svx_axis axis, double tolerance,
                       json_t *details)
{
    (void)axis, (void)tolerance;
    SVX_SCRATCH(scratch, solver->grid->ctx);
    svx_phase_masks phases;
    SVX_TRY(svx_phase_masks_create(&scratch, solver->grid, &phases));
    double *values = solver->result.values, of_others[SVX_MAX_COLUMNS];
    json_object_set_new(details, "phases", json_array());
    for (size_t phase = 0; phase < solver->grid->phases; phase++) {
        json_t *list = json_object_get(details, "phases");
        json_array_append_new(list, json_object());
        SVX_TRY(measure_phase(solver, &phases, phase, json_array_get(list, phase),
                              phase == 0 ? values : of_others));
    }
    values[PHASE_COUNT] = (double)solver->grid->phases;
    double areas[SVX_MOST_MEASURED][SVX_MOST_MEASURED];
    SVX_TRY(svx_find_interfaces(&phases, solver->problem.walls, areas));
    svx_add_interfaces(solver, areas, details);
    return find_junctions(&phases, solver->problem.walls, &values[TRIPLE_PHASE_BOUNDARY]);
}

static svx_status solve(svx_property_solver *solver, svx_axis axis, double tolerance,
                        const svx_property_extras *extras)
{
    return svx_solve_once(solver, axis, tolerance, extras, find);
}

static const svx_column columns[] = {
    {"median_radius", "median radius",
     "Half of the first phase lies in balls of this radius or more; a diameter is twice that",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_LENGTH},
    {"volume_fraction", "volume fraction", "The first phase's share of the sample",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_FRACTION},
    {"specific_surface", "specific surface",
     "The area of the first phase's walls per volume of the sample",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_PER_LENGTH},
    {"triple_phase_boundary", "triple-phase boundary",
     "The length of the lines where three phases meet, per volume of the sample",
     SVX_COLUMN_NO_AXIS | SVX_COLUMN_PER_AREA},
    {"phase_count", "phases", "How many were measured", SVX_COLUMN_COUNT},
    {0}};

static const svx_table tables[] = {
    {"phases", "Phases", "Each phase's fraction, surface, sizes and profile along each axis",
     (const svx_column[]){{"name", .label = "phase"},
                          {"fraction", .label = "fraction"},
                          {"surface", "surface", .traits = SVX_COLUMN_PER_LENGTH},
                          {"sizes.p10_radius", "10% radius", .traits = SVX_COLUMN_LENGTH},
                          {"sizes.median_radius", "median radius", .traits = SVX_COLUMN_LENGTH},
                          {"sizes.p90_radius", "90% radius", .traits = SVX_COLUMN_LENGTH},
                          {0}}},
    SVX_INTERFACES_TABLE,
    {0}};

#define PROFILE(axis)                                                                              \
    {                                                                                              \
        "phases", .x = {.label = "layer along " axis}, .y_label = "volume fraction",               \
                  .curves = {{.key = "profile." axis}},                                            \
                  .caption = "The share of each layer across " axis "."                            \
    }

static const svx_figure figures[] = {
    {"phases", .x = {"sizes.radius", "radius", .traits = SVX_COLUMN_LENGTH},
     .y_label = "share of the phase", .curves = {{.key = "sizes.share"}},
     .caption = "The share of each phase that lies in balls of this radius or more."},
    PROFILE("z"),
    PROFILE("y"),
    PROFILE("x"),
    {0}};

const svx_property svx_measure_property = {
    .name = "measure",
    .title = "Structure",
    .summary = "Fractions, surfaces and sizes of an image's phases",
    .help =
        "Measures each value of a labelled image, or each chosen phase, in ascending order: its "
        "fraction, surface, sizes and profiles, and the area that it shares with each other. "
        "It solves nothing. Sizes are radii; a diameter is twice as large.",
    .examples = "  sparvox measure rock.tif --phase 0 --voxel 5.3um --json\n"
                "  sparvox measure cathode.tif --name 0=pore --name 85=NMC --report cathode.html\n"
                "  sparvox measure scans/*.tif --phase 0 --csv sizes.csv",
    .method =
        "Sizes are by local thickness: a voxel has the radius of the largest ball that covers "
        "it and stays within its phase, in whole multiples of a voxel's shortest edge. The "
        "box's faces are no walls. Percentiles are by volume. Surfaces and lines are the "
        "smooth ones that the voxels stand for, unless voxel walls are asked for.",
    .caveat = "Sizes are radii, and a diameter is twice as large. The first three numbers are of "
              "the first phase.",
    .columns = columns,
    .tolerance = 1e-6,
    .methods =
        &(const svx_property_methods){svx_materials_keep, solve, .destroy = free,
                                      .memory = {2, 2, 4200, .solves_all = true, .contact = 17}},
    .has_one_result = true,
    .settings = SVX_TAKES_LABELS,
    .tables = tables,
    .figures = figures};
