/* What sparvox diffuse reports of each step, and at its end. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands/diffuse/diffuse.h"
#include "cli/json.h"
#include "cli/warnings.h"

const char *const cli_diffuse_columns[] = {"step",    "time",    "mean",
                                           "uptake",  "inflow",  "outflow",
                                           "decayed", "reacted", "mass_balance_error",
                                           NULL};

json_t *cli_diffuse_state_as_json(const svx_transient_state *state)
{
    const double values[] = {
        state->time,    state->mean,    state->uptake,  state->inflow,
        state->outflow, state->decayed, state->reacted, state->mass_balance_error};
    json_t *object = json_object();
    for (size_t i = 1; cli_diffuse_columns[i]; i++)
        json_object_set_new(object, cli_diffuse_columns[i], cli_json_real(values[i - 1]));
    return object;
}

json_t *cli_diffuse_warnings(const cli_diffuse_run *run)
{
    svx_warnings of_run = svx_transient_warnings(run->transient, &run->state);
    json_t *list = cli_warnings_of(&run->of_image), *more = cli_warnings_of(&of_run);
    json_array_extend(list, more);
    json_decref(more);
    return list;
}

static void print_table(const cli_diffuse_run *run, const char *checksum)
{
    const cli_input *input = &run->request.input;
    const svx_transient_state *state = &run->state;
    FILE *out = input->session->out;
    cli_print_subject(input, input->path, &run->scan);
    fputs("\n\n", out);
    fprintf(out, "%-20s%.15g%s, after %" PRId64 " step%s\n", "time", state->time,
            input->has_unit ? " s" : "", state->steps, state->steps == 1 ? "" : "s");
    fprintf(out, "%-20s%#.7g\n", "mean concentration", state->mean);
    const char *names[] = {"uptake", "inflow", "outflow", "decayed", "reacted"};
    double amounts[] = {state->uptake, state->inflow, state->outflow, state->decayed,
                        state->reacted};
    for (int i = 0; i < 5; i++)
        fprintf(out, "%-20s%.7g%s\n", names[i], amounts[i], input->has_unit ? " (c x m^3)" : "");
    fprintf(out, "%-20s%.0e\n%-20s%s\n", "mass balance error", state->mass_balance_error,
            "checksum", checksum);
}

static void print_json(const cli_diffuse_run *run, json_t *warnings, const char *checksum,
                       size_t peak_bytes)
{
    const cli_input *input = &run->request.input;
    json_t *all = json_pack("{so}", "input", cli_json_text(input->path));
    cli_json_add_scan(all, input, &run->scan);
    json_object_set(all, "warnings", warnings);
    // clang-format off
    json_object_update_new(all, json_pack("{ss ss* sf sb sI sI sI ss}",
                            "length_unit", cli_length_unit(input),
                            "walls", cli_walls_name(run->request.problem.walls),
                            "tolerance", run->request.problem.tolerance,
                            "finished", run->finished,
                            "steps", (json_int_t)run->state.steps,
                            "resumed_at_step", (json_int_t)run->resumed_at_step,
                            "iterations", (json_int_t)run->state.iterations,
                            "checksum", checksum));
    // clang-format on
    json_object_update_new(all, cli_diffuse_state_as_json(&run->state));
    cli_json_print_run(input->session, run->read_seconds, peak_bytes, all);
}

bool cli_diffuse_report(const cli_diffuse_run *run)
{
    cli_session *session = run->session;
    uint64_t bits = 0;
    if (!cli_ok(session, svx_field_checksum(run->concentration, &bits))) return false;
    size_t peak_bytes = svx_context_peak_bytes(session->ctx);
    if (!cli_prints(session)) return true;
    cli_progress_clear(&session->progress);
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, bits);
    json_t *warnings = cli_diffuse_warnings(run);
    if (session->json)
        print_json(run, warnings, checksum, peak_bytes);
    else
        print_table(run, checksum);
    fflush(session->out);
    cli_warnings_say(session, warnings);
    json_decref(warnings);
    return true;
}
