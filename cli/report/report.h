/* The pages of --report. Local to the rank. A failure is said, and sets its exit status. */
#ifndef SVX_CLI_REPORT_REPORT_H
#define SVX_CLI_REPORT_REPORT_H

#include <stdio.h>

#include "cli/batch/batch.h"
#include "cli/report/pictures.h"

bool cli_report_image(const cli_study *study, const json_t *outcome, const cli_pictures *pictures,
                      const char *path);
void cli_report_batch(const cli_study *study, const cli_findings *findings);

/* For all pages. The first names the phases, and any "shape" and "voxel_size" among the `facts`. */
void cli_report_subject(FILE *out, const cli_study *study, const json_t *facts);
void cli_report_values(FILE *out, const cli_input *input, svx_value_range range);
/* The edge of the scan's voxels in the user's unit; 0 if it has none. */
double cli_report_edge(const cli_study *study, const json_t *facts, size_t axis);
void cli_report_warnings(FILE *out, const json_t *warnings);
void cli_report_failures(FILE *out, const cli_findings *findings);
/* Begins a table with the cells `first`, and then the columns that it `shows`. */
void cli_report_headings(FILE *out, const cli_study *study, const char *first,
                         bool (*shows)(const cli_column *column));

#endif
