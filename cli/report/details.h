/* The tables and figures that a property describes for its details. */
#ifndef SVX_CLI_REPORT_DETAILS_H
#define SVX_CLI_REPORT_DETAILS_H

#include "cli/batch/results.h"

/* Both do nothing for a result without details. */
void cli_print_details(const cli_study *study, const cli_result *result);
void cli_report_details(FILE *out, const cli_study *study, const cli_result *result);

#endif
