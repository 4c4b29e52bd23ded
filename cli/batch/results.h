/* What a study finds: a row for each sample and axis. Tables, reports, CSV and JSON read these. */
#ifndef SVX_CLI_BATCH_RESULTS_H
#define SVX_CLI_BATCH_RESULTS_H

#include "cli/batch/study.h"

typedef struct cli_result {
    const cli_sample *sample;
    const cli_scan *scan;
    int axis;
    bool is_cached; /* it comes from the CSV file, and so has only values and warnings */
    /* Values that are not finite are NaN here, and all that it points to is from malloc. */
    svx_property_result solved;
    json_t *warnings; /* a list of strings, in place of those in `solved` */
} cli_result;

typedef struct cli_results {
    cli_result *begin, *end;
} cli_results;

/* One sample's results. Only a rank that prints keeps their histories, profiles and any failure. */
typedef struct cli_outcome {
    const cli_sample *sample; /* NULL until the sample is done */
    cli_scan scan;
    cli_labels labels; /* if they are its phases */
    double read_seconds;
    char *failure; /* its message, or NULL */
    size_t failure_bytes, count;
    cli_result results[3];
} cli_outcome;

/* Complete on rank 0 only. */
typedef struct cli_batch_results {
    cli_outcome *outcomes; /* one for each sample */
    cli_results all;       /* shallow copies of their results */
    size_t failures, peak_bytes;
    json_t *warnings; /* as from cli_results_add_warnings */
} cli_batch_results;

/* Collective. A failed sample sets the exit status, and the rest go on. Returns true on the rank
 * that is to print, if there is anything to print. */
bool cli_batch_run(const cli_study *study, cli_batch_results *results);
void cli_batch_results_free(const cli_study *study, cli_batch_results *results);

static inline size_t cli_results_count(cli_results results)
{
    return (size_t)(results.end - results.begin);
}

static inline cli_results cli_results_of(cli_outcome *outcome)
{
    return (cli_results){outcome->results, outcome->results + outcome->count};
}

static inline double cli_value(const cli_result *result, const cli_column *column)
{
    return result->solved.values[column->index];
}

static inline double cli_seconds_of(const cli_result *result)
{
    const svx_property_result *r = &result->solved;
    return r->setup_seconds + r->solve_seconds + r->smooth_setup_seconds + r->smooth_solve_seconds;
}

/* The index of the first column that has the trait, or else the number of columns. */
size_t cli_column_with(const cli_study *study, unsigned trait);
/* Its value; NaN if there is none. */
double cli_value_with(const cli_study *study, const cli_result *result, unsigned trait);

static inline bool cli_is_blocked(const cli_study *study, const cli_result *result)
{
    return cli_value_with(study, result, SVX_COLUMN_UNKNOWNS) == 0;
}

/* Copies the parts that are still borrowed: those of a result from the solver, or the message. A
 * lack of memory is said, sets this rank's exit status, and leaves the part empty. */
void cli_result_keep(cli_session *session, cli_result *result);
void cli_outcome_keep_failure(cli_session *session, cli_outcome *outcome, const char *message);
/* Both leave it cleared. */
void cli_result_free(cli_result *result);
void cli_outcome_free(cli_outcome *outcome);
/* Gives rank 0 the outcomes that the other ranks have. Collective, and so is a failure. */
bool cli_outcomes_gather(const cli_study *study, cli_outcome *outcomes);

/* Adds each of their warnings to `list`, once. Unless all have it, it then says which do. */
void cli_results_add_warnings(cli_results results, json_t *list);

/* Without `is_whole`, it leaves out the history and what a group of cubes says of them all. */
json_t *cli_result_as_json(const cli_study *study, const cli_result *result, bool is_whole);
/* A new object; NULL if it has none. */
json_t *cli_result_details(const cli_result *result);
/* Sets a column's `value`, which it takes over. One of the second solve goes into the object
 * "smooth", or nowhere if the study has no such solve. */
void cli_json_set_column(json_t *object, const cli_study *study, const svx_column *column,
                         json_t *value);
/* Adds "principal_values" and "principal_axes", also to any object "smooth". */
void cli_json_add_principal_axes(json_t *object, const cli_result *result);
/* Prints `fields`, which it takes over, between those that every study has. */
void cli_batch_print_json(const cli_study *study, const cli_batch_results *batch, json_t *fields);

#endif
