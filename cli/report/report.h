/* The pages of --report. Local to the rank. A failure is said, and sets its exit status. */
#ifndef SVX_CLI_REPORT_REPORT_H
#define SVX_CLI_REPORT_REPORT_H

#include <stdio.h>

#include "cli/batch/statistics.h"
#include "cli/report/pictures.h"

bool cli_report_image(const cli_study *study, cli_outcome *outcome, const cli_pictures *pictures,
                      const char *path);
void cli_report_batch(const cli_study *study, const cli_batch_results *batch);
void cli_report_rev(const cli_rev_summary *rev);
void cli_report_rev_plot(const cli_rev_summary *rev); /* the SVG file of --plot */

/* Parts of those pages. The first names the phases, and describes the `scan` unless it is NULL. */
void cli_report_subject(FILE *out, const cli_study *study, const cli_scan *scan);
void cli_report_values(FILE *out, const cli_input *input, svx_value_range range);
void cli_report_warnings(FILE *out, const json_t *warnings);
void cli_report_failures(FILE *out, const cli_study *study, const cli_batch_results *batch);
/* Begins a table with the cells `first`, and then the labels of the `columns`. */
void cli_report_headings(FILE *out, const cli_study *study, const char *first,
                         const cli_column *columns);
/* Ends a table, and describes the property's method below it. */
void cli_report_method(FILE *out, const cli_study *study);

#endif
