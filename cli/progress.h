/* Progress on standard error, once a run has lasted a while: a bar on a terminal, lines in a log.
 */
#ifndef SVX_CLI_PROGRESS_H
#define SVX_CLI_PROGRESS_H

#include <stdio.h>

#include <sparvox/core.h>

typedef struct cli_progress {
    FILE *err; /* NULL shows nothing */
    double began, next_report;
    bool on_terminal, bar_is_drawn;
} cli_progress;

/* Seconds on a monotonic clock. */
double cli_now(void);

/* `progress` must last as long as the context works. */
void cli_progress_start(cli_progress *progress, svx_context *ctx, FILE *err);
/* For work of the command's own. `user` is the cli_progress. */
void cli_progress_tell(void *user, const char *stage, double fraction);
/* Takes the bar away, before anything else is printed. */
void cli_progress_clear(cli_progress *progress);

#endif
