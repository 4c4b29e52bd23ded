/* What a model of a battery needs to know of an electrode's structure, as a property. */
#include <math.h>
#include <stdlib.h>

#include "kernels/physics/sample_kernels.h"
#include "kernels/physics/structure/structure_kernels.h"
#include "src/grid/part.h"
#include "src/physics/structure/common.h"

enum { PORE, ACTIVE, BINDER };
enum {
    ELECTRODE_TORTUOSITY,
    POROSITY,
    TRANSPORT_EFFICIENCY,
    TORTUOSITY,
    ACTIVE_FRACTION,
    ACTIVE_AREA,
    PARTICLE_RADIUS
};

/* Each voxel's wall area over its volume, and 0 for those that are not `reached`. */
static svx_status find_wall_areas(const svx_grid *grid, svx_walls walls, const uint64_t *reached,
                                  double of_binder, double *areas)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t voxels = svx_grid_owned(grid);
    double *down = SVX_NEW(&scratch, double, voxels), *up = SVX_NEW(&scratch, double, voxels);
    uint64_t *cut_off = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    svx_units units;
    SVX_TRY(svx_units_choose(grid, 1, 1, &units));
    for (size_t axis = 0; axis < 3; axis++) {
        svx_wall_weights weights = {0};
        weights.of_face[2 * axis] = down;
        weights.of_face[2 * axis + 1] = up;
        SVX_TRY(svx_walls_weigh(grid, &units, walls, grid->voxels.view.masks, &weights));
        SVX_LAUNCH(ctx, add_wall_areas, voxels, down, up, units.edge[axis], grid->phase, of_binder,
                   areas);
    }
    SVX_LAUNCH(ctx, mask_difference, svx_grid_owned_words(grid), grid->voxels.view.masks, reached,
               cut_off);
    SVX_LAUNCH(ctx, set_voxel_values, svx_grid_owned_words(grid), grid->voxels.view, cut_off, NULL,
               0, areas);
    return SVX_OK;
}

/* At low frequency every wall charges at the same rate, so the current is a source in proportion to
 * the wall area. Gives the resistance that it meets, for a conductivity of 1 in the pores. */
static svx_status find_resistance(const svx_property_solver *solver, svx_grid *grid, svx_axis axis,
                                  double tolerance, double of_binder, double *resistance)
{
    svx_context *ctx = grid->ctx;
    const svx_materials *materials = solver->physics;
    bool is_high = solver->problem.from_high_face;
    SVX_SCRATCH(scratch, ctx);
    svx_field *areas = NULL, *potential = NULL, *is_cut_off = NULL, *conductivity = NULL;
    SVX_TRY(svx_field_create(grid, "areas", SVX_F64, 0, &areas));
    SVX_TRY(svx_field_create(grid, "potential", SVX_F64, 0, &potential));
    SVX_TRY(svx_field_create(grid, "is cut off", SVX_F64, 1, &is_cut_off));
    if (grid->phases > 1) {
        SVX_TRY(svx_field_create(grid, "conductivity", SVX_F64, 1, &conductivity));
        SVX_TRY(svx_load_phases(materials->diffusivity, conductivity));
    }
    uint64_t *reached = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    svx_sums *on_backend = SVX_NEW(&scratch, svx_sums, 1), sums;
    svx_components components;
    SVX_TRY(scratch.status);
    SVX_TRY(svx_components_create(&scratch, grid, &components));
    svx_components_select(&components, 1U << (2 * axis + is_high), reached);
    SVX_LAUNCH(ctx, set_voxel_values, svx_grid_owned_words(grid), grid->voxels.view, reached, NULL,
               0, svx_field_overwrite(is_cut_off));
    SVX_TRY(find_wall_areas(grid, solver->problem.walls, reached, of_binder,
                            svx_field_overwrite(areas)));

    svx_poisson_problem problem = {.a = {conductivity, 1}, .fixed = is_cut_off};
    problem.faces[axis][is_high].fixed = true;
    svx_poisson *poisson = NULL;
    SVX_TRY(svx_poisson_create(grid, &problem, &poisson));
    svx_status status =
        svx_poisson_solve(poisson, (svx_quantity){.field = areas}, tolerance, potential, NULL);
    svx_poisson_destroy(poisson);
    SVX_TRY(status);
    SVX_LAUNCH(ctx, weigh_potential, svx_grid_owned(grid), on_backend, areas->values,
               potential->values);
    SVX_TRY(svx_sums_over_ranks(ctx, on_backend, &sums));
    *resistance = sums.of[1] / (sums.of[0] * sums.of[0]); /* times a voxel's volume */
    return SVX_OK;
}

static svx_status find_transport(svx_property_solver *solver, const svx_phase_masks *phases,
                                 svx_axis axis, double tolerance, double of_binder)
{
    const svx_grid *grid = solver->grid;
    double *values = solver->result.values, resistance = 0;
    SVX_SCRATCH(scratch, grid->ctx);
    SVX_ON_RETURN(svx_grid_release) svx_grid *conductor = NULL;
    uint64_t *masks = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    SVX_LAUNCH(grid->ctx, mask_difference, svx_grid_owned_words(grid), grid->voxels.view.masks,
               phases->of[ACTIVE], masks);
    SVX_TRY(svx_grid_part(grid, masks, grid->phases > BINDER, &conductor));
    values[ELECTRODE_TORTUOSITY] = values[TORTUOSITY] = NAN;
    if (svx_grid_size(conductor) == 0) return SVX_OK;
    SVX_TRY(svx_solve_for(solver, &svx_tortuosity_property, "d_eff", conductor, axis, tolerance,
                          &values[TRANSPORT_EFFICIENCY]));
    SVX_TRY(find_resistance(solver, conductor, axis, tolerance, of_binder, &resistance));
    double length = (double)grid->domain.shape[axis] * phases->units.edge[axis];
    values[TORTUOSITY] = values[POROSITY] / values[TRANSPORT_EFFICIENCY];
    values[ELECTRODE_TORTUOSITY] =
        3 * values[POROSITY] * svx_sample_voxels(grid) / (length * length) * resistance;
    return SVX_OK;
}

static svx_status list_phases(const svx_materials *materials, const svx_phase_masks *phases,
                              svx_axis axis, json_t *details)
{
    const svx_grid *grid = phases->grid;
    json_object_set_new(details, "phases", json_array());
    for (size_t phase = 0; phase < grid->phases; phase++) {
        json_t *list = json_object_get(details, "phases");
        json_array_append_new(list,
                              json_pack("{ss sf}", "name", materials->names[phase], "fraction",
                                        phases->voxels[phase] / svx_sample_voxels(grid)));
        SVX_TRY(
            svx_add_profile(grid, phases->of[phase], axis, json_array_get(list, phase), "profile"));
    }
    return SVX_OK;
}

static svx_status find(svx_property_solver *solver, svx_axis axis, double tolerance,
                       json_t *details)
{
    const svx_grid *grid = solver->grid;
    svx_context *ctx = grid->ctx;
    const svx_materials *materials = solver->physics;
    const double *diffusivity = materials->diffusivity;
    bool has_binder = grid->phases > BINDER;
    SVX_REQUIRE(ctx, grid->phases == BINDER || grid->phases == BINDER + 1,
                "an electrode's phases are its pores, its active material, and perhaps its binder");
    SVX_REQUIRE(ctx,
                diffusivity[PORE] == 1 && diffusivity[ACTIVE] == 1 && diffusivity[BINDER] <= 1 &&
                    materials->porosity[PORE] == 0 && materials->porosity[ACTIVE] == 0,
                "only the binder has a porosity, and a diffusivity, which is a share of the pores' "
                "and so at most 1");
    SVX_TRY(svx_check_axis(grid, grid->version, axis));
    double of_binder =
        materials->porosity[BINDER] > 0 ? materials->porosity[BINDER] : diffusivity[BINDER];

    SVX_SCRATCH(scratch, ctx);
    svx_phase_masks phases;
    double areas[SVX_MOST_MEASURED][SVX_MOST_MEASURED], *values = solver->result.values;
    SVX_TRY(svx_phase_masks_create(&scratch, grid, &phases));
    SVX_TRY(svx_find_interfaces(&phases, solver->problem.walls, areas));
    SVX_TRY(list_phases(materials, &phases, axis, details));
    svx_add_interfaces(solver, areas, details);
    double binder = has_binder ? of_binder * phases.voxels[BINDER] : 0;
    values[POROSITY] = (phases.voxels[PORE] + binder) / svx_sample_voxels(grid);
    values[ACTIVE_FRACTION] = phases.voxels[ACTIVE] / svx_sample_voxels(grid);
    values[ACTIVE_AREA] = areas[ACTIVE][PORE] + of_binder * areas[ACTIVE][BINDER];
    values[PARTICLE_RADIUS] = 3 * values[ACTIVE_FRACTION] / values[ACTIVE_AREA];
    return find_transport(solver, &phases, axis, tolerance, of_binder);
}

static svx_status solve(svx_property_solver *solver, svx_axis axis, double tolerance,
                        const svx_property_extras *extras)
{
    return svx_solve_once(solver, axis, tolerance, extras, find);
}

static const svx_column columns[] = {
    {"electrode_tortuosity", "electrode tortuosity",
     "What a blocking symmetric cell measures at low frequency; dead ends count", SVX_COLUMN_MAIN},
    {"porosity", "porosity", "The pores' share of the sample, with those within any binder",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_FRACTION},
    {"transport_efficiency", "transport efficiency",
     "D_eff / D through the electrode, the inverse of the MacMullin number",
     SVX_COLUMN_MAIN | SVX_COLUMN_UNKNOWNS},
    {"tortuosity", "tortuosity", "From face to face: the porosity over the transport efficiency",
     0},
    {"active_fraction", "active fraction", "The active material's share of the sample",
     SVX_COLUMN_NO_AXIS},
    {"active_area", "active area",
     "The area of active material that the electrolyte touches, per volume of the sample",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_PER_LENGTH},
    {"particle_radius", "particle radius",
     "Of spheres with that area and volume: 3 × active fraction / active area",
     SVX_COLUMN_NO_AXIS | SVX_COLUMN_LENGTH},
    {0}};

static const svx_table tables[] = {
    {"phases", "Phases", "Each phase's fraction, and its profile along the separator's axis",
     (const svx_column[]){{"name", .label = "phase"}, {"fraction", .label = "fraction"}, {0}}},
    SVX_INTERFACES_TABLE,
    {0}};

static const svx_figure figures[] = {
    {"phases", .x = {.label = "layer through the electrode"}, .y_label = "volume fraction",
     .curves = {{.key = "profile"}},
     .caption = "The share of each layer. Where it drifts, the two tortuosities differ."},
    {0}};

const svx_property svx_electrode_property = {
    .name = "electrode",
    .title = "Electrode",
    .summary = "The structural parameters of a battery's electrode",
    .help = "Prints what a cell model needs of an electrode's image: its porosity, transport "
            "efficiency, active area and particle radius, and the tortuosity that a blocking "
            "symmetric cell would measure. Values that are not named are inert solid.",
    .examples = "  sparvox electrode cathode.tif --pore 0 --active 85 --separator z-\n"
                "  sparvox electrode cathode.tif --pore 0 --active 85 --binder 170=0.12 \\\n"
                "      --separator z- --voxel 400nm --bpx cell.json --side positive",
    .method = "The electrode tortuosity is 3 ε (A / L) Σ a u / (Σ a)², where u solves Poisson's "
              "equation on the pores that reach the separator, is 0 there, and has each voxel's "
              "wall area a as its source. The transport efficiency is from steady diffusion "
              "between the two faces. Binder counts in the porosity and in the areas by its share "
              "of pore, which is its `porosity`, or else its D.",
    .caveat = "Unless smooth walls are asked for, the voxels' steps make the transport efficiency "
              "too low.",
    .columns = columns,
    .tolerance = 1e-6,
    .takes_materials = true,
    .methods = &(
        const svx_property_methods){svx_materials_keep, solve, .destroy = free,
                                    .memory = {85, 130, 1400, .multigrids = 1, .solves_all = true}},
    .has_one_result = true,
    .settings = SVX_TAKES_ELECTRODE,
    .tables = tables,
    .figures = figures};
