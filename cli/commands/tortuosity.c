/* sparvox tortuosity: effective diffusivity and tortuosity along the axes of images. */
#include <sparvox/diffusion.h>

#include "cli/commands/tensor.h"
#include "cli/json.h"
#include "cli/warnings.h"

static const cli_column columns[] = {
    {"tortuosity", "tortuosity", "By the total porosity: porosity × D / D_eff", CLI_CHIEF},
    {"percolating_tortuosity", "percolating tortuosity",
     "The same, by the porosity that joins both faces", 0},
    {"d_eff", "D_eff", "Flux × length / the sample's cross-section, in the unit of D", CLI_CHIEF},
    {"formation_factor", "formation factor", "D / D_eff, also called the MacMullin number", 0},
    {"bruggeman_exponent", "Bruggeman exponent", "The power of the porosity that gives D_eff / D",
     0},
    {"effective_fraction", "effective fraction",
     "The porosity behind the tortuosity and the exponent: each phase counts by its share of pore",
     CLI_CHIEF | CLI_NO_AXIS | CLI_WEIGHED | CLI_AFTER_KEY},
    {"effective_percolating_fraction", "effective, percolating",
     "The part of that which joins both faces", CLI_WEIGHED | CLI_AFTER_KEY},
    {"volume_fraction", "volume fraction", "The share of the sample that conducts",
     CLI_CHIEF | CLI_NO_AXIS},
    {"percolating_fraction", "percolating fraction", "The share in clusters that join both faces",
     0},
    {"specific_surface", "specific surface", "The area of the walls per volume of the sample",
     CLI_PER_LENGTH | CLI_NO_AXIS},
    {"error_estimate", "error estimate", "Of D_eff, relative; it leaves out the scan's resolution",
     CLI_ROUGH},
    {"unknowns", "unknowns", "Voxels in clusters that join both faces", CLI_COUNT},
    {"iterations", "iterations", "Of conjugate gradients with a multigrid", CLI_COUNT},
    {0}};

static void describe(const svx_diffusion_result *r, json_t *result)
{
    // clang-format off
    json_object_update_new(result, json_pack("{so so so so so sf sf sf sf sf so sI si so s{sf sf}}",
        "tortuosity", cli_json_real(r->tortuosity),
        "percolating_tortuosity", cli_json_real(r->percolating_tortuosity),
        "d_eff", cli_json_real(r->d_eff),
        "formation_factor", cli_json_real(r->formation_factor),
        "bruggeman_exponent", cli_json_real(r->bruggeman_exponent),
        "effective_fraction", r->effective_fraction,
        "effective_percolating_fraction", r->effective_percolating_fraction,
        "volume_fraction", r->volume_fraction,
        "percolating_fraction", r->percolating_fraction,
        "specific_surface", r->specific_surface,
        "error_estimate", cli_json_real(r->error_estimate),
        "unknowns", (json_int_t)r->unknowns,
        "iterations", r->iterations,
        "warnings", cli_warnings_of(&r->warnings),
        "seconds", "setup", r->setup_seconds, "solve", r->solve_seconds));
    if (r->history)
        json_object_set_new(result, "history", json_pack("{so so}",
            "d_eff", CLI_MEMBERS(r->history, (size_t)r->iterations, d_eff),
            "error_estimate", CLI_MEMBERS(r->history, (size_t)r->iterations, error_estimate)));
    // clang-format on
    if (r->profile)
        json_object_set_new(result, "profile",
                            cli_json_profile(r->layers, r->profile, "concentration"));
}

static svx_status create(const svx_grid *grid, const cli_study *study, void **solver)
{
    const cli_input *input = &study->input;
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_problem problem = {input->selection.phases, input->diffusivity,
                                           input->porosity, input->walls};
    svx_status status = svx_diffusion_create_for(grid, &problem, &diffusion);
    *solver = diffusion;
    return status;
}

static svx_status solve(void *solver, svx_axis axis, double tolerance, const cli_extras *extras,
                        json_t *result)
{
    svx_field *const *flux = extras->vector;
    const svx_diffusion_extras wanted = {
        extras->profile, extras->scalar, {flux[SVX_Z], flux[SVX_Y], flux[SVX_X]}};
    const svx_diffusion_result *found = NULL;
    svx_status status = svx_diffusion_solve(solver, axis, tolerance, &wanted, &found);
    if (status == SVX_OK) describe(found, result);
    return status;
}

static svx_status assemble(const void *solver, svx_axis axis, svx_matrix **a, double **b)
{
    return svx_diffusion_assemble(solver, axis, a, b);
}

static void destroy(void *solver)
{
    svx_diffusion_destroy(solver);
}

static const cli_property periodic = {.command = "tortuosity",
                                      .columns = cli_tensor_columns,
                                      .job = SVX_JOB_TENSOR,
                                      .create = create,
                                      .solve = cli_tensor_solve,
                                      .destroy = destroy};

const cli_property cli_tortuosity_property = {
    .command = "tortuosity",
    .title = "Tortuosity",
    .method =
        "Steady diffusion by seven-point finite volumes, with the concentration held at 1 and "
        "0 on two opposite faces of the box and the other four closed. D is the largest "
        "diffusivity. The porosity is the effective fraction where one is shown, and otherwise the "
        "volume fraction. A phase's share of pore is its --porosity, or else its share of D.",
    .columns = columns,
    .scalar = "concentration",
    .vector = "flux",
    .job = SVX_JOB_DIFFUSION,
    .tolerance = 1e-6,
    .takes_diffusivity = true,
    .create = create,
    .solve = solve,
    .assemble = assemble,
    .destroy = destroy,
    .periodic = &periodic};

void cli_tortuosity(cli_session *session, int argc, char **argv)
{
    cli_solve_images(
        session, &cli_tortuosity_property, argc, argv,
        "Solves for steady diffusion through the chosen voxels of each image, and prints the "
        "tortuosity factor, the effective diffusivity D_eff and the numbers that follow from it.\v"
        "Examples:\n"
        "  sparvox tortuosity rock.tif --phase 0 --report rock.html --output rock.hdf\n"
        "  sparvox tortuosity scan.tif --phase 0..95 --crop 0:200,:,: --axis z\n"
        "  sparvox tortuosity cathode.tif --phase 0 --phase 85=0.12 --porosity 85=0.5\n"
        "  sparvox tortuosity plug.tif --phase 0 --cylinder z,190 --json\n"
        "  mpirun -n 4 sparvox tortuosity scans/*.tif --phase 0 --csv results.csv");
}
