/* Making sure, before sparvox diffuse changes a file, that it is this run's to change. */
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/commands/diffuse/diffuse.h"
#include "cli/files/path_conflicts.h"
#include "cli/json.h"

static const char *frame_path(const char *series, unsigned long long number, char path[PATH_MAX])
{
    const char *ending = strrchr(series, '.');
    snprintf(path, PATH_MAX, "%.*s_%04llu%s", (int)(ending - series), series, number, ending);
    return path;
}

/* Refuses a series that would overwrite `path` with one of its numbered frames. */
static bool frames_avoid(const cli_diffuse_request *r, json_t *used_paths, const char *path)
{
    char real[PATH_MAX], frame[PATH_MAX];
    const char *number = path ? strrchr(realpath(path, real) ? real : path, '_') : NULL;
    if (!number) return true;
    frame_path(r->output, strtoull(number + 1, NULL, 10), frame);
    return !cli_paths_add(used_paths, frame, NULL) ||
           cli_paths_add_output(r->input.session, used_paths, "--output", frame);
}

static bool check_conflicts(const cli_diffuse_request *r, json_t *used_paths)
{
    cli_session *session = r->input.session;
    cli_paths_add(used_paths, r->input.path, "the image");
    if (!cli_paths_add_output(session, used_paths, "--checkpoint", r->plan.path) ||
        !cli_paths_add_output(session, used_paths, "--csv", r->csv))
        return false;
    if (!r->output) return true;
    char index[PATH_MAX];
    snprintf(index, sizeof index, "%s.series", r->output);
    return cli_paths_add_output(session, used_paths, "--output", r->output) &&
           cli_paths_add_output(session, used_paths, "--output", index) &&
           frames_avoid(r, used_paths, r->input.path) &&
           frames_avoid(r, used_paths, r->plan.path) && frames_avoid(r, used_paths, r->csv);
}

bool cli_diffuse_check_files(const cli_diffuse_request *request)
{
    cli_session *session = request->input.session;
    if (request->output && !cli_ok(session, svx_output_check(session->ctx, request->output)))
        return false;
    json_t *used_paths = json_object();
    if (cli_prints(session)) check_conflicts(request, used_paths);
    json_decref(used_paths);
    return cli_rank_0_ok(session);
}

/* Absolute, and with links followed if the file is there. */
static void resolve(const char *path, char real[2 * PATH_MAX])
{
    char folder[PATH_MAX], name[PATH_MAX];
    if (realpath(path, real)) return;
    snprintf(folder, sizeof folder, "%s", path);
    snprintf(name, sizeof name, "%s", path);
    if (!realpath(dirname(folder), real)) *real = '\0';
    snprintf(real + strlen(real), PATH_MAX, "/%s", basename(name));
}

uint64_t cli_diffuse_place_csv(const cli_diffuse_request *request)
{
    if (!request->csv || !request->plan.path) return 0;
    char csv[2 * PATH_MAX], checkpoint[2 * PATH_MAX];
    resolve(request->csv, csv);
    resolve(request->plan.path, checkpoint);
    size_t common = 0;
    for (size_t i = 0; csv[i] && csv[i] == checkpoint[i]; i++)
        if (csv[i] == '/') common = i + 1;
    uint64_t levels_up = 0;
    for (const char *c = checkpoint + common; *c; c++) levels_up += *c == '/';
    return XXH3_64bits_withSeed(csv + common, strlen(csv + common), levels_up) | 1;
}

static double step_of(const json_t *rows, size_t index)
{
    return cli_csv_number(json_object_get(json_array_get(rows, index), "step"), NULL);
}

/* Whether the row matches `state`, to the digits that it has: a spreadsheet may have rounded it. */
static bool row_matches(const json_t *row, const svx_transient_state *state)
{
    json_t *values = cli_diffuse_state_as_json(state);
    bool same = true;
    for (void *i = json_object_iter(values); i; i = json_object_iter_next(values, i)) {
        const json_t *value = json_object_iter_value(i);
        double want = json_is_number(value) ? json_number_value(value) : NAN, last_digit = 0;
        double got = cli_csv_number(json_object_get(row, json_object_iter_key(i)), &last_digit);
        same &= isnan(want) || fabs(got - want) <= 0.5 * last_digit + 1e-14 * fabs(want);
    }
    json_decref(values);
    return same;
}

/* A short last step is never saved, so its row comes after the checkpoint's in a finished run. */
static bool is_short_step(const cli_diffuse_run *run, const json_t *row)
{
    double dt = 0, end = 0, last_digit = 0;
    cli_diffuse_next_step(&run->request, run->transient, run->state.steps, &dt, &end);
    double time = cli_csv_number(json_object_get(row, "time"), &last_digit);
    return time + 0.5 * last_digit < end * (1 - 1e-14);
}

/* The file must have a row that matches the checkpoint. Later rows are dropped only if the
 * checkpoint also recorded this file's path, since another run may have the same settings, and most
 * runs begin with a row of zeros. */
static bool find_rows_to_keep(const cli_diffuse_run *run, size_t *count)
{
    const cli_diffuse_request *r = &run->request;
    const svx_transient_state *state = &run->state;
    const json_t *rows = run->csv.rows;
    double first = step_of(rows, 0), step = (double)state->steps;
    while (first + (double)*count <= step && step_of(rows, *count) == first + (double)*count)
        ++*count;
    if (step_of(rows, *count - 1) != step || !row_matches(json_array_get(rows, *count - 1), state))
        return cli_stop(r->input.session, CLI_BAD_USAGE,
                        "the rows of %s do not lead up to the checkpoint at step %" PRId64
                        "; name the file that the run began with, or a new one",
                        r->csv, state->steps);
    size_t later = json_array_size(rows) - *count;
    bool has_ended_here =
        later == 1 && state->steps > 0 && is_short_step(run, json_array_get(rows, *count));
    if (later == 0 || has_ended_here || run->began_in_0_1 ||
        (run->csv_place == cli_diffuse_place_csv(r) && (state->steps > 0 || later == 1)))
        return true;
    return cli_stop(r->input.session, CLI_BAD_USAGE,
                    "%s has rows after step %" PRId64 ", and is not the file that the run of %s "
                    "was writing; name that file or a new one, or remove those rows",
                    r->csv, state->steps, r->plan.path);
}

/* Says which run wrote a file. It is kept in an extended attribute, which adds no file and no
 * column. Where that is unsupported or lost, a repeated run needs --overwrite. */
typedef struct mark {
    uint64_t settings;
    double until;
} mark;

static const char mark_name[] = "user.sparvox.run";

static void put_mark(const cli_diffuse_request *r, const char *path, uint64_t settings)
{
    if (!r->plan.path)
        (void)setxattr(path, mark_name, &(mark){settings, r->until}, sizeof(mark), 0);
}

/* Whether this run goes over all the steps of the one that wrote `path`, so that nothing is lost.
 */
static bool repeats(const cli_diffuse_request *r, const char *path, uint64_t settings)
{
    mark old;
    return getxattr(path, mark_name, &old, sizeof old) == sizeof old && old.settings == settings &&
           old.until <= r->until;
}

static uint64_t settings_of_series(const cli_diffuse_run *run)
{
    const cli_diffuse_request *r = &run->request;
    const char *only = r->only_field ? r->only_field : "";
    uint64_t every = r->has_output_every ? (uint64_t)r->output_every : 0;
    return XXH3_64bits_withSeed(only, strlen(only), run->settings + every);
}

void cli_diffuse_mark_csv(const cli_diffuse_run *run)
{
    put_mark(&run->request, run->csv.target, run->settings);
}

void cli_diffuse_mark_series(const cli_diffuse_run *run)
{
    char path[PATH_MAX];
    put_mark(&run->request, frame_path(run->request.output, 0, path), settings_of_series(run));
}

/* A run with --checkpoint saves one before its first step. Files with later steps but no checkpoint
 * thus suggest that the option was forgotten or mistyped. */
static bool refuse_to_replace(const cli_diffuse_request *r, const char *path)
{
    return cli_stop(r->input.session, CLI_BAD_USAGE,
                    "%s is from an earlier run, but there is no %s%s to go on from; name that "
                    "run's checkpoint or other files or, to start afresh, add --overwrite",
                    path, r->plan.path ? "checkpoint " : "--checkpoint",
                    r->plan.path ? r->plan.path : "");
}

bool cli_diffuse_check_csv(const cli_diffuse_run *run, size_t *kept)
{
    const cli_diffuse_request *r = &run->request;
    size_t count = json_array_size(run->csv.rows);
    if (count == 0) return true;
    if (run->is_resumed) return find_rows_to_keep(run, kept);
    return r->overwrites || (count == 1 && step_of(run->csv.rows, 0) == 0) ||
           repeats(r, r->csv, run->settings) || refuse_to_replace(r, r->csv);
}

/* svx_series_open refuses a series whose index names another run. An index from release 0.1 names
 * none, so that case is checked here. */
bool cli_diffuse_check_series(const cli_diffuse_run *run)
{
    const cli_diffuse_request *r = &run->request;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.series", r->output);
    json_t *index = json_load_file(path, 0, NULL);
    size_t frames = json_array_size(json_object_get(index, "files"));
    bool has_owner = json_object_get(index, "sparvox");
    json_decref(index);
    if (!run->is_resumed)
        return r->overwrites || frames < 2 ||
               repeats(r, frame_path(r->output, 0, path), settings_of_series(run)) ||
               access(frame_path(r->output, 1, path), F_OK) != 0 || refuse_to_replace(r, path);
    return frames == 0 || has_owner || run->began_in_0_1 ||
           cli_stop(r->input.session, CLI_BAD_USAGE,
                    "%s belongs to another run, which began in release 0.1; name the series that "
                    "this run began with, or a new one",
                    path);
}
