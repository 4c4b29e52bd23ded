#include "cli/files/sample_files.h"

#include <math.h>
#include <string.h>

#include <sparvox/matrix_market.h>

#include "cli/files/bpx.h"
#include "cli/files/destinations.h"
#include "cli/report/report.h"
#include "cli/report/tables.h"

static bool draws_fields(const cli_sample_files *files)
{
    return cli_is_per_sample(files->study, CLI_REPORT) && files->study->property->scalar;
}

static bool writes(const cli_sample_files *files, const char *field)
{
    const char *only = files->study->only_field;
    return field && cli_is_per_sample(files->study, CLI_OUTPUT) &&
           (!only || strcmp(only, field) == 0);
}

/* Fields for --output are kept until all axes are solved, and those for the report for one axis. */
void cli_sample_files_add_memory(const cli_sample_files *files, svx_job *job)
{
    const svx_property *property = files->study->property;
    bool writes_vector = writes(files, property->vector), reports = draws_fields(files);
    size_t written = (size_t)writes(files, property->scalar) + 3 * (size_t)writes_vector;
    size_t fields = written * (size_t)__builtin_popcount(job->axes) + (reports ? 4 - written : 0);
    job->field_bytes = (fields > 0 ? fields : files->study->profile) * sizeof(float);
    job->finds_flux = (writes_vector || reports);
    job->assembles = cli_is_per_sample(files->study, CLI_MATRIX);
}

svx_status cli_sample_files_draw(cli_sample_files *files, const svx_image *image,
                                 const svx_selection *selection)
{
    char path[PATH_MAX];
    if (cli_sample_file(files->study, CLI_PREVIEW, files->sample, path))
        CLI_TRY(svx_image_write_preview(image, selection, path));
    return cli_is_per_sample(files->study, CLI_REPORT)
               ? cli_draw_image(&files->pictures, image, selection)
               : SVX_OK;
}

svx_status cli_sample_files_export(const cli_sample_files *files, const svx_property_solver *solver,
                                   int axis)
{
    const cli_study *study = files->study;
    char a_path[PATH_MAX], b_path[PATH_MAX];
    if (!cli_system_file(study, files->sample, axis, false, a_path)) return SVX_OK;
    cli_system_file(study, files->sample, axis, true, b_path);
    svx_context *ctx = study->input.session->ctx;
    svx_matrix *a = NULL;
    double *b = NULL;
    CLI_TRY(svx_property_assemble(solver, (svx_axis)axis, &a, &b));
    svx_status status = svx_matrix_write(a, a_path);
    if (status == SVX_OK) status = svx_vector_write(ctx, b_path, svx_matrix_rows(a).count, b);
    svx_free(ctx, b);
    svx_matrix_destroy(a);
    return status;
}

/* Makes one field or three, if the report or the output needs them. */
static svx_status add_fields(cli_sample_files *files, svx_grid *grid, const char *name, int axis,
                             int count, svx_field **fields)
{
    if (!name || (!writes(files, name) && !draws_fields(files))) return SVX_OK;
    for (int part = 0; part < count; part++) {
        char unique[SVX_MAX_NAME + 1];
        snprintf(unique, sizeof unique, "%s %d %d", name, axis, part);
        CLI_TRY(svx_field_create(grid, unique, SVX_F32, NAN, &fields[part]));
    }
    if (!writes(files, name)) return SVX_OK;
    bool is_only_axis = files->study->axes == 1U << axis;
    snprintf(files->names[files->count], sizeof *files->names, "%s%s%s", name,
             is_only_axis ? "" : "_along_", is_only_axis ? "" : cli_axis_name(axis));
    svx_output_array *array = &files->arrays[files->count];
    array->name = files->names[files->count++];
    for (int part = 0; part < count; part++) array->fields[part] = fields[part];
    return SVX_OK;
}

svx_status cli_sample_files_make_fields(cli_sample_files *files, svx_grid *grid, int axis,
                                        svx_property_extras *extras)
{
    const cli_study *study = files->study;
    extras->profile =
        study->profile || cli_is_per_sample(files->study, CLI_PROFILE_CSV) || draws_fields(files);
    CLI_TRY(add_fields(files, grid, study->property->scalar, axis, 1, &extras->scalar));
    return add_fields(files, grid, study->property->vector, axis, 3, extras->vector);
}

svx_status cli_sample_files_use_fields(cli_sample_files *files, const svx_grid *grid, int axis,
                                       const svx_property_extras *extras)
{
    const svx_property *property = files->study->property;
    if (draws_fields(files)) CLI_TRY(cli_draw_fields(&files->pictures, grid, axis, extras));
    if (!writes(files, property->scalar)) svx_field_destroy(extras->scalar);
    for (int part = 0; part < 3 && !writes(files, property->vector); part++)
        svx_field_destroy(extras->vector[part]);
    return SVX_OK;
}

svx_status cli_sample_files_write_fields(const cli_sample_files *files, const svx_grid *grid)
{
    char path[PATH_MAX];
    if (!cli_sample_file(files->study, CLI_OUTPUT, files->sample, path)) return SVX_OK;
    return svx_output_write(grid, path, files->count, files->arrays);
}

bool cli_sample_files_write_texts(const cli_sample_files *files, cli_outcome *outcome)
{
    const cli_study *study = files->study;
    char path[PATH_MAX];
    if (cli_sample_file(study, CLI_PROFILE_CSV, files->sample, path) &&
        !cli_save_profiles(study, cli_results_of(outcome), path))
        return false;
    if (cli_sample_file(study, CLI_BPX, files->sample, path) &&
        !cli_bpx_save(study, outcome->results, path))
        return false;
    return !cli_sample_file(study, CLI_REPORT, files->sample, path) ||
           cli_report_image(study, outcome, &files->pictures, path);
}
