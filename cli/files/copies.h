#ifndef SVX_CLI_FILES_COPIES_H
#define SVX_CLI_FILES_COPIES_H

#include "cli/batch/study.h"

/* Stops the session if an image of a batch differs between the ranks, or only some have it. The
 * library compares an image that all ranks open, but in a batch each opens its own. Collective. */
bool cli_check_copies(const cli_study *study);

#endif
