/* Mercury intrusion, or drainage, as a property. */
#include <stdlib.h>

#include <sparvox/job.h>

#include "kernels/physics/structure/structure_kernels.h"
#include "src/grid/openings.h"
#include "src/grid/part.h"
#include "src/physics/structure/common.h"

enum { RADIUS, PRESSURE, SATURATION, KR_INVADING, KR_WETTING, RESISTIVITY_INDEX, CURVES };
/* The result's first three columns are those curves at the breakthrough. */
enum { FINAL_SATURATION = SATURATION + 1, VOLUME_FRACTION, BREAKTHROUGH_VOXELS };

static const svx_column curve_columns[CURVES + 1] = {
    {"radius", "radius", .traits = SVX_COLUMN_LENGTH},
    {"pressure", .label = "pressure, Pa"},
    {"saturation", .label = "saturation"},
    {"kr_invading", .label = "k_r invading"},
    {"kr_wetting", .label = "k_r wetting"},
    {"resistivity_index", .label = "resistivity index"}};

typedef struct intrusion {
    svx_property_solver *solver;
    const svx_grid *grid;
    svx_axis axis;
    double tolerance;
    svx_openings openings;
    uint64_t *invaded;
    double k, d_eff;        /* of all the pores */
    double *curves[CURVES]; /* in host memory, by radius */
    int breakthrough;       /* the largest radius that reaches the opposite face; 0 if none does */
} intrusion;

/* `d_eff` may be NULL. */
static svx_status solve_fluid(const intrusion *in, const uint64_t *masks, double *k, double *d_eff)
{
    SVX_ON_RETURN(svx_grid_release) svx_grid *fluid = NULL;
    SVX_TRY(svx_grid_part(in->grid, masks, false, &fluid));
    *k = 0;
    if (d_eff) *d_eff = 0;
    if (svx_grid_size(fluid) == 0) return SVX_OK;
    SVX_TRY(svx_solve_for(in->solver, &svx_permeability_property, "k_voxel2", fluid, in->axis,
                          in->tolerance, k));
    if (!d_eff) return SVX_OK;
    return svx_solve_for(in->solver, &svx_tortuosity_property, "d_eff", fluid, in->axis,
                         in->tolerance, d_eff);
}

/* Each fluid by itself may look like a plug or have narrow throats where the pores do not, so only
 * the warnings of the whole are kept. */
static svx_status solve_fluids(const intrusion *in, size_t point)
{
    const svx_grid *grid = in->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    uint64_t *wetting = SVX_NEW(&scratch, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(scratch.status);
    SVX_LAUNCH(grid->ctx, mask_difference, svx_grid_owned_words(grid), grid->voxels.view.masks,
               in->invaded, wetting);
    svx_warnings of_whole = in->solver->result.warnings;
    double k_invading = 0, k_wetting = in->k, d_eff = in->d_eff;
    if (in->curves[SATURATION][point] > 0) {
        SVX_TRY(solve_fluid(in, in->invaded, &k_invading, NULL));
        SVX_TRY(solve_fluid(in, wetting, &k_wetting, &d_eff));
    }
    in->solver->result.warnings = of_whole;
    in->curves[KR_INVADING][point] = k_invading / in->k;
    in->curves[KR_WETTING][point] = k_wetting / in->k;
    in->curves[RESISTIVITY_INDEX][point] = in->d_eff / d_eff;
    return SVX_OK;
}

static svx_status invade(intrusion *in, int radius)
{
    const svx_grid *grid = in->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    uint64_t *centres = SVX_NEW_ZEROS(&scratch, uint64_t, svx_grid_words(grid));
    SVX_TRY(scratch.status);
    svx_openings_centres(&in->openings, radius, centres);
    SVX_TRY(svx_exchange_fill(&grid->halo, SVX_BLOCK_WORDS * sizeof *centres, centres));
    svx_components components;
    SVX_TRY(svx_components_among(&scratch, grid, centres, &components));
    double count = 0;
    if (in->breakthrough == 0) {
        svx_components_select(&components, 3U << 2 * in->axis, centres);
        SVX_TRY(svx_count_masked(grid, centres, &count));
        if (count > 0) in->breakthrough = radius;
    }
    unsigned face = 2 * in->axis + in->solver->problem.from_high_face;
    svx_components_select(&components, 1U << face, centres);
    SVX_TRY(svx_openings_cover(&in->openings, radius, centres, in->invaded));
    SVX_TRY(svx_count_masked(grid, in->invaded, &count));
    in->curves[SATURATION][radius - 1] = count / (double)svx_grid_size(grid);
    return SVX_OK;
}

static svx_status trace_curves(svx_arena *arena, intrusion *in)
{
    const svx_grid *grid = in->grid;
    const svx_property_problem *p = &in->solver->problem;
    SVX_TRY(svx_openings_create(arena, grid, grid->voxels.view.masks, (double)svx_grid_size(grid),
                                &in->openings));
    int largest = in->openings.largest_radius;
    for (int k = 0; k < CURVES; k++) in->curves[k] = SVX_NEW_HOST(arena, double, (size_t)largest);
    in->invaded = SVX_NEW_ZEROS(arena, uint64_t, svx_grid_owned_words(grid));
    SVX_TRY(arena->status);
    if (p->solves_fluids && largest > 0) {
        const svx_job job = {SVX_JOB_PERMEABILITY, .axes = 1U << in->axis};
        SVX_TRY(svx_job_check(&job, grid));
        SVX_TRY(solve_fluid(in, grid->voxels.view.masks, &in->k, &in->d_eff));
    }
    double force = 2 * p->tension * fabs(cos(p->angle * M_PI / 180));
    const double *saturation = in->curves[SATURATION];
    for (int radius = largest; radius > 0; radius--) {
        size_t point = (size_t)radius - 1;
        svx_progress(grid->ctx, "intruding", 1 - radius / (double)largest);
        in->curves[RADIUS][point] = radius * in->openings.unit;
        in->curves[PRESSURE][point] =
            p->in_metres && p->tension > 0 ? force / in->curves[RADIUS][point] : NAN;
        SVX_TRY(invade(in, radius));
        bool is_as_before = radius < largest && saturation[point] == saturation[point + 1];
        for (int k = KR_INVADING; k < CURVES && is_as_before; k++)
            in->curves[k][point] = in->curves[k][point + 1];
        if (p->solves_fluids && !is_as_before) SVX_TRY(solve_fluids(in, point));
    }
    return SVX_OK;
}

static svx_status find(svx_property_solver *solver, svx_axis axis, double tolerance,
                       json_t *details)
{
    const svx_grid *grid = solver->grid;
    const svx_property_problem *p = &solver->problem;
    SVX_REQUIRE(grid->ctx, p->tension >= 0 && p->angle >= 0 && p->angle <= 180,
                "the tension may not be negative, and the angle runs from 0 to 180 degrees");
    SVX_REQUIRE(grid->ctx, p->is_subvolume || (double)svx_grid_size(grid) < svx_box_voxels(grid),
                "the sample has no solid, so nothing holds the invading fluid back");
    SVX_SCRATCH(scratch, grid->ctx);
    intrusion in = {solver, grid, axis, .tolerance = tolerance};
    SVX_TRY(trace_curves(&scratch, &in));

    size_t count = (size_t)in.openings.largest_radius;
    while (count > 0 && in.curves[SATURATION][count - 1] == 0) count--;
    json_t *curve = json_object();
    for (int k = 0; k < (p->solves_fluids ? CURVES : KR_INVADING); k++)
        if (k != PRESSURE || (p->in_metres && p->tension > 0))
            json_object_set_new(curve, curve_columns[k].key, svx_json_reals(count, in.curves[k]));
    json_object_set_new(details, "curve", curve);

    double *values = solver->result.values;
    bool is_all_pore = svx_grid_size(grid) > 0 && in.openings.largest_radius == 0;
    for (int k = RADIUS; k <= SATURATION; k++)
        values[k] = in.breakthrough > 0 ? in.curves[k][in.breakthrough - 1] : NAN;
    values[FINAL_SATURATION] = count > 0 ? in.curves[SATURATION][0] : is_all_pore ? 1.0 : 0.0;
    values[VOLUME_FRACTION] = (double)svx_grid_size(grid) / svx_sample_voxels(grid);
    values[BREAKTHROUGH_VOXELS] = is_all_pore ? INFINITY : (double)in.breakthrough;
    return SVX_OK;
}

static svx_status solve(svx_property_solver *solver, svx_axis axis, double tolerance,
                        const svx_property_extras *extras)
{
    return svx_solve_once(solver, axis, tolerance, extras, find);
}

static const svx_column columns[] = {
    {"breakthrough_radius", "breakthrough radius",
     "Of the largest ball whose centre can pass from the face to the opposite one",
     SVX_COLUMN_MAIN | SVX_COLUMN_LENGTH},
    {"breakthrough_pressure", "breakthrough pressure, Pa",
     "2 × tension × |cos(angle)| / that radius, if `voxel` gives a unit", 0},
    {"breakthrough_saturation", "breakthrough saturation",
     "The share of the pores that is invaded by then", SVX_COLUMN_MAIN},
    {"final_saturation", "final saturation", "The share of the pores that is joined to the face",
     0},
    {"volume_fraction", "volume fraction", "The share of the sample that is pore",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_FRACTION},
    {"breakthrough_voxels", "breakthrough, in voxels",
     "The breakthrough radius over a voxel's shortest edge; 0 if no path joins the faces",
     SVX_COLUMN_COUNT | SVX_COLUMN_UNKNOWNS},
    {0}};

static const svx_table tables[] = {{"curve", "Intrusion curve",
                                    "For each radius, the invading fluid's share of the pores",
                                    curve_columns},
                                   {0}};

#define OF_SATURATION .x = {"curve.saturation", .label = "saturation of the invading fluid"}

static const svx_figure figures[] = {
    {.x = {"curve.radius", "radius", .traits = SVX_COLUMN_LENGTH},
     .y_label = "saturation of the invading fluid",
     .curves = {{.key = "curve.saturation"}},
     .caption = "The share of the pores that balls of this radius or more reach from the face."},
    {OF_SATURATION, .y_label = "capillary pressure, Pa", .curves = {{.key = "curve.pressure"}},
     .is_logarithmic = true, .caption = "The pressure at which each radius is entered."},
    {OF_SATURATION, .y_label = "relative permeability",
     .curves = {{"curve.kr_invading", .label = "invading"},
                {"curve.kr_wetting", .label = "wetting"}},
     .caption = "The permeability of each fluid's voxels, over that of all the pores."},
    {OF_SATURATION, .y_label = "resistivity index", .curves = {{.key = "curve.resistivity_index"}},
     .is_logarithmic = true,
     .caption = "The resistance of the wetting fluid, over that of the full pores. It is infinite "
                "once that fluid no longer joins the faces."},
    {0}};

const svx_property svx_intrude_property = {
    .name = "intrude",
    .title = "Intrusion",
    .summary = "Mercury intrusion, or drainage, from one face of an image",
    .help = "Pushes a fluid that does not wet the walls into the chosen voxels from one face, and "
            "prints its saturation at each radius, and the radius at which it breaks through. With "
            "`voxel` and a unit, it also prints the pressures.",
    .examples = "  sparvox intrude rock.tif --phase 0 --face z- --voxel 5.3um --report rock.html\n"
                "  sparvox intrude rock.tif --phase 0 --face z- --tension 0.072 --angle 0 --solve",
    .method = "The invading fluid fills every ball that fits in the pores, and whose centre is "
              "joined to the face by other such centres. Radii are whole multiples of a voxel's "
              "shortest edge, and a diameter is twice a radius. The pressure is that of Young and "
              "Laplace. Each fluid's flow is solved with the other as a solid. This quasi-static "
              "picture has no trapping, wetting films, viscous forces or hysteresis, and the angle "
              "only scales the pressure.",
    .caveat = "This quasi-static picture has no trapping, wetting films or viscous forces.",
    .columns = columns,
    .tolerance = 1e-4,
    .methods = &(const svx_property_methods){svx_materials_keep, solve, .destroy = free,
                                             .memory = {2, 2, 4200, .solves_all = true}},
    .has_one_result = true,
    .settings = SVX_TAKES_FLUIDS,
    .tables = tables,
    .figures = figures};
