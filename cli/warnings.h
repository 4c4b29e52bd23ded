/* Lists of warnings, each a sentence. They are kept as Jansson's arrays of strings. */
#ifndef SVX_CLI_WARNINGS_H
#define SVX_CLI_WARNINGS_H

#include <jansson.h>

#include <sparvox/sample.h>

#include "cli/session.h"

/* The library's, with options in place of the settings that they name. */
json_t *cli_warnings_of(const svx_warnings *warnings);
bool cli_warnings_have(const json_t *list, const json_t *warning);
/* Appends those of `more` that `list` lacks. */
void cli_warnings_merge(json_t *list, const json_t *more);
void cli_warnings_say(cli_session *session, const json_t *list);

/* As one cell of a CSV file, and back. */
json_t *cli_warnings_join(const json_t *list);
json_t *cli_warnings_split(const char *cell);

#endif
