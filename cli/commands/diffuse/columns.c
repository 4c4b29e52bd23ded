/* The numbers that sparvox diffuse reports of each step. */
#include "cli/commands/diffuse/diffuse.h"
#include "cli/json.h"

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
