/* Solving one sample after another on the session's context. */
#ifndef SVX_CLI_BATCH_WORKER_H
#define SVX_CLI_BATCH_WORKER_H

#include "cli/batch/ledger.h"

typedef struct cli_worker {
    const cli_study *study;
    cli_ledger *ledger;
    bool has_helpers; /* it has one rank, and may leave a large sample to all of them */
    int rank;         /* in the job, if it works beside others; or else -1 */
    const char *path; /* the latest image, which stays open for further crops */
    svx_image *image;
    svx_selection selection;
} cli_worker;

/* Collective. Returns the sample's outcome, which is complete on rank 0: "input", the facts of
 * cli_scan_as_json, "read_seconds", "results" and, after a failure that it has said, "message".
 * NULL if it leaves the sample to the helpers. */
json_t *cli_worker_solve(cli_worker *worker, const cli_sample *sample);
void cli_worker_end(cli_worker *worker);

#endif
