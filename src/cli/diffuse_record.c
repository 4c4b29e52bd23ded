/* The files that sparvox diffuse adds to as it goes. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/cli/claims.h"
#include "src/cli/diffuse.h"
#include "src/cli/json.h"
#include "src/cli/ranks.h"
#include "src/cli/warnings.h"

static const char *const columns[] = {"step",    "time",    "mean",
                                      "uptake",  "inflow",  "outflow",
                                      "decayed", "reacted", "mass_balance_error",
                                      NULL};

json_t *cli_diffuse_state_as_json(const svx_transient_state *state)
{
    const double values[] = {
        state->time,    state->mean,    state->uptake,  state->inflow,
        state->outflow, state->decayed, state->reacted, state->mass_balance_error};
    json_t *object = json_object();
    for (size_t i = 1; columns[i]; i++)
        json_object_set_new(object, columns[i], cli_json_real(values[i - 1]));
    return object;
}

static double cell(const json_t *row, const char *column)
{
    const char *text = json_string_value(json_object_get(row, column));
    return text && *text ? strtod(text, NULL) : NAN;
}

/* The file holds only numbers until there is something to warn of. */
static bool append_row(cli_diffuse_record *record, const svx_transient_state *state)
{
    static const char *const of_warnings[] = {"warnings", NULL};
    cli_session *session = record->request->input.session;
    svx_warnings warnings = svx_transient_warnings(record->transient, state);
    json_t *row = cli_diffuse_state_as_json(state), *list = cli_warnings_of(&warnings);
    json_object_set_new(row, "step", json_integer(state->steps));
    json_object_set_new(row, "warnings", cli_warnings_join(list));
    bool ok = (warnings.count == 0 || cli_csv_add_columns(session, &record->csv, of_warnings)) &&
              cli_csv_append(session, &record->csv, row);
    json_decref(list);
    json_decref(row);
    return ok;
}

/* Keeps the rows up to the checkpoint's. A spreadsheet may have rounded them. */
static bool rewind_csv(cli_diffuse_record *record, const svx_transient_state *state)
{
    cli_session *session = record->request->input.session;
    const char *path = record->request->csv;
    const json_t *rows = record->csv.rows;
    if (json_array_size(rows) == 0) {
        cli_say(session, "%s has no earlier rows, so it begins at step %" PRId64, path,
                state->steps);
        return append_row(record, state);
    }
    double first = cell(json_array_get(rows, 0), "step"), step = (double)state->steps;
    size_t count = 0;
    while (first + (double)count <= step &&
           cell(json_array_get(rows, count), "step") == first + (double)count)
        count++;
    const json_t *last = json_array_get(rows, count - 1);
    if (cell(last, "step") == step &&
        fabs(cell(last, "mean") - state->mean) <= 1e-2 * fabs(state->mean))
        return cli_csv_keep(session, &record->csv, count);
    return cli_stop(session, CLI_BAD_USAGE,
                    "the rows of %s do not lead up to the checkpoint at step %" PRId64
                    "; name the file that the run began with, or a new one",
                    path, state->steps);
}

/* A run with --checkpoint has one before its files get past time 0. So where they are past it and
 * there is none, its name was probably mistyped. */
static bool refuse_to_replace(const cli_diffuse_request *r, const char *path)
{
    return cli_stop(r->input.session, CLI_BAD_USAGE,
                    "%s is from an earlier run, but there is no checkpoint %s to go on from; "
                    "correct that name or, to start afresh, remove the earlier run's files",
                    path, r->plan.path);
}

static bool open_csv(cli_diffuse_record *record, const svx_transient_state *state, bool resumed)
{
    const cli_diffuse_request *r = record->request;
    cli_session *session = r->input.session;
    if (!cli_csv_open(session, r->csv, columns, &record->csv)) return false;
    if (resumed) return rewind_csv(record, state);
    const json_t *last = json_array_get(record->csv.rows, json_array_size(record->csv.rows) - 1);
    if (r->plan.path && last && cell(last, "step") != 0) return refuse_to_replace(r, r->csv);
    return cli_csv_keep(session, &record->csv, 0) && append_row(record, state);
}

static const char *frame_path(const char *series, unsigned long long number, char path[PATH_MAX])
{
    const char *ending = strrchr(series, '.');
    snprintf(path, PATH_MAX, "%.*s_%04llu%s", (int)(ending - series), series, number, ending);
    return path;
}

/* If `path` is numbered as frames are, the frame of that number must be another file. */
static bool spares(const cli_diffuse_request *r, json_t *claims, const char *path)
{
    char real[PATH_MAX], frame[PATH_MAX];
    const char *number = path ? strrchr(realpath(path, real) ? real : path, '_') : NULL;
    if (!number) return true;
    frame_path(r->output, strtoull(number + 1, NULL, 10), frame);
    return !cli_claim(claims, frame, NULL) ||
           cli_claim_output(r->input.session, claims, "--output", frame);
}

static bool claim_files(const cli_diffuse_request *r, json_t *claims)
{
    cli_session *session = r->input.session;
    cli_claim(claims, r->input.path, "the image");
    if (!cli_claim_output(session, claims, "--checkpoint", r->plan.path) ||
        !cli_claim_output(session, claims, "--csv", r->csv))
        return false;
    if (!r->output) return true;
    char index[PATH_MAX];
    snprintf(index, sizeof index, "%s.series", r->output);
    return cli_claim_output(session, claims, "--output", r->output) &&
           cli_claim_output(session, claims, "--output", index) &&
           spares(r, claims, r->input.path) && spares(r, claims, r->plan.path) &&
           spares(r, claims, r->csv);
}

bool cli_diffuse_check_files(const cli_diffuse_request *request)
{
    cli_session *session = request->input.session;
    if (request->output && !cli_ok(session, svx_output_check(session->ctx, request->output)))
        return false;
    json_t *claims = json_object();
    if (cli_prints(session)) claim_files(request, claims);
    json_decref(claims);
    return cli_rank_0_is_well(session);
}

/* A frame between two of --output-every marked the end of a run, which this one goes past. */
static double last_kept_time(const cli_diffuse_request *r, const svx_transient_state *state)
{
    bool is_between = r->has_output_every && state->steps % r->output_every != 0;
    return is_between ? nextafter(state->time, -INFINITY) : state->time;
}

bool cli_diffuse_record_open(cli_diffuse_record *record, const svx_transient_state *state,
                             bool resumed)
{
    const cli_diffuse_request *r = record->request;
    cli_session *session = r->input.session;
    char frame[PATH_MAX];
    if (cli_prints(session) && !resumed && r->plan.path && r->output &&
        access(frame_path(r->output, 1, frame), F_OK) == 0)
        refuse_to_replace(r, frame);
    else if (cli_prints(session) && r->csv)
        open_csv(record, state, resumed);
    if (!cli_rank_0_is_well(session)) return false;
    double until = resumed ? last_kept_time(r, state) : -INFINITY;
    return !r->output ||
           cli_ok(session, svx_series_open(session->ctx, r->output, until, &record->series));
}

bool cli_diffuse_record_row(cli_diffuse_record *record, const svx_transient_state *state)
{
    cli_session *session = record->request->input.session;
    if (!record->request->csv) return true;
    if (cli_prints(session)) append_row(record, state);
    return cli_rank_0_is_well(session);
}

static bool writes(const cli_diffuse_request *request, const char *field)
{
    return !request->only_field || strcmp(request->only_field, field) == 0;
}

static svx_status make_flux(svx_grid *grid, svx_transient *transient, svx_field *concentration,
                            svx_field *flux[3])
{
    static const char *const names[] = {"flux z", "flux y", "flux x"};
    for (int axis = 0; axis < 3; axis++) {
        svx_status status = svx_field_create(grid, names[axis], SVX_F32, NAN, &flux[axis]);
        if (status != SVX_OK) return status;
    }
    return svx_transient_flux(transient, concentration, flux);
}

/* The flux lasts only for its frame, and so stays out of the checkpoints. */
bool cli_diffuse_record_frame(cli_diffuse_record *record, const svx_transient_state *state,
                              svx_grid *grid, svx_transient *transient, svx_field *concentration)
{
    const cli_diffuse_request *r = record->request;
    if (!record->series) return true;
    svx_field *flux[3] = {0};
    svx_output_array arrays[2];
    size_t count = 0;
    svx_status status = SVX_OK;
    if (writes(r, CLI_CONCENTRATION))
        arrays[count++] = (svx_output_array){.fields = {concentration}};
    if (writes(r, CLI_FLUX)) {
        status = make_flux(grid, transient, concentration, flux);
        arrays[count++] = (svx_output_array){CLI_FLUX, {flux[0], flux[1], flux[2]}};
    }
    if (status == SVX_OK) status = svx_series_add(record->series, state->time, grid, count, arrays);
    for (int axis = 0; axis < 3; axis++) svx_field_destroy(flux[axis]);
    return cli_ok(r->input.session, status);
}

void cli_diffuse_record_close(cli_diffuse_record *record)
{
    cli_csv_close(&record->csv);
    svx_series_close(record->series);
}
