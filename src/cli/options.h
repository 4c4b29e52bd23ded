/* Parsing a command's options with argp, on every rank, with one message between them. */
#ifndef SVX_CLI_OPTIONS_H
#define SVX_CLI_OPTIONS_H

#include <argp.h>
#include <errno.h>

#include "src/cli/session.h"

/* Adds --json and --help to `command`, whose parser is given `input`. False: the run is over. */
bool cli_parse(cli_session *session, const struct argp *command, int argc, char **argv,
               void *input);

/* For a parser to return. */
#define cli_refuse(session, ...) (cli_stop(session, CLI_BAD_USAGE, __VA_ARGS__) ? 0 : EINVAL)

/* The argument of --tol, for a solver of diffusion. */
error_t cli_parse_tolerance(cli_session *session, const char *argument, double *tolerance);
/* The argument of --only, which must name one of the two fields. */
error_t cli_check_only(cli_session *session, const char *argument, const char *scalar,
                       const char *vector);

/* --backend, as a child parser whose input is the session. */
extern const struct argp cli_backend_options;

#endif
