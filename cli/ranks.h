/* The little that the command's ranks tell each other outside the library. All are collective. */
#ifndef SVX_CLI_RANKS_H
#define SVX_CLI_RANKS_H

#include <jansson.h>

#include "cli/session.h"

/* Gives every rank the gravest exit status of any. */
bool cli_all_are_well(cli_session *session);
/* If any rank has not, the run stops and says so. */
bool cli_all_have_memory(cli_session *session, bool has_memory);
/* Quicker, where only rank 0 can have failed: it alone looks at files. */
bool cli_rank_0_is_well(cli_session *session);
/* Adds the members of every other rank's `object` to rank 0's. */
void cli_json_gather(cli_session *session, json_t *object);

#endif
