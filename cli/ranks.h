/* The little that the command's ranks tell each other outside the library. All are collective. */
#ifndef SVX_CLI_RANKS_H
#define SVX_CLI_RANKS_H

#include "cli/session.h"

/* Gives every rank the gravest exit status of any. */
bool cli_all_ranks_ok(cli_session *session);
/* Stops the run, and says why, unless every rank has. */
bool cli_all_have_memory(cli_session *session, bool has_memory);
/* Quicker, where only rank 0 can have failed: it alone looks at files. */
bool cli_rank_0_ok(cli_session *session);

#endif
