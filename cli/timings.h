/* --timings: time, messages and bytes by phase and multigrid level. */
#ifndef SVX_CLI_TIMINGS_H
#define SVX_CLI_TIMINGS_H

#include "cli/options.h"

/* A child parser whose input is the session. */
extern const struct argp cli_timings_option;

/* After a command that was asked for them: prints their table, or adds them to its JSON and prints
 * that. Collective. */
void cli_timings_report(cli_session *session);

#endif
