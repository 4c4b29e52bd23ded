/* Tortuosity, and the diffusion tensor of a periodic box, as properties. */
#include <string.h>

#include <sparvox/diffusion.h>

#include "mpi/collective.h"
#include "src/grid/grid.h"
#include "src/physics/property.h"

static svx_status create(svx_property_solver *solver)
{
    const svx_property_problem *p = &solver->problem;
    const svx_diffusion_problem problem = {p->phases, p->diffusivity, p->porosity, p->walls};
    svx_diffusion *diffusion = NULL;
    SVX_TRY(svx_diffusion_create_for(solver->grid, &problem, &diffusion));
    solver->physics = diffusion;
    return SVX_OK;
}

static svx_status assemble(const void *physics, svx_axis axis, svx_matrix **a, double **b)
{
    return svx_diffusion_assemble(physics, axis, a, b);
}

static void destroy(void *physics)
{
    svx_diffusion_destroy(physics);
}

static const svx_column tensor_columns[] = {
    {"d_eff_z", "D_eff z", "The tensor's entry in this row and the column z", SVX_COLUMN_MAIN},
    {"d_eff_y", "D_eff y", "The same in the column y", SVX_COLUMN_MAIN},
    {"d_eff_x", "D_eff x", "The same in the column x", SVX_COLUMN_MAIN},
    {"effective_fraction", "effective fraction",
     "The porosity: each phase counts by its share of pore",
     SVX_COLUMN_MAIN | SVX_COLUMN_POROUS | SVX_COLUMN_APPENDED},
    {"volume_fraction", "volume fraction", "The share of the box that conducts",
     SVX_COLUMN_MAIN | SVX_COLUMN_FRACTION},
    {"error_estimate", "error estimate", "Of each entry, relative to the diagonal",
     SVX_COLUMN_ROUGH},
    {"iterations", "iterations", "Of the three solves together", SVX_COLUMN_COUNT},
    SVX_RESOLUTION_COLUMN("the diagonal"),
    SVX_SMOOTH_COLUMN("d_eff_z", "D_eff z", "With smooth walls", SVX_COLUMN_MAIN),
    SVX_SMOOTH_COLUMN("d_eff_y", "D_eff y", "With smooth walls", SVX_COLUMN_MAIN),
    SVX_SMOOTH_COLUMN("d_eff_x", "D_eff x", "With smooth walls", SVX_COLUMN_MAIN),
    SVX_SMOOTH_COLUMN("error_estimate", "error estimate", "Of the second solve", SVX_COLUMN_ROUGH),
    SVX_SMOOTH_COLUMN("iterations", "iterations", "Of the second solve", SVX_COLUMN_COUNT),
    {0}};

static svx_property_result describe_row(const svx_diffusion_tensor *t, svx_axis axis, bool is_new)
{
    const double *row = t->d_eff[axis];
    svx_property_result result = {{row[SVX_Z], row[SVX_Y], row[SVX_X], t->effective_fraction,
                                   t->volume_fraction, t->error_estimate, t->iterations},
                                  t->warnings,
                                  .setup_seconds = is_new ? t->setup_seconds : 0,
                                  .solve_seconds = is_new ? t->solve_seconds : 0};
    memcpy(result.principal_values, t->principal_values, sizeof t->principal_values);
    memcpy(result.principal_axes, t->principal_axes, sizeof t->principal_axes);
    return result;
}

static svx_status solve_row(svx_property_solver *solver, svx_axis axis, double tolerance,
                            const svx_property_extras *extras)
{
    svx_context *ctx = solver->grid->ctx;
    svx_field *const *vector = extras->vector;
    bool has_extras = extras->profile || extras->scalar || vector[0] || vector[1] || vector[2];
    SVX_TRY(svx_agree(
        ctx, (unsigned)axis <= SVX_X && !has_extras
                 ? SVX_OK
                 : svx_fail(ctx, SVX_ERR_ARGUMENT,
                            "a tensor has the rows z, y and x, and no fields or profile")));
    const svx_diffusion_tensor *t = solver->solution;
    bool is_new = !t || tolerance != solver->tolerance;
    solver->solution = NULL;
    if (is_new) SVX_TRY(svx_diffusion_solve_tensor(solver->physics, tolerance, &t));
    solver->solution = t;
    solver->tolerance = tolerance;
    solver->result = describe_row(t, axis, is_new);
    const svx_property_result smooth = describe_row(t->smooth ? t->smooth : t, axis, is_new);
    svx_property_set_smooth(solver, t->smooth ? &smooth : NULL, t->resolution_error);
    return SVX_OK;
}

static const svx_property tensor = {
    .name = "tortuosity",
    .title = "Diffusion tensor",
    .summary = "The 3 x 3 effective diffusivity of an image that repeats along every axis",
    .columns = tensor_columns,
    .tolerance = 1e-6,
    .takes_materials = true,
    .is_tensor = true,
    .methods = &(const svx_property_methods){
        create, solve_row, .destroy = destroy,
        .memory = {117, 119, 700, .multigrids = 1, .solves_all = true, .smooth = 9, .rough = 90}}};

static const svx_column columns[] = {
    {"tortuosity", "tortuosity", "By the total porosity: porosity × D / D_eff", SVX_COLUMN_MAIN},
    {"percolating_tortuosity", "percolating tortuosity",
     "The same, by the porosity that joins both faces", 0},
    {"d_eff", "D_eff", "Flux × length / the sample's cross-section, in the unit of D",
     SVX_COLUMN_MAIN},
    {"formation_factor", "formation factor", "D / D_eff, also called the MacMullin number", 0},
    {"bruggeman_exponent", "Bruggeman exponent", "The power of the porosity that gives D_eff / D",
     0},
    {"effective_fraction", "effective fraction",
     "The porosity behind the tortuosity and the exponent: each phase counts by its share of pore",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_POROUS | SVX_COLUMN_APPENDED},
    {"effective_percolating_fraction", "effective, percolating",
     "The part of that which joins both faces", SVX_COLUMN_POROUS | SVX_COLUMN_APPENDED},
    {"volume_fraction", "volume fraction", "The share of the sample that conducts",
     SVX_COLUMN_MAIN | SVX_COLUMN_NO_AXIS | SVX_COLUMN_FRACTION},
    {"percolating_fraction", "percolating fraction", "The share in clusters that join both faces",
     0},
    {"specific_surface", "specific surface", "The area of the walls per volume of the sample",
     SVX_COLUMN_PER_LENGTH | SVX_COLUMN_NO_AXIS},
    {"error_estimate", "error estimate", "Of D_eff, relative; it leaves out the scan's resolution",
     SVX_COLUMN_ROUGH},
    {"unknowns", "unknowns", "Voxels in clusters that join both faces",
     SVX_COLUMN_COUNT | SVX_COLUMN_UNKNOWNS},
    {"iterations", "iterations", "Of conjugate gradients with a multigrid", SVX_COLUMN_COUNT},
    SVX_RESOLUTION_COLUMN("D_eff"),
    SVX_SMOOTH_COLUMN("tortuosity", "tortuosity",
                      "With the smooth walls that the voxels are a scan of", SVX_COLUMN_MAIN),
    SVX_SMOOTH_COLUMN("percolating_tortuosity", "percolating tort.", "Likewise", 0),
    SVX_SMOOTH_COLUMN("d_eff", "D_eff", "Likewise", 0),
    SVX_SMOOTH_COLUMN("formation_factor", "formation factor", "Likewise", 0),
    SVX_SMOOTH_COLUMN("bruggeman_exponent", "Bruggeman exponent", "Likewise", 0),
    SVX_SMOOTH_COLUMN("error_estimate", "error estimate", "Of the second solve", SVX_COLUMN_ROUGH),
    SVX_SMOOTH_COLUMN("iterations", "iterations", "Of the second solve", SVX_COLUMN_COUNT),
    {0}};

static svx_property_result describe(const svx_diffusion_result *r)
{
    return (svx_property_result){{r->tortuosity, r->percolating_tortuosity, r->d_eff,
                                  r->formation_factor, r->bruggeman_exponent, r->effective_fraction,
                                  r->effective_percolating_fraction, r->volume_fraction,
                                  r->percolating_fraction, r->specific_surface, r->error_estimate,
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
    svx_field *const *flux = extras->vector;
    const svx_diffusion_extras wanted = {
        extras->profile, extras->scalar, {flux[SVX_Z], flux[SVX_Y], flux[SVX_X]}};
    const svx_diffusion_result *r = NULL;
    SVX_TRY(svx_diffusion_solve(solver->physics, axis, tolerance, &wanted, &r));
    solver->result = describe(r);
    const svx_property_result smooth = describe(r->smooth ? r->smooth : r);
    svx_property_set_smooth(solver, r->smooth ? &smooth : NULL, r->resolution_error);
    SVX_TRY(svx_property_reserve_history(solver, r->iterations));
    for (int i = 0; i < r->iterations; i++)
        solver->history[i] = (svx_iterate){r->history[i].d_eff, r->history[i].error_estimate};
    return SVX_OK;
}

const svx_property svx_tortuosity_property = {
    .name = "tortuosity",
    .title = "Tortuosity",
    .summary = "Effective diffusivity and tortuosity of an image",
    .help =
        "Solves for steady diffusion through the chosen voxels of each image, and prints the "
        "tortuosity factor, the effective diffusivity D_eff and the numbers that follow from it.",
    .examples = "  sparvox tortuosity rock.tif --phase 0 --report rock.html --output rock.hdf\n"
                "  sparvox tortuosity scan.tif --phase 0..95 --crop 0:200,:,: --axis z\n"
                "  sparvox tortuosity cathode.tif --phase 0 --phase 85=0.12 --porosity 85=0.5\n"
                "  sparvox tortuosity plug.tif --phase 0 --cylinder z,190 --json\n"
                "  mpirun -n 4 sparvox tortuosity scans/*.tif --phase 0 --csv results.csv",
    .method =
        "Steady diffusion by seven-point finite volumes, with the concentration held at 1 and "
        "0 on two opposite faces of the box and the other four closed. D is the largest "
        "diffusivity. The porosity is the effective fraction where one is shown, and otherwise the "
        "volume fraction. A phase's share of pore is its `porosity`, or else its share of D.",
    .columns = columns,
    .history_column = 2,
    .scalar = "concentration",
    .vector = "flux",
    .tolerance = 1e-6,
    .takes_materials = true,
    .has_matrix = true,
    .periodic = &tensor,
    .methods =
        &(const svx_property_methods){create, solve, assemble, destroy,
                                      .memory = {36.5, 54, 700, .vector = 43, .multigrids = 1,
                                                 .smooth = 9, .precise = 9, .rough = 85}}};
