/* Parsing a command's options with argp, on every rank, with one message between them. */
#ifndef SVX_CLI_OPTIONS_H
#define SVX_CLI_OPTIONS_H

#include <argp.h>
#include <errno.h>

#include "cli/session.h"

/* Adds --backend, --json and --help to `command`, whose parser is given `input`. The help shows any
 * `changes` in place of the options of the same names, or nothing for one without a doc. False: the
 * run is over. */
bool cli_parse(cli_session *session, const struct argp *command, const struct argp_option *changes,
               int argc, char **argv, void *input);
/* The help of the command that cli_parse is parsing, with its `changes`. */
void cli_print_help(FILE *out, const struct argp_state *state, const struct argp_option *changes,
                    bool only_names);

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

/* --timings, as a child parser whose input is the session. */
extern const struct argp cli_timings_option;
/* After a command that was asked for them: prints their table, or adds them to its JSON and prints
 * that. Collective. */
void cli_timings_report(cli_session *session);

#endif
