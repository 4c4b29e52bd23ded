/* An electrode's parameters in a file of the Battery Parameter eXchange format. A failure is said,
 * and sets this rank's exit status. */
#ifndef SVX_CLI_FILES_BPX_H
#define SVX_CLI_FILES_BPX_H

#include "cli/batch/results.h"

/* Refuses a file that is there but cannot take them. */
bool cli_bpx_check(const cli_study *study, const char *path);
/* Changes only these parameters of a file that is there. */
bool cli_bpx_save(const cli_study *study, const cli_result *result, const char *path);

#endif
