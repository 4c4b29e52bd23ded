#include "cli/batch/worker.h"

#include <stdio.h>
#include <string.h>

#include "cli/files/destinations.h"
#include "cli/files/own_files.h"
#include "cli/host.h"
#include "cli/json.h"
#include "cli/warnings.h"

/* A box up to this size takes a rank a few gigabytes at most. */
static const double most_voxels_alone = 1 << 26;

/* The work on one sample. */
typedef struct job {
    const cli_study *study;
    cli_session *session;
    cli_ledger *ledger;
    const cli_sample *sample;
    int rank; /* the worker's */
    svx_selection selection;
    json_t *outcome, *results[3];
    unsigned axes;   /* those that are yet to be solved */
    bool has_solved; /* any */

    svx_voxels *voxels;
    svx_grid *grid;
    void *solver;
    const void *shared;
    cli_own_files files;
} job;

static svx_status open_image(cli_worker *worker, const char *path)
{
    if (worker->path == path) return SVX_OK;
    cli_worker_end(worker);
    const cli_input *input = &worker->study->input;
    CLI_TRY(cli_input_open(input, path, &worker->image, &worker->selection));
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
    if (j->sample->size > 0) { /* a cube lies within the sample */
        s->outside_ranges = 0;
        s->cylinder.is_given = false;
    }
    CLI_TRY(svx_image_check(worker->image, s));
    svx_domain scan = cli_scan_domain(worker->image, *s);
    *volume = 1;
    for (int axis = 0; axis < 3; axis++) *volume *= (double)scan.shape[axis] * s->refine;
    json_object_update_new(j->outcome, cli_scan_as_json(&j->study->input, &scan));
    json_object_set_new(j->outcome, "axes", cli_axes_as_json(worker->image));
    return SVX_OK;
}

static json_t *new_result(const job *j, int axis)
{
    const cli_sample *sample = j->sample;
    json_t *result = json_pack("{sO sO ss}", "input", json_object_get(j->outcome, "input"), "shape",
                               json_object_get(j->outcome, "shape"), "axis", cli_axis_name(axis));
    if (sample->size == 0) json_object_set(result, "axes", json_object_get(j->outcome, "axes"));
    if (sample->size > 0)
        json_object_update_new(result, json_pack("{sI sI so}", "size", (json_int_t)sample->size,
                                                 "sample", (json_int_t)sample->number, "origin",
                                                 cli_json_shape(sample->origin)));
    return result;
}

static void skip_what_is_done(job *j)
{
    bool shows_more_than_rows = j->study->profile || (j->study->periodic && !j->study->is_batch);
    bool may_skip = cli_prints(j->session) && !shows_more_than_rows &&
                    cli_ledger_find_files(j->ledger, j->sample);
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
    svx_context_broadcast(j->session->ctx, 0, &j->axes, sizeof j->axes);
}

/* Leaves the axes across a plug out of "all". Where one was named, or there is no other, only those
 * remain, so that the solver refuses them at once. */
static void choose_axes(job *j)
{
    unsigned sound = j->study->axes & svx_grid_sample_axes(j->grid);
    unsigned refused = sound ? j->study->named_axes & ~sound : j->study->axes;
    j->axes &= sound;
    if (j->axes && cli_has_own_files(j->study)) j->axes = sound; /* a file holds every axis */
    if (refused) j->axes = refused;
}

/* Only the last round counts, and makes files. */
static svx_status solve_axis(job *j, int axis, bool counts, json_t *result)
{
    const cli_study *study = j->study;
    cli_extras extras = {.grid = j->grid, .input = &study->input, .shared = &j->shared};
    if (counts) {
        CLI_TRY(cli_own_files_export(&j->files, j->solver, axis, result));
        CLI_TRY(cli_own_files_ask(&j->files, j->grid, axis, &extras));
    }
    CLI_TRY(study->property->solve(j->solver, (svx_axis)axis, study->tolerance, &extras, result));
    return counts ? cli_own_files_take(&j->files, axis, &extras) : SVX_OK;
}

/* What is doubtful about an image is so for each cube from it. A small cube may itself look like a
 * plug by chance, but only the image can be one. */
static void inherit_warnings(const job *j, json_t *result)
{
    json_t *list = cli_study_warnings(j->study), *own = json_object_get(result, "warnings");
    for (size_t i = json_array_size(own); j->sample->size > 0 && i-- > 0;)
        if (strstr(json_string_value(json_array_get(own, i)), "--cylinder"))
            json_array_remove(own, i);
    cli_warnings_merge(list, own);
    json_object_set_new(result, "warnings", list);
}

static void keep_result(job *j, int axis, json_t *result, double shared_seconds)
{
    inherit_warnings(j, result);
    json_t *setup = json_object_get(json_object_get(result, "seconds"), "setup");
    json_real_set(setup, json_real_value(setup) + shared_seconds);
    json_decref(j->results[axis]);
    j->results[axis] = json_incref(result);
    j->has_solved = true;
    if (cli_prints(j->session) && !cli_has_own_files(j->study))
        cli_ledger_add(j->ledger, j->sample, axis, result);
}

static void drop_grid(job *j)
{
    j->study->property->destroy(j->solver);
    svx_grid_destroy(j->grid);
    j->shared = j->solver = NULL;
    j->grid = NULL;
}

/* In the last round, the voxels make way for the solver. */
static svx_status solve_axes(job *j, int round)
{
    bool is_last_round = round == j->study->repeats;
    drop_grid(j);
    double began = cli_now();
    CLI_TRY(svx_grid_from_voxels(j->voxels, &j->grid));
    if (is_last_round) {
        svx_voxels_destroy(j->voxels);
        j->voxels = NULL;
    }
    if (round == 1) choose_axes(j);
    if (!j->axes) return SVX_OK;
    j->selection.job.axes = j->axes;
    if (round == 1) CLI_TRY(svx_job_check(&j->selection.job, j->grid));
    CLI_TRY(j->study->property->create(j->grid, j->study, &j->solver));
    double shared_seconds = cli_now() - began;
    for (int axis = 0; axis < 3; axis++) {
        if (!(j->axes >> axis & 1)) continue;
        json_t *result = new_result(j, axis);
        svx_status status = solve_axis(j, axis, is_last_round, result);
        if (status == SVX_OK && is_last_round) keep_result(j, axis, result, shared_seconds);
        json_decref(result);
        CLI_TRY(status);
        shared_seconds = 0;
    }
    return SVX_OK;
}

static svx_status read_and_solve(job *j, svx_image *image, double read_seconds)
{
    const cli_study *study = j->study;
    unsigned axes = cli_has_own_files(study) ? study->axes : j->axes;
    j->selection.job =
        (svx_job){study->property->job, axes, .diffusivity = study->input.diffusivity};
    cli_own_files_size_up(&j->files, &j->selection.job);
    CLI_TRY(cli_input_select(j->session, image, &j->selection, &j->voxels, &read_seconds));
    if (!j->voxels) return SVX_OK;
    json_object_set_new(j->outcome, "read_seconds", json_real(read_seconds));
    CLI_TRY(cli_own_files_draw(&j->files, image, &j->selection));
    for (int round = 1; round <= study->repeats; round++) CLI_TRY(solve_axes(j, round));
    return j->has_solved ? cli_own_files_write_fields(&j->files, j->grid) : SVX_OK;
}

static void note_failure(job *j, svx_status status)
{
    const char *path = j->sample->path;
    cli_message message = cli_library_message(j->session);
    json_object_set_new(j->outcome, "message", cli_json_text(message.text));
    char place[sizeof(cli_host) + 32] = "";
    if (j->rank >= 0)
        snprintf(place, sizeof place, " (rank %d on %s)", j->rank, cli_this_host().name);
    j->session->failure = status;
    bool lacks_path = j->study->is_batch && !strstr(message.text, path);
    (void)cli_stop(j->session, cli_exit_status(status), "%s%s%s%s", lacks_path ? path : "",
                   lacks_path ? ": " : "", message.text, place);
}

/* The rows come last, so that each stands for an image whose files are whole. */
static void write_files_and_rows(job *j)
{
    if (!cli_own_files_write_texts(&j->files, j->outcome)) return;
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
    job j = {study,
             study->input.session,
             worker->ledger,
             sample,
             worker->rank,
             .outcome = json_pack("{so}", "input", cli_json_text(sample->path)),
             .files = {study, .sample = sample}};
    double began = cli_now(), volume = 0;
    svx_status status = open_image(worker, sample->path);
    if (status == SVX_OK) status = select_voxels(&j, worker, &volume);
    double seconds_to_open = cli_now() - began;
    bool too_large = worker->has_helpers && volume > most_voxels_alone;
    if (status == SVX_OK && !too_large) {
        cli_ledger_note_image(j.ledger, sample->path, worker->image);
        skip_what_is_done(&j);
    }
    if (j.axes) status = read_and_solve(&j, worker->image, seconds_to_open);
    drop_grid(&j);
    svx_voxels_destroy(j.voxels);

    too_large |= worker->has_helpers && status == SVX_ERR_MEMORY;
    if (!too_large) finish(&j, status);
    cli_pictures_free(&j.files.pictures);
    if (!too_large) return j.outcome;
    for (int axis = 0; axis < 3; axis++) json_decref(j.results[axis]);
    json_decref(j.outcome);
    return NULL;
}
