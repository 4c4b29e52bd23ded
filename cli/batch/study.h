/* One property, solved for with the same options on any number of samples. */
#ifndef SVX_CLI_BATCH_STUDY_H
#define SVX_CLI_BATCH_STUDY_H

#include <sparvox/property.h>

#include "cli/input.h"
#include "cli/json.h"

/* One of the property's columns, as this study shows it. */
typedef struct cli_column {
    const char *key, *label, *meaning;
    unsigned traits;
    size_t index; /* in a result's values */
} cli_column;

/* Of the material, rather than of the solve. */
static inline bool cli_is_quantity(unsigned traits)
{
    return !(traits & (SVX_COLUMN_COUNT | SVX_COLUMN_ROUGH));
}

/* The files that can be asked for. From CLI_REPORT on, each image may have its own. */
typedef enum cli_file {
    CLI_CSV,
    CLI_PLOT,
    CLI_REPORT,
    CLI_OUTPUT,
    CLI_PROFILE_CSV,
    CLI_PREVIEW,
    CLI_MATRIX, /* the last, as it stands for several files */
    CLI_FILES
} cli_file;

enum { CLI_ALL_AXES = 7 };

const char *cli_file_option(cli_file kind);

/* An image as the options select it, or a cube from within that. */
typedef struct cli_sample {
    const char *path;
    int64_t size; /* of the cube; 0 for the whole */
    int64_t number, origin[3];
} cli_sample;

typedef struct cli_study {
    cli_input input;
    const svx_property *property;
    /* The property's, as tables, plots and reports show them. JSON and CSV have them all. */
    cli_column shown[SVX_MAX_COLUMNS + 1];
    cli_column main[SVX_MAX_COLUMNS + 1]; /* those of them that a summary has */
    unsigned axes, named_axes;            /* a bit for each; the latter leaves out those of "all" */
    double tolerance;
    int repeats;
    bool profile, periodic;
    const char *only_field;       /* the one to write; NULL for both */
    const char *files[CLI_FILES]; /* as typed, or NULL */

    size_t count;
    cli_sample *samples;   /* from malloc */
    bool is_batch;         /* several samples were asked for, even if they came to one */
    cli_message advice;    /* a warning about the command line, or empty */
    svx_warnings warnings; /* of the image that the cubes are from */
} cli_study;

/* Fills `shown` and `main`, once the options are known. */
void cli_study_choose_columns(cli_study *study);
/* All the options that bear on a result, in one spelling. From malloc; NULL on failure. */
char *cli_study_settings(const cli_study *study);
/* Without any leading "./". */
const char *cli_plain_path(const char *path);

/* Child parsers whose input is a cli_study: the options of the input, the solve and the results,
 * and those that give more of each image than its numbers. */
extern const struct argp cli_study_options, cli_detail_options;

/* The warnings that hold for all of its results, as a list. */
json_t *cli_study_warnings(const cli_study *study);

#endif
