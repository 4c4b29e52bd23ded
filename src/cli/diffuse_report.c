#include <inttypes.h>
#include <stdio.h>

#include "src/cli/diffuse.h"
#include "src/cli/json.h"

static void print_table(const cli_input *input, const svx_transient_state *state,
                        const char *checksum)
{
    printf("%s: %" PRId64 " x %" PRId64 " x %" PRId64 " voxels (z, y, x)\n\n", input->path,
           input->shape[0], input->shape[1], input->shape[2]);
    printf("%-20s%.15g%s, after %" PRId64 " step%s\n", "time", state->time,
           input->has_unit ? " s" : "", state->steps, state->steps == 1 ? "" : "s");
    printf("%-20s%#.7g\n", "mean concentration", state->mean);
    const char *names[] = {"uptake", "inflow", "outflow", "decayed", "reacted"};
    double amounts[] = {state->uptake, state->inflow, state->outflow, state->decayed,
                        state->reacted};
    for (int i = 0; i < 5; i++)
        printf("%-20s%.7g%s\n", names[i], amounts[i], input->has_unit ? " (c x m^3)" : "");
    printf("%-20s%.0e\n%-20s%s\n", "mass balance error", state->mass_balance_error, "checksum",
           checksum);
}

static void print_json(const cli_diffuse_request *request, const cli_diffuse_outcome *outcome,
                       const char *checksum, size_t peak_bytes)
{
    const cli_input *input = &request->input;
    // clang-format off
    json_t *all = json_pack("{so so so* ss sf sb sI sI sI ss}",
                            "input", cli_json_text(input->path),
                            "shape", cli_json_shape(input->shape),
                            "voxel_size", cli_json_voxel_size(input->selection.spacing),
                            "length_unit", cli_length_unit(input),
                            "tolerance", request->problem.tolerance,
                            "finished", outcome->finished,
                            "steps", (json_int_t)outcome->state.steps,
                            "resumed_at_step", (json_int_t)outcome->resumed_at_step,
                            "iterations", (json_int_t)outcome->state.iterations,
                            "checksum", checksum);
    // clang-format on
    json_object_update_new(all, cli_diffuse_state_as_json(&outcome->state));
    cli_json_print_run(input->session, input->read_seconds, peak_bytes, all);
}

/* A face's flow is a small difference times a conductance, so a very long step magnifies its error.
 */
static void warn_of_imbalance(const cli_diffuse_request *request, const svx_transient_state *state)
{
    if (state->mass_balance_error <= 1e-3) return;
    cli_say(request->input.session,
            "the mass balance is off by %.0e, so do not trust the amounts; shorten --dt or tighten "
            "--tol%s",
            state->mass_balance_error,
            request->input.has_unit ? ". With --voxel, the D of --phase V=D is in m^2/s" : "");
}

void cli_diffuse_report(const cli_diffuse_request *request, const cli_diffuse_outcome *outcome)
{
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
    fflush(stdout);
    warn_of_imbalance(request, &outcome->state);
}
