/* Keeps an output from replacing an input or another output. `used_paths` maps each file to its
 * user, and begins as an empty object. Local to the rank. */
#ifndef SVX_CLI_FILES_PATH_CONFLICTS_H
#define SVX_CLI_FILES_PATH_CONFLICTS_H

#include <jansson.h>

#include "cli/session.h"

/* Returns the file's user, however its path is spelled. If it has none yet, returns NULL and
 * records `user`: an option, or words such as "an image". A NULL `user` records nothing. */
const char *cli_paths_add(json_t *used_paths, const char *path, const char *user);
/* Records `path`, unless it is NULL. Stops the session if the file is in use, or if it would be
 * taken for a slice of a folder that is an input. */
bool cli_paths_add_output(cli_session *session, json_t *used_paths, const char *option,
                          const char *path);

#endif
