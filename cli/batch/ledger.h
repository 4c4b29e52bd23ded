/* The file of --csv: a row for each result, under a key by which a later run knows it again. The
 * key is a hash of the image's name and contents, the settings, any crop, and the axis. Beside
 * it, a batch keeps a receipt for each file that an image has of its own. Local to the rank. */
#ifndef SVX_CLI_BATCH_LEDGER_H
#define SVX_CLI_BATCH_LEDGER_H

#include <limits.h>

#include <sparvox/output.h>

#include "cli/batch/study.h"
#include "cli/files/csv.h"

typedef struct cli_ledger {
    const cli_study *study;
    svx_context *job; /* of all ranks, which holds the lock */
    cli_message loss; /* of that lock, once it is noticed */
    cli_csv csv, receipts;
    char receipts_path[PATH_MAX];
    json_t *earlier; /* the rows of both found on opening, by key; NULL unless it is open */
    char *settings;
    const char *hashed_path; /* the latest image, and the hash of its contents */
    uint64_t contents;
} cli_ledger;

/* Refuses a second copy of the study, and a folder that the ranks do not share. Other studies may
 * use the same file meanwhile. Collective. */
bool cli_ledger_lock(const cli_study *study, svx_lock **lock);
/* Once it has not, the ledger takes no more rows. It says nothing. */
bool cli_ledger_has_lock(cli_ledger *ledger);

/* Without --csv the ledger stays closed, finds nothing and takes nothing. */
bool cli_ledger_open(const cli_study *study, svx_context *job, cli_ledger *ledger);
void cli_ledger_close(cli_ledger *ledger);

/* Precedes the calls below for the samples of that image. */
void cli_ledger_note_image(cli_ledger *ledger, const char *path, const svx_image *image);
/* Whether an earlier run left that result. If so, adds its columns to `result`. */
bool cli_ledger_find(cli_ledger *ledger, const cli_sample *sample, int axis, json_t *result);
/* A failure is said and sets the exit status, but the run goes on: its results are still printed.
 */
void cli_ledger_add(cli_ledger *ledger, const cli_sample *sample, int axis, json_t *result);

/* Whether the sample's own files all hold what an earlier batch wrote for the same request. */
bool cli_ledger_find_files(cli_ledger *ledger, const cli_sample *sample);
void cli_ledger_add_files(cli_ledger *ledger, const cli_sample *sample);

#endif
