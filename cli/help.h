#ifndef SVX_CLI_HELP_H
#define SVX_CLI_HELP_H

#include <argp.h>

#include "cli/session.h"

/* The help of the command that cli_parse is parsing, with the session's `help_changes`. */
void cli_print_help(const cli_session *session, const struct argp_state *state, bool only_names);

#endif
