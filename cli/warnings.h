/* Warnings on their way to the user. Each is a sentence in a result's list "warnings"; the
 * terminal, JSON, CSV files and reports all take them from there. */
#ifndef SVX_CLI_WARNINGS_H
#define SVX_CLI_WARNINGS_H

#include <jansson.h>

#include <sparvox/sample.h>

#include "cli/session.h"

/* The library's, with options in place of the settings that they name. */
json_t *cli_warnings_of(const svx_warnings *warnings);
/* Appends those of `more` that `list` lacks. */
void cli_warnings_merge(json_t *list, const json_t *more);
/* Adds each warning among the `results` to `list`, once. Unless all have it, it says which do. */
void cli_warnings_gather(const json_t *results, json_t *list);
void cli_warnings_say(cli_session *session, const json_t *list);

/* As one cell of a CSV file, and back. */
json_t *cli_warnings_join(const json_t *list);
json_t *cli_warnings_split(const char *cell);

#endif
