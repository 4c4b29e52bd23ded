#include <inttypes.h>
#include <stdio.h>

#include "cli/commands/diffuse/diffuse.h"
#include "cli/json.h"
#include "cli/warnings.h"

static void print_table(const cli_input *input, const svx_transient_state *state,
                        const char *checksum)
{
    FILE *out = input->session->out;
    cli_print_subject(input, input->path, &input->scan);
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

static void print_json(const cli_diffuse_request *request, const cli_diffuse_outcome *outcome,
                       const char *checksum, size_t peak_bytes)
{
    const cli_input *input = &request->input;
    bool is_bare = request->problem.walls == SVX_WALLS_VOXEL;
    json_t *all = json_pack("{so}", "input", cli_json_text(input->path));
    cli_json_add_scan(all, input, &input->scan);
    json_object_set(all, "warnings", outcome->warnings);
    // clang-format off
    json_object_update_new(all, json_pack("{ss ss* sf sb sI sI sI ss}",
                            "length_unit", cli_length_unit(input),
                            "walls", is_bare ? "voxel" : NULL,
                            "tolerance", request->problem.tolerance,
                            "finished", outcome->finished,
                            "steps", (json_int_t)outcome->state.steps,
                            "resumed_at_step", (json_int_t)outcome->resumed_at_step,
                            "iterations", (json_int_t)outcome->state.iterations,
                            "checksum", checksum));
    // clang-format on
    json_object_update_new(all, cli_diffuse_state_as_json(&outcome->state));
    cli_json_print_run(input->session, input->read_seconds, peak_bytes, all);
}

void cli_diffuse_report(const cli_diffuse_request *request, const cli_diffuse_outcome *outcome)
{
    FILE *out = request->input.session->out;
    cli_session *session = request->input.session;
    size_t peak_bytes = svx_context_peak_bytes(session->ctx);
    if (!cli_prints(session)) return;
    cli_progress_clear(&session->progress);
    char checksum[17];
    snprintf(checksum, sizeof checksum, "%016" PRIx64, outcome->checksum);
    if (session->json)
        print_json(request, outcome, checksum, peak_bytes);
    else
        print_table(&request->input, &outcome->state, checksum);
    fflush(out);
    cli_warnings_say(session, outcome->warnings);
}
