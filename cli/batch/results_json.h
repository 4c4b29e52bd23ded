/* A study's results as JSON. */
#ifndef SVX_CLI_BATCH_RESULTS_JSON_H
#define SVX_CLI_BATCH_RESULTS_JSON_H

#include "cli/batch/results.h"

/* Without `is_whole`, it leaves out the history and what a group of cubes says of them all. */
json_t *cli_result_as_json(const cli_study *study, const cli_result *result, bool is_whole);
/* Adds "principal_values" and "principal_axes". */
void cli_json_add_principal_axes(json_t *object, const cli_result *result);
/* Prints `fields`, which it takes over, between those that every study has. */
void cli_batch_print_json(const cli_study *study, const cli_batch_results *batch, json_t *fields);

#endif
