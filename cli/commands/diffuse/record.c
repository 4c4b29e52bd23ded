/* The files that sparvox diffuse adds to as it goes. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/commands/diffuse/diffuse.h"
#include "cli/json.h"
#include "cli/warnings.h"

/* The column of warnings is added only once there is one. */
json_t *cli_diffuse_warnings(const cli_diffuse_record *record, const svx_transient_state *state)
{
    svx_warnings of_run = svx_transient_warnings(record->transient, state);
    json_t *list = cli_warnings_of(&record->of_image);
    json_t *more = cli_warnings_of(&of_run);
    json_array_extend(list, more);
    json_decref(more);
    return list;
}

static bool append_row(cli_diffuse_record *record, const svx_transient_state *state)
{
    static const char *const of_warnings[] = {"warnings", NULL};
    cli_session *session = record->request->input.session;
    json_t *row = cli_diffuse_state_as_json(state), *list = cli_diffuse_warnings(record, state);
    json_object_set_new(row, "step", json_integer(state->steps));
    json_object_set_new(row, "warnings", cli_warnings_join(list));
    bool ok =
        (json_array_size(list) == 0 || cli_csv_add_columns(session, &record->csv, of_warnings)) &&
        cli_csv_append(session, &record->csv, row);
    if (ok) cli_diffuse_mark_csv(record); /* each time, since a new column makes a new file */
    json_decref(list);
    json_decref(row);
    return ok;
}

/* A frame between the multiples of --output-every only marked where a run ended. This run goes
 * further, and drops it. */
static double last_kept_time(const cli_diffuse_request *r, const svx_transient_state *state)
{
    bool is_between = r->has_output_every && state->steps % r->output_every != 0;
    return is_between ? nextafter(state->time, -INFINITY) : state->time;
}

bool cli_diffuse_record_lock(cli_diffuse_record *record)
{
    const cli_diffuse_request *r = record->request;
    cli_session *session = r->input.session;
    return !r->csv || cli_ok(session, svx_lock_take(session->ctx, r->csv, 0, &record->csv_lock));
}

static bool check_both(cli_diffuse_record *record, const svx_transient_state *state, bool resumed,
                       size_t *kept)
{
    const cli_diffuse_request *r = record->request;
    return (!r->csv || (cli_csv_read(r->input.session, r->csv, cli_diffuse_columns, &record->csv) &&
                        cli_diffuse_check_csv(record, state, resumed, kept))) &&
           (!r->output || cli_diffuse_check_series(record, resumed));
}

static bool rewind_csv(cli_diffuse_record *record, const svx_transient_state *state, bool resumed,
                       size_t kept)
{
    cli_session *session = record->request->input.session;
    if (resumed && kept == 0)
        cli_say(session, "%s has no earlier rows, so it begins at step %" PRId64, record->csv.path,
                state->steps);
    return cli_csv_keep(session, &record->csv, kept) && (kept > 0 || append_row(record, state));
}

/* Neither file changes unless both are this run's. */
bool cli_diffuse_record_open(cli_diffuse_record *record, const svx_transient_state *state,
                             bool resumed)
{
    const cli_diffuse_request *r = record->request;
    cli_session *session = r->input.session;
    size_t kept = 0;
    if (cli_prints(session)) check_both(record, state, resumed, &kept);
    if (!cli_rank_0_ok(session)) return false;
    double until = resumed ? last_kept_time(r, state) : -INFINITY;
    if (r->output &&
        !cli_ok(session, svx_series_open(session->ctx, r->output, until, &record->series)))
        return false;
    if (!r->csv) return true;
    if (cli_prints(session)) rewind_csv(record, state, resumed, kept);
    return cli_rank_0_ok(session);
}

bool cli_diffuse_record_locate(cli_diffuse_record *record)
{
    const cli_diffuse_request *r = record->request;
    uint64_t old = record->csv_place;
    if (!r->csv) return false;
    if (cli_prints(r->input.session)) record->csv_place = cli_diffuse_place_csv(r);
    svx_context_broadcast(r->input.session->ctx, 0, &record->csv_place, sizeof record->csv_place);
    return record->csv_place != old;
}

bool cli_diffuse_record_row(cli_diffuse_record *record, const svx_transient_state *state)
{
    cli_session *session = record->request->input.session;
    if (!record->request->csv) return true;
    if (cli_prints(session)) append_row(record, state);
    return cli_rank_0_ok(session);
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
    if (status == SVX_OK && state->steps == 0 && cli_prints(r->input.session))
        cli_diffuse_mark_series(record);
    for (int axis = 0; axis < 3; axis++) svx_field_destroy(flux[axis]);
    return cli_ok(r->input.session, status);
}

void cli_diffuse_record_close(cli_diffuse_record *record)
{
    cli_csv_close(&record->csv);
    svx_series_close(record->series);
    svx_lock_release(record->csv_lock);
}
