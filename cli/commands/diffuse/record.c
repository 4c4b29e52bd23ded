/* The files that sparvox diffuse adds to as it goes. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/commands/diffuse/diffuse.h"
#include "cli/warnings.h"

/* The column of warnings is added only once there is one. */
static bool append_row(cli_diffuse_run *run)
{
    static const char *const of_warnings[] = {"warnings", NULL};
    json_t *row = cli_diffuse_state_as_json(&run->state), *list = cli_diffuse_warnings(run);
    json_object_set_new(row, "step", json_integer(run->state.steps));
    json_object_set_new(row, "warnings", cli_warnings_join(list));
    bool ok =
        (json_array_size(list) == 0 || cli_csv_add_columns(run->session, &run->csv, of_warnings)) &&
        cli_csv_append(run->session, &run->csv, row);
    if (ok) cli_diffuse_mark_csv(run); /* each time, since a new column makes a new file */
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

static bool check_both(cli_diffuse_run *run, size_t *kept)
{
    const cli_diffuse_request *r = &run->request;
    return (!r->csv || (cli_csv_read(run->session, r->csv, cli_diffuse_columns, &run->csv) &&
                        cli_diffuse_check_csv(run, kept))) &&
           (!r->output || cli_diffuse_check_series(run));
}

static bool rewind_csv(cli_diffuse_run *run, size_t kept)
{
    if (run->is_resumed && kept == 0)
        cli_say(run->session, "%s has no earlier rows, so it begins at step %" PRId64,
                run->csv.path, run->state.steps);
    return cli_csv_keep(run->session, &run->csv, kept) && (kept > 0 || append_row(run));
}

/* Neither file changes unless both are this run's. */
bool cli_diffuse_record_open(cli_diffuse_run *run)
{
    const cli_diffuse_request *r = &run->request;
    cli_session *session = run->session;
    size_t kept = 0;
    if (cli_prints(session)) check_both(run, &kept);
    if (!cli_rank_0_ok(session)) return false;
    double until = run->is_resumed ? last_kept_time(r, &run->state) : -INFINITY;
    if (r->output &&
        !cli_ok(session, svx_series_open(session->ctx, r->output, until, &run->series)))
        return false;
    if (!r->csv) return true;
    if (cli_prints(session)) rewind_csv(run, kept);
    return cli_rank_0_ok(session);
}

bool cli_diffuse_record_locate(cli_diffuse_run *run)
{
    uint64_t old = run->csv_place;
    if (!run->request.csv) return false;
    if (cli_prints(run->session)) run->csv_place = cli_diffuse_place_csv(&run->request);
    svx_context_broadcast(run->session->ctx, 0, &run->csv_place, sizeof run->csv_place);
    return run->csv_place != old;
}

bool cli_diffuse_record_row(cli_diffuse_run *run)
{
    if (!run->request.csv) return true;
    if (cli_prints(run->session)) append_row(run);
    return cli_rank_0_ok(run->session);
}

static bool writes(const cli_diffuse_request *request, const char *field)
{
    return !request->only_field || strcmp(request->only_field, field) == 0;
}

static svx_status make_flux(const cli_diffuse_run *run, svx_field *flux[3])
{
    static const char *const names[] = {"flux z", "flux y", "flux x"};
    for (int axis = 0; axis < 3; axis++)
        CLI_TRY(svx_field_create(run->grid, names[axis], SVX_F32, NAN, &flux[axis]));
    return svx_transient_flux(run->transient, run->concentration, flux);
}

/* The flux lasts only for its frame, and so stays out of the checkpoints. */
bool cli_diffuse_record_frame(cli_diffuse_run *run)
{
    if (!run->series || run->framed_steps == run->state.steps) return true;
    run->framed_steps = run->state.steps;
    svx_field *flux[3] = {0};
    svx_output_array arrays[2];
    size_t count = 0;
    svx_status status = SVX_OK;
    if (writes(&run->request, CLI_CONCENTRATION))
        arrays[count++] = (svx_output_array){.fields = {run->concentration}};
    if (writes(&run->request, CLI_FLUX)) {
        status = make_flux(run, flux);
        arrays[count++] = (svx_output_array){CLI_FLUX, {flux[0], flux[1], flux[2]}};
    }
    if (status == SVX_OK)
        status = svx_series_add(run->series, run->state.time, run->grid, count, arrays);
    if (status == SVX_OK && run->state.steps == 0 && cli_prints(run->session))
        cli_diffuse_mark_series(run);
    for (int axis = 0; axis < 3; axis++) svx_field_destroy(flux[axis]);
    return cli_ok(run->session, status);
}
