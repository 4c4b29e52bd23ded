/* Working through a study's samples: small ones a rank each, then the others on all ranks. */
#ifndef SVX_CLI_BATCH_BATCH_H
#define SVX_CLI_BATCH_BATCH_H

#include "cli/batch/results.h"

/* Collective. A failed sample sets the exit status, and the rest go on. Returns true on the rank
 * that is to print, if there is anything to print. */
bool cli_batch_run(const cli_study *study, cli_batch_results *results);
void cli_batch_results_free(const cli_study *study, cli_batch_results *results);

#endif
