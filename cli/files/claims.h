/* Who has which file, so that no output replaces an input or another output. `claims` begins as an
 * empty object. Local to the rank. */
#ifndef SVX_CLI_FILES_CLAIMS_H
#define SVX_CLI_FILES_CLAIMS_H

#include <jansson.h>

#include "cli/session.h"

/* Returns who has the file, however its path is spelled. If nobody has, `user` gets it: an option,
 * the words for an input, or NULL to only ask. */
const char *cli_claim(json_t *claims, const char *path, const char *user);
/* Claims `path`, unless it is NULL. Stops the session if another has it, or if it would be taken
 * for a slice of a folder that is an input. */
bool cli_claim_output(cli_session *session, json_t *claims, const char *option, const char *path);

#endif
