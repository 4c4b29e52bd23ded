#include "cli/batch/worker.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/files/destinations.h"
#include "cli/files/sample_files.h"
#include "cli/warnings.h"

/* A box up to this size takes a rank a few gigabytes at most. */
static const double most_voxels_alone = 1 << 26;

/* The work on one sample. */
typedef struct job {
    const cli_study *study;
    cli_session *session;
    cli_cache *cache;
    const cli_sample *sample;
    svx_selection selection;
    cli_outcome *outcome;
    cli_result results[3]; /* by axis; without a sample until there is one */
    unsigned axes;         /* those that are yet to be solved */
    bool has_solved;       /* any */

    svx_voxels *voxels;
    svx_grid *grid;
    svx_property_solver *solver;
    cli_sample_files files;
} job;

static svx_status open_image(cli_worker *worker, const char *path)
{
    if (worker->path == path) return SVX_OK;
    cli_worker_end(worker);
    const cli_input *input = &worker->study->input;
    CLI_TRY(cli_input_open(input, path, &worker->image, &worker->selection));
    CLI_TRY(
        cli_study_find_labels(worker->study, worker->image, &worker->selection, &worker->labels));
    worker->path = path;
    return SVX_OK;
}

void cli_worker_end(cli_worker *worker)
{
    svx_image_close(worker->image);
    worker->image = NULL;
    worker->path = NULL;
}

/* `*volume` becomes the number of voxels in the box. */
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
    j->outcome->scan = cli_scan_of(worker->image, *s);
    j->outcome->labels = worker->labels;
    *volume = 1;
    for (int axis = 0; axis < 3; axis++)
        *volume *= (double)j->outcome->scan.domain.shape[axis] * s->refine;
    return SVX_OK;
}

static void skip_what_is_done(job *j)
{
    const cli_study *study = j->study;
    bool has_details = study->property->tables && study->samples->size == 0 &&
                       (!study->is_batch || j->session->json);
    bool shows_more_than_rows =
        study->profile || (study->periodic && !study->is_batch) || has_details;
    bool may_skip = cli_prints(j->session) && !shows_more_than_rows &&
                    cli_cache_find_files(j->cache, j->sample);
    j->axes = j->study->axes;
    for (int axis = 0; axis < 3 && may_skip; axis++) {
        cli_result result = {j->sample, &j->outcome->scan, .axis = axis};
        if (!(j->axes >> axis & 1) || !cli_cache_find(j->cache, &result)) continue;
        j->results[axis] = result;
        j->axes ^= 1U << axis;
    }
    svx_context_broadcast(j->session->ctx, 0, &j->axes, sizeof j->axes);
}

/* "all" leaves out the axes that run across a plug. If the user has named such an axis, or there is
 * no other, only those are kept, so that the solver refuses them before any work is done. */
static void choose_axes(job *j)
{
    unsigned valid = j->study->axes & svx_grid_sample_axes(j->grid);
    unsigned refused = valid ? j->study->named_axes & ~valid : j->study->axes;
    j->axes &= valid;
    if (j->axes && cli_has_sample_files(j->study)) j->axes = valid; /* a file holds every axis */
    if (refused) j->axes = refused;
}

/* A cube inherits the warnings about its image. It drops its own that it looks like a plug, which a
 * small cube may do by chance. */
static json_t *list_warnings(const job *j, const svx_warnings *of_solve)
{
    json_t *list = cli_study_warnings(j->study), *own = cli_warnings_of(of_solve);
    for (size_t i = json_array_size(own); j->sample->size > 0 && i-- > 0;)
        if (strstr(of_solve->text[i], "`cylinder`")) json_array_remove(own, i);
    cli_warnings_merge(list, own);
    json_decref(own);
    return list;
}

static void keep_result(job *j, int axis, const svx_property_result *solved, double shared_seconds)
{
    cli_result *result = &j->results[axis];
    cli_result_free(result);
    *result = (cli_result){j->sample, &j->outcome->scan, axis, .solved = *solved};
    result->solved.setup_seconds += shared_seconds;
    for (size_t i = 0; i < SVX_MAX_COLUMNS; i++)
        if (!isfinite(solved->values[i])) result->solved.values[i] = NAN;
    result->warnings = list_warnings(j, &solved->warnings);
    cli_result_keep(j->session, result);
    j->has_solved = true;
    if (cli_prints(j->session) && !cli_has_sample_files(j->study)) cli_cache_add(j->cache, result);
}

/* With --repeat, only the last round gives results and files. */
static svx_status solve_axis(job *j, int axis, bool is_last_round, double shared_seconds)
{
    svx_property_extras extras = {0};
    const svx_property_result *solved = NULL;
    if (is_last_round) {
        CLI_TRY(cli_sample_files_export(&j->files, j->solver, axis));
        CLI_TRY(cli_sample_files_make_fields(&j->files, j->grid, axis, &extras));
    }
    CLI_TRY(svx_property_solve(j->solver, (svx_axis)axis, j->study->tolerance, &extras, &solved));
    if (!is_last_round) return SVX_OK;
    CLI_TRY(cli_sample_files_use_fields(&j->files, j->grid, axis, &extras));
    keep_result(j, axis, solved, shared_seconds);
    return SVX_OK;
}

static svx_status create_solver(job *j)
{
    const cli_input *input = &j->study->input;
    const cli_settings *settings = &j->study->settings;
    cli_spelling spelled[SVX_MAX_PHASES];
    const char *names[SVX_MAX_PHASES];
    for (size_t phase = 0; phase < j->selection.phases; phase++) {
        svx_value_range values = j->selection.values[phase];
        spelled[phase] =
            input->options.colours ? cli_spell_colour(values.low) : cli_spell_values(values);
        const char *name = cli_name_of(input, values);
        names[phase] = name ? name : spelled[phase].text;
    }
    const svx_property_problem problem = {j->selection.phases,
                                          input->diffusivity,
                                          input->porosity,
                                          input->walls,
                                          .in_metres = input->has_unit,
                                          .refine = input->selection.refine,
                                          .is_subvolume = j->sample->size > 0,
                                          .names = names,
                                          .from_high_face = settings->from_high_face,
                                          .tension = settings->tension,
                                          .angle = settings->angle,
                                          .solves_fluids = settings->solves_fluids};
    return svx_property_create(j->study->property, j->grid, &problem, &j->solver);
}

static void drop_grid(job *j)
{
    svx_property_destroy(j->solver);
    svx_grid_destroy(j->grid);
    j->solver = NULL;
    j->grid = NULL;
}

/* The last round frees the voxels once it has the grid, to leave more memory for the solver. */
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
    if (round == 1 && !j->study->property->has_one_result) choose_axes(j);
    if (!j->axes) return SVX_OK;
    j->selection.job.axes = j->axes;
    if (round == 1) CLI_TRY(svx_job_check(&j->selection.job, j->grid));
    CLI_TRY(create_solver(j));
    double shared_seconds = cli_now() - began;
    for (int axis = 0; axis < 3; axis++) {
        if (!(j->axes >> axis & 1)) continue;
        CLI_TRY(solve_axis(j, axis, is_last_round, shared_seconds));
        shared_seconds = 0;
    }
    return SVX_OK;
}

static svx_status read_and_solve(job *j, svx_image *image, double read_seconds)
{
    const cli_study *study = j->study;
    unsigned axes = cli_has_sample_files(study) ? study->axes : j->axes;
    j->selection.job =
        (svx_job){.property = study->property,
                  .axes = axes,
                  .diffusivity = study->input.diffusivity,
                  .walls = cli_solves_twice(study) || study->input.walls ? study->input.walls
                                                                         : SVX_WALLS_VOXEL};
    cli_sample_files_add_memory(&j->files, &j->selection.job);
    CLI_TRY(cli_input_select(j->session, image, &j->selection, &j->voxels, &read_seconds));
    if (!j->voxels) return SVX_OK;
    j->outcome->read_seconds = read_seconds;
    CLI_TRY(cli_sample_files_draw(&j->files, image, &j->selection));
    for (int round = 1; round <= study->repeats; round++) CLI_TRY(solve_axes(j, round));
    return j->has_solved ? cli_sample_files_write_fields(&j->files, j->grid) : SVX_OK;
}

static void note_failure(job *j, int rank, svx_status status)
{
    const char *path = j->sample->path;
    cli_message message = cli_library_message(j->session);
    cli_outcome_keep_failure(j->session, j->outcome, message.text);
    char place[sizeof j->session->host + 32] = "";
    if (rank >= 0) snprintf(place, sizeof place, " (rank %d on %s)", rank, j->session->host);
    j->session->failure = status;
    bool lacks_path = j->study->is_batch && !strstr(message.text, path);
    (void)cli_stop(j->session, cli_exit_status(status), "%s%s%s%s", lacks_path ? path : "",
                   lacks_path ? ": " : "", message.text, place);
}

/* The CSV rows come last, so that a row proves that its image's files are complete. */
static void write_files_and_rows(job *j)
{
    if (!cli_sample_files_write_texts(&j->files, j->outcome)) return;
    cli_cache_add_files(j->cache, j->sample);
    for (size_t i = 0; i < j->outcome->count; i++) cli_cache_add(j->cache, &j->outcome->results[i]);
}

void cli_worker_solve(cli_worker *worker, const cli_sample *sample, cli_outcome *outcome)
{
    const cli_study *study = worker->study;
    *outcome = (cli_outcome){.sample = sample};
    job j = {study,  study->input.session, worker->cache,
             sample, .outcome = outcome,   .files = {study, .sample = sample}};
    double began = cli_now(), volume = 0;
    svx_status status = open_image(worker, sample->path);
    if (status == SVX_OK) status = select_voxels(&j, worker, &volume);
    double seconds_to_open = cli_now() - began;
    bool too_large = worker->is_alone && volume > most_voxels_alone;
    if (status == SVX_OK && !too_large) {
        cli_cache_note_image(j.cache, sample->path, worker->image);
        skip_what_is_done(&j);
    }
    if (j.axes) status = read_and_solve(&j, worker->image, seconds_to_open);
    drop_grid(&j);
    svx_voxels_destroy(j.voxels);

    for (int axis = 0; axis < 3; axis++)
        if (j.results[axis].sample) outcome->results[outcome->count++] = j.results[axis];
    if (too_large || (worker->is_alone && status == SVX_ERR_MEMORY))
        cli_outcome_free(outcome);
    else if (status != SVX_OK)
        note_failure(&j, worker->rank, status);
    else if (j.has_solved && cli_has_sample_files(study) && cli_prints(j.session))
        write_files_and_rows(&j);
    cli_pictures_free(&j.files.pictures);
}
