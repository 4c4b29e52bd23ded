/* Solving one sample after another on the session's context. */
#ifndef SVX_CLI_BATCH_WORKER_H
#define SVX_CLI_BATCH_WORKER_H

#include "cli/batch/result_cache.h"

typedef struct cli_worker {
    const cli_study *study;
    cli_cache *cache;
    bool is_alone;    /* it has one rank, and leaves a large sample to all ranks together */
    int rank;         /* in the job, if it works beside others; or else -1 */
    const char *path; /* the latest image, which stays open for further crops */
    svx_image *image;
    svx_selection selection;
    cli_labels labels;
} cli_worker;

/* Collective. A failure is said. The outcome stays cleared if the sample is too large for a worker
 * that is alone. */
void cli_worker_solve(cli_worker *worker, const cli_sample *sample, cli_outcome *outcome);
void cli_worker_end(cli_worker *worker);

#endif
