/* What sparvox rev makes of its cubes. */
#ifndef SVX_CLI_COMMANDS_REV_SUMMARY_H
#define SVX_CLI_COMMANDS_REV_SUMMARY_H

#include "cli/batch/batch.h"

/* Adds "results" by size and axis to the `summary`, which it takes over. Then prints it, and
 * writes any plot and report. */
void cli_rev_present(const cli_study *study, const cli_findings *findings, json_t *summary);

/* The edge of a cube of `size` voxels in the user's unit, or in voxels if there is none. Where the
 * voxels' edges differ, it is that of a true cube of the same volume. */
double cli_rev_edge(const cli_study *study, const json_t *summary, double size);

/* The plot and the report. A failure is said, and sets this rank's exit status. */
void cli_rev_save_plot(const cli_study *study, const json_t *summary);
void cli_rev_save_report(const cli_study *study, const cli_findings *findings,
                         const json_t *summary);

#endif
