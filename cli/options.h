/* Parsing a command's options with argp, on every rank, with one message between them. */
#ifndef SVX_CLI_OPTIONS_H
#define SVX_CLI_OPTIONS_H

#include <argp.h>
#include <errno.h>

#include "cli/session.h"

/* Adds --backend, --json and --help to `command`, whose parser is given `input`. False: the run is
 * over. */
bool cli_parse(cli_session *session, const struct argp *command, int argc, char **argv,
               void *input);

/* For a parser to return. */
#define cli_refuse(session, ...) (cli_stop(session, CLI_BAD_USAGE, __VA_ARGS__) ? 0 : EINVAL)

/* Arguments that several commands take. Each refuses a bad one, and returns what a parser should.
 */
error_t cli_parse_whole(cli_session *session, const char *option, const char *argument,
                        int64_t least, int64_t most, int64_t *value);
error_t cli_parse_int(cli_session *session, const char *option, const char *argument, int least,
                      int most, int *value);
error_t cli_parse_shape(cli_session *session, const char *argument, int64_t shape[3]);
/* `*path` is NULL until then. An `ending`, if not NULL, keeps "--report *.tif" from replacing the
 * first scan. */
error_t cli_parse_file(cli_session *session, const char *option, const char *argument,
                       const char *ending, const char **path);
/* The argument of --tol, for a solver of diffusion. */
error_t cli_parse_tolerance(cli_session *session, const char *argument, double *tolerance);
/* The argument of --only, which must name one of the two fields. It is put in lower case. */
error_t cli_check_only(cli_session *session, char *argument, const char *scalar,
                       const char *vector);

#endif
