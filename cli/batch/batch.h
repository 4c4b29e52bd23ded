/* Working through a study's samples: small ones a rank each, then the others on all ranks. */
#ifndef SVX_CLI_BATCH_BATCH_H
#define SVX_CLI_BATCH_BATCH_H

#include "cli/batch/study.h"

/* What a study has found. It is complete on rank 0. */
typedef struct cli_findings {
    json_t *outcomes; /* one for each sample, as from cli_worker_solve */
    json_t *results;  /* theirs in one list */
    json_t *failures; /* the "input" and "message" of each that has one */
    json_t *warnings; /* as from cli_warnings_gather */
    size_t peak_bytes;
} cli_findings;

/* Collective. A failed sample sets the exit status, and the rest go on. False: nothing was solved,
 * and there is no more to say. */
bool cli_batch_run(const cli_study *study, cli_findings *findings);
void cli_findings_free(cli_findings *findings);

/* Prints `fields`, which it takes over, between those that every study has. */
void cli_findings_print_json(const cli_study *study, const cli_findings *findings, json_t *fields);

#endif
