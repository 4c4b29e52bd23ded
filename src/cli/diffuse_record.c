/* The files that sparvox diffuse adds to as it goes. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "src/cli/diffuse.h"
#include "src/cli/json.h"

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

static bool append_row(cli_diffuse_record *record, const svx_transient_state *state)
{
    json_t *row = cli_diffuse_state_as_json(state);
    json_object_set_new(row, "step", json_integer(state->steps));
    bool ok = cli_csv_append(record->request->input.session, &record->csv, row);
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

static bool open_csv(cli_diffuse_record *record, const svx_transient_state *state, bool resumed)
{
    cli_session *session = record->request->input.session;
    if (!cli_csv_open(session, record->request->csv, columns, &record->csv)) return false;
    if (resumed) return rewind_csv(record, state);
    return cli_csv_keep(session, &record->csv, 0) && append_row(record, state);
}

/* It alone has the CSV. */
static bool rank_0_is_well(cli_session *session)
{
    svx_context_broadcast(session->ctx, 0, &session->exit_status, sizeof session->exit_status);
    return session->exit_status == 0;
}

bool cli_diffuse_record_open(cli_diffuse_record *record, const svx_transient_state *state,
                             bool resumed)
{
    const cli_diffuse_request *r = record->request;
    cli_session *session = r->input.session;
    if (r->output &&
        !cli_ok(session, svx_series_open(session->ctx, r->output, resumed ? state->time : -INFINITY,
                                         &record->series)))
        return false;
    if (!r->csv) return true;
    if (cli_prints(session)) open_csv(record, state, resumed);
    return rank_0_is_well(session);
}

bool cli_diffuse_record_row(cli_diffuse_record *record, const svx_transient_state *state)
{
    cli_session *session = record->request->input.session;
    if (!record->request->csv) return true;
    if (cli_prints(session)) append_row(record, state);
    return rank_0_is_well(session);
}

bool cli_diffuse_record_frame(cli_diffuse_record *record, const svx_transient_state *state,
                              const svx_grid *grid, const svx_field *concentration)
{
    svx_output_array array = {.fields = {concentration}};
    return !record->series || cli_ok(record->request->input.session,
                                     svx_series_add(record->series, state->time, grid, 1, &array));
}

void cli_diffuse_record_close(cli_diffuse_record *record)
{
    cli_csv_close(&record->csv);
    svx_series_close(record->series);
}
