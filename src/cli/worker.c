#include "src/cli/worker.h"

#include <math.h>
#include <string.h>

#include <sparvox/matrix_market.h>
#include <sparvox/output.h>

#include "src/cli/destinations.h"
#include "src/cli/json.h"
#include "src/cli/pictures.h"
#include "src/cli/report.h"
#include "src/cli/tables.h"

/* A box up to this size takes a rank a few gigabytes at most. */
static const double most_voxels_alone = 1 << 26;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        svx_status tried = (call);                                                                 \
        if (tried != SVX_OK) return tried;                                                         \
    } while (0)

/* The work on one sample. */
typedef struct job {
    const cli_study *study;
    cli_session *session;
    cli_ledger *ledger;
    const cli_sample *sample;
    svx_selection selection;
    json_t *outcome, *results[3];
    unsigned axes;   /* those that are yet to be solved */
    bool has_solved; /* any */

    svx_voxels *voxels;
    svx_grid *grid;
    void *solver;
    cli_pictures pictures;
    size_t count; /* of the quantities for --output */
    svx_output_array quantities[6];
    char names[6][SVX_MAX_NAME + 1];
} job;

static bool wants(const job *j, cli_file kind)
{
    return cli_is_per_sample(j->study, kind);
}

static svx_status open_image(cli_worker *worker, const char *path)
{
    if (worker->path == path) return SVX_OK;
    cli_worker_end(worker);
    const cli_input *input = &worker->study->input;
    TRY(cli_input_open(input, input->session->ctx, path, &worker->image, &worker->selection));
    worker->path = path;
    return SVX_OK;
}

void cli_worker_end(cli_worker *worker)
{
    svx_image_close(worker->image);
    worker->image = NULL;
    worker->path = NULL;
}

/* Yields the number of voxels in the box. */
static svx_status select_voxels(job *j, const cli_worker *worker, double *volume)
{
    svx_selection *s = &j->selection;
    *s = worker->selection;
    for (int axis = 0; axis < 3 && j->sample->size > 0; axis++) {
        s->begin[axis] = j->sample->origin[axis];
        s->end[axis] = s->begin[axis] + j->sample->size;
    }
    TRY(svx_image_check(worker->image, s));
    int64_t shape[3];
    svx_image_shape(worker->image, shape);
    *volume = 1;
    for (int axis = 0; axis < 3; axis++) {
        shape[axis] = (s->end[axis] > 0 ? s->end[axis] : shape[axis]) - s->begin[axis];
        shape[axis] *= (int64_t)s->mirror * s->refine;
        *volume *= (double)shape[axis];
    }
    json_object_set_new(j->outcome, "shape", cli_json_shape(shape));
    json_object_set_new(j->outcome, "voxel_size", cli_json_voxel_size(s->spacing));
    return SVX_OK;
}

static json_t *new_result(const job *j, int axis)
{
    const cli_sample *sample = j->sample;
    json_t *result = json_pack("{sO sO ss}", "input", json_object_get(j->outcome, "input"), "shape",
                               json_object_get(j->outcome, "shape"), "axis", cli_axis_name(axis));
    if (sample->size > 0)
        json_object_update_new(result, json_pack("{sI sI so}", "size", (json_int_t)sample->size,
                                                 "sample", (json_int_t)sample->number, "origin",
                                                 cli_json_shape(sample->origin)));
    return result;
}

static void skip_what_is_done(job *j)
{
    bool may_skip =
        cli_prints(j->session) && !j->study->profile && cli_ledger_find_files(j->ledger, j->sample);
    j->axes = j->study->axes;
    for (int axis = 0; axis < 3 && cli_prints(j->session); axis++) {
        if (!(j->axes >> axis & 1)) continue;
        json_t *result = new_result(j, axis);
        if (cli_ledger_find(j->ledger, j->sample, axis, result) && may_skip) {
            json_object_set_new(result, "skipped", json_true());
            j->results[axis] = json_incref(result);
            j->axes ^= 1U << axis;
        }
        json_decref(result);
    }
    if (j->axes && cli_has_own_files(j->study))
        j->axes = j->study->axes; /* a file holds every axis */
    svx_context_broadcast(j->session->ctx, 0, &j->axes, sizeof j->axes);
}

static bool writes(const job *j, const char *field)
{
    const char *only = j->study->only_field;
    return wants(j, CLI_OUTPUT) && (!only || strcmp(only, field) == 0);
}

/* Makes one field or three, if the report or the output needs them. */
static svx_status add_fields(job *j, const char *name, int axis, int count, svx_field **fields)
{
    if (!writes(j, name) && !wants(j, CLI_REPORT)) return SVX_OK;
    for (int part = 0; part < count; part++) {
        char unique[SVX_MAX_NAME + 1];
        snprintf(unique, sizeof unique, "%s %d %d", name, axis, part);
        TRY(svx_field_create(j->grid, unique, SVX_F32, NAN, &fields[part]));
    }
    if (!writes(j, name)) return SVX_OK;
    bool is_only_axis = j->study->axes == 1U << axis;
    snprintf(j->names[j->count], sizeof *j->names, "%s%s%s", name, is_only_axis ? "" : "_along_",
             is_only_axis ? "" : cli_axis_name(axis));
    svx_output_array *quantity = &j->quantities[j->count];
    quantity->name = j->names[j->count++];
    for (int part = 0; part < count; part++) quantity->fields[part] = fields[part];
    return SVX_OK;
}

/* It comes before the solve, so that a system that defeats the solver can still be looked at. */
static svx_status export_system(const job *j, int axis, json_t *result)
{
    char a_path[PATH_MAX], b_path[PATH_MAX];
    if (!cli_system_file(j->study, j->sample, axis, false, a_path)) return SVX_OK;
    cli_system_file(j->study, j->sample, axis, true, b_path);
    json_object_set_new(result, "matrix", cli_json_text(a_path));
    json_object_set_new(result, "rhs", cli_json_text(b_path));
    svx_context *ctx = j->session->ctx;
    svx_matrix *a = NULL;
    double *b = NULL;
    TRY(j->study->property->assemble(j->solver, (svx_axis)axis, &a, &b));
    svx_status status = svx_matrix_write(a, a_path);
    if (status == SVX_OK) status = svx_vector_write(ctx, b_path, svx_matrix_rows(a).count, b);
    svx_free(ctx, b);
    svx_matrix_destroy(a);
    return status;
}

static svx_status solve_with_extras(job *j, int axis, json_t *result)
{
    const cli_study *study = j->study;
    const cli_property *property = study->property;
    cli_extras extras = {.profile =
                             study->profile || wants(j, CLI_PROFILE_CSV) || wants(j, CLI_REPORT),
                         .grid = j->grid,
                         .input = &study->input};
    TRY(export_system(j, axis, result));
    TRY(add_fields(j, property->scalar, axis, 1, &extras.scalar));
    TRY(add_fields(j, property->vector, axis, 3, extras.vector));
    TRY(property->solve(j->solver, (svx_axis)axis, study->tolerance, &extras, result));
    if (wants(j, CLI_REPORT)) TRY(cli_draw_fields(&j->pictures, j->grid, axis, &extras));
    if (!writes(j, property->scalar)) svx_field_destroy(extras.scalar);
    for (int part = 0; part < 3 && !writes(j, property->vector); part++)
        svx_field_destroy(extras.vector[part]);
    return SVX_OK;
}

static svx_status solve_axis(job *j, int axis, bool counts, double shared_seconds)
{
    const cli_study *study = j->study;
    json_t *result = new_result(j, axis);
    svx_status status =
        counts ? solve_with_extras(j, axis, result)
               : study->property->solve(j->solver, (svx_axis)axis, study->tolerance,
                                        &(cli_extras){.grid = j->grid, .input = &study->input},
                                        result);
    if (status == SVX_OK && counts) {
        json_t *setup = json_object_get(json_object_get(result, "seconds"), "setup");
        json_real_set(setup, json_real_value(setup) + shared_seconds);
        json_decref(j->results[axis]);
        j->results[axis] = json_incref(result);
        j->has_solved = true;
        if (cli_prints(j->session) && !cli_has_own_files(j->study))
            cli_ledger_add(j->ledger, j->sample, axis, result);
    }
    json_decref(result);
    return status;
}

static void drop_grid(job *j)
{
    j->study->property->destroy(j->solver);
    svx_grid_destroy(j->grid);
    j->solver = NULL;
    j->grid = NULL;
}

/* In the last round, the voxels make way for the solver. */
static svx_status solve_axes(job *j, bool is_last_round)
{
    drop_grid(j);
    double began = cli_now();
    TRY(svx_grid_from_voxels(j->voxels, &j->grid));
    if (is_last_round) {
        svx_voxels_destroy(j->voxels);
        j->voxels = NULL;
    }
    TRY(j->study->property->create(j->grid, &j->study->input, &j->solver));
    double shared_seconds = cli_now() - began;
    for (int axis = 0; axis < 3; axis++) {
        if (!(j->axes >> axis & 1)) continue;
        TRY(solve_axis(j, axis, is_last_round, shared_seconds));
        shared_seconds = 0;
    }
    return SVX_OK;
}

/* A lone image is checked before the back end starts, so that a mistake is refused at once. */
static svx_status read_and_solve(job *j, const svx_image *image, double seconds_to_open)
{
    const cli_study *study = j->study;
    char path[PATH_MAX];
    if (!study->is_batch && !cli_start_backend(j->session)) return SVX_OK;
    double began = cli_now();
    TRY(svx_image_select(image, &j->selection, &j->voxels));
    json_object_set_new(j->outcome, "read_seconds", json_real(seconds_to_open + cli_now() - began));
    if (!study->is_batch) cli_announce_backend(j->session);
    if (cli_sample_file(study, CLI_PREVIEW, j->sample, path))
        TRY(svx_image_write_preview(image, &j->selection, path));
    if (wants(j, CLI_REPORT)) TRY(cli_draw_image(&j->pictures, image, &j->selection));
    for (int round = 1; round <= study->repeats; round++)
        TRY(solve_axes(j, round == study->repeats));
    if (!cli_sample_file(study, CLI_OUTPUT, j->sample, path)) return SVX_OK;
    return svx_output_write(j->grid, path, j->count, j->quantities);
}

static void note_failure(job *j, svx_status status)
{
    const char *path = j->sample->path;
    cli_message message = cli_library_message(j->session);
    json_object_set_new(j->outcome, "message", cli_json_text(message.text));
    if (!j->study->is_batch || strstr(message.text, path))
        cli_ok(j->session, status);
    else
        (void)cli_stop(j->session, cli_exit_status(status), "%s: %s", path, message.text);
}

/* The rows come last, so that each stands for an image whose files are whole. */
static void write_files_and_rows(job *j)
{
    char path[PATH_MAX];
    if (cli_sample_file(j->study, CLI_PROFILE_CSV, j->sample, path) &&
        !cli_save_profiles(j->study, json_object_get(j->outcome, "results"), path))
        return;
    if (cli_sample_file(j->study, CLI_REPORT, j->sample, path) &&
        !cli_report_image(j->study, j->outcome, &j->pictures, path))
        return;
    cli_ledger_add_files(j->ledger, j->sample);
    for (int axis = 0; axis < 3; axis++)
        if (j->results[axis]) cli_ledger_add(j->ledger, j->sample, axis, j->results[axis]);
}

static void finish(job *j, svx_status status)
{
    json_t *results = json_array();
    for (int axis = 0; axis < 3; axis++) json_array_append_new(results, j->results[axis]);
    json_object_set_new(j->outcome, "results", results);
    if (status != SVX_OK)
        note_failure(j, status);
    else if (j->has_solved && cli_has_own_files(j->study) && cli_prints(j->session))
        write_files_and_rows(j);
}

json_t *cli_worker_solve(cli_worker *worker, const cli_sample *sample)
{
    const cli_study *study = worker->study;
    job j = {study, study->input.session, worker->ledger, sample,
             .outcome = json_pack("{so}", "input", cli_json_text(sample->path))};
    double began = cli_now(), volume = 0;
    svx_status status = open_image(worker, sample->path);
    if (status == SVX_OK) status = select_voxels(&j, worker, &volume);
    double seconds_to_open = cli_now() - began;
    bool too_large = worker->has_helpers && volume > most_voxels_alone;
    if (status == SVX_OK && !too_large) skip_what_is_done(&j);
    if (j.axes) status = read_and_solve(&j, worker->image, seconds_to_open);
    drop_grid(&j);
    svx_voxels_destroy(j.voxels);

    too_large |= worker->has_helpers && status == SVX_ERR_MEMORY;
    if (!too_large) finish(&j, status);
    cli_pictures_free(&j.pictures);
    if (!too_large) return j.outcome;
    for (int axis = 0; axis < 3; axis++) json_decref(j.results[axis]);
    json_decref(j.outcome);
    return NULL;
}
