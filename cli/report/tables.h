/* A study's results as text. */
#ifndef SVX_CLI_REPORT_TABLES_H
#define SVX_CLI_REPORT_TABLES_H

#include "cli/batch/statistics.h"

/* Which of the two results to use for what, in lines. */
extern const char cli_advice_on_walls[];

/* A dash for NaN. With one digit, it is written as a power of ten. */
cli_digits cli_number_text(double value, int digits);
cli_digits cli_column_text(const cli_column *column, const cli_result *result);
/* Such as ", per m"; mostly empty. */
const char *cli_column_unit(const cli_study *study, const cli_column *column);

/* Its label and that unit. */
cli_spelling cli_column_heading(const cli_study *study, const cli_column *column);

void cli_print_image(const cli_study *study, cli_results results);
void cli_print_tensor(const cli_study *study, cli_results rows);
void cli_print_batch(const cli_study *study, cli_results results);
void cli_print_rev(const cli_rev_summary *rev);
void cli_print_profiles(const cli_study *study, cli_results results);
/* As CSV. A failure is said, and sets this rank's exit status. */
bool cli_save_profiles(const cli_study *study, cli_results results, const char *path);

#endif
