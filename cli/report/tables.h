/* A study's results as text. */
#ifndef SVX_CLI_REPORT_TABLES_H
#define SVX_CLI_REPORT_TABLES_H

#include "cli/batch/study.h"
#include "cli/numbers.h"

/* A dash for null. */
cli_digits cli_number_text(const json_t *number, int digits);
cli_digits cli_column_text(const cli_column *column, const json_t *result);
/* Such as ", per m"; mostly empty. */
const char *cli_column_unit(const cli_study *study, const cli_column *column);
int cli_column_width(const cli_column *column, int least);

typedef struct cli_shape_words {
    char text[80];
} cli_shape_words;
cli_shape_words cli_shape_text(const json_t *shape);

/* Begins a line with the "input" and the "shape" among the `facts`. */
void cli_print_subject(const cli_input *input, const json_t *facts);
void cli_print_image(const cli_study *study, const json_t *results);
void cli_print_batch(const cli_study *study, const json_t *results);
void cli_print_profiles(const cli_study *study, const json_t *results);
/* As CSV. A failure is said, and sets this rank's exit status. */
bool cli_save_profiles(const cli_study *study, const json_t *results, const char *path);

#endif
