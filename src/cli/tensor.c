/* sparvox tortuosity --periodic: the diffusion tensor of an image that repeats along every axis. */
#include "src/cli/tensor.h"

#include <sparvox/diffusion.h>

#include "src/cli/tables.h"

static bool options_fit(const cli_study *study)
{
    bool fit = study->input.path_count == 1 && study->axes == CLI_ALL_AXES && !study->profile &&
               study->repeats == 1;
    for (int file = 0; file < CLI_FILES; file++) fit = fit && !study->files[file];
    return fit ||
           cli_stop(study->input.session, CLI_BAD_USAGE,
                    "--periodic prints the tensor of one image; leave out any further image, "
                    "--axis, --profile, --repeat and the options that write files");
}

static svx_status solve(const cli_study *study, svx_voxels *voxels, svx_diffusion_tensor *out)
{
    const cli_input *input = &study->input;
    double began = cli_now();
    svx_grid *grid = NULL;
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_tensor *tensor = NULL;
    svx_status status = svx_grid_from_voxels(voxels, &grid);
    svx_voxels_destroy(voxels);
    if (status == SVX_OK)
        status =
            svx_diffusion_create(grid, input->selection.phases, input->diffusivity, &diffusion);
    double grid_seconds = cli_now() - began;
    if (status == SVX_OK) status = svx_diffusion_solve_tensor(diffusion, study->tolerance, &tensor);
    if (status == SVX_OK) {
        *out = *tensor;
        out->setup_seconds += grid_seconds;
    }
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    return status;
}

static json_t *vector(const double values[3])
{
    return cli_json_reals(3, values, sizeof *values);
}

static json_t *matrix(const double rows[3][3])
{
    return json_pack("[ooo]", vector(rows[0]), vector(rows[1]), vector(rows[2]));
}

static void print_json(const cli_study *study, const svx_diffusion_tensor *tensor,
                       size_t peak_bytes)
{
    const cli_input *input = &study->input;
    cli_session *session = input->session;
    // clang-format off
    cli_json_print(session, json_pack("{so so so so so sf sf sf si s{sf sf sf sf sf} sI}",
        "input", cli_json_text(input->path),
        "shape", cli_json_shape(input->shape),
        "tensor", matrix(tensor->d_eff),
        "principal_values", vector(tensor->principal_values),
        "principal_axes", matrix(tensor->principal_axes),
        "volume_fraction", tensor->volume_fraction,
        "tolerance", study->tolerance,
        "error_estimate", tensor->error_estimate,
        "iterations", tensor->iterations,
        "seconds", "start", session->start_seconds,
                   "read", input->read_seconds,
                   "setup", tensor->setup_seconds,
                   "solve", tensor->solve_seconds,
                   "total", cli_now() - session->began,
        "peak_bytes", (json_int_t)peak_bytes));
    // clang-format on
}

static void print_table(const cli_input *input, const svx_diffusion_tensor *tensor)
{
    json_t *shape = cli_json_shape(input->shape);
    printf("%s: %s voxels (z, y, x), periodic, volume fraction %#.6g\n\n%-16s%13s%13s%13s\n",
           input->path, cli_shape_text(shape).text, tensor->volume_fraction, "D_eff", "z", "y",
           "x");
    json_decref(shape);
    for (int axis = 0; axis < 3; axis++) {
        const double *row = tensor->d_eff[axis];
        printf("%-16s%13.6g%13.6g%13.6g\n", cli_axis_name(axis), row[0], row[1], row[2]);
    }
    printf("\n%-16s%13s%13s%13s\n", "principal value", "z", "y", "x");
    for (int k = 0; k < 3; k++) {
        const double *along = tensor->principal_axes[k];
        printf("%-16.6g%13.4f%13.4f%13.4f\n", tensor->principal_values[k], along[0], along[1],
               along[2]);
    }
    for (int axis = 0; axis < 3; axis++)
        if (tensor->d_eff[axis][axis] == 0)
            printf("\nNo connected path goes round %s.\n", cli_axis_name(axis));
}

void cli_diffusion_tensor(cli_study *study)
{
    cli_input *input = &study->input;
    cli_session *session = input->session;
    if (!options_fit(study)) return;
    for (int axis = 0; axis < 3; axis++) input->selection.periodic[axis] = true;
    svx_voxels *voxels = cli_input_read(input);
    svx_diffusion_tensor tensor = {0};
    if (!voxels || !cli_ok(session, solve(study, voxels, &tensor))) return;
    size_t peak_bytes = svx_context_peak_bytes(session->ctx);
    if (!cli_prints(session)) return;
    if (session->json)
        print_json(study, &tensor, peak_bytes);
    else
        print_table(input, &tensor);
}
