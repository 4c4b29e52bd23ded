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
    CLI_BPX,
    CLI_MATRIX, /* the last, as it stands for several files */
    CLI_FILES
} cli_file;

enum { CLI_ALL_AXES = 7, CLI_OF_SECOND_SOLVE = SVX_COLUMN_SMOOTH | SVX_COLUMN_GAP };

const char *cli_file_option(cli_file kind);

/* An image as the options select it, or a cube from within that. */
typedef struct cli_sample {
    const char *path;
    int64_t size; /* of the cube; 0 for the whole */
    int64_t number, origin[3];
} cli_sample;

/* The options that only some properties take. */
typedef struct cli_settings {
    unsigned given; /* a bit for each of them */
    int axis;       /* of the face */
    bool from_high_face, solves_fluids;
    double tension, angle;
    const char *parts[3]; /* the arguments of --pore, --active and --binder */
    int side;             /* the sign of the electrode in a BPX file; 0 if none is given */
} cli_settings;

typedef struct cli_study {
    cli_input input;
    const svx_property *property;
    /* The property's, as tables, plots and reports show them. JSON and CSV have them all. */
    cli_column shown[SVX_MAX_COLUMNS + 1];
    cli_column main[SVX_MAX_COLUMNS + 1]; /* those of them that a summary has */
    unsigned axes, named_axes;            /* a bit for each; the latter leaves out those of "all" */
    double tolerance;
    cli_settings settings;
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

static inline bool cli_has_axis(const cli_study *study)
{
    return !study->property->has_one_result ||
           study->property->settings & (SVX_TAKES_FLUIDS | SVX_TAKES_ELECTRODE);
}

/* A dash if the study has none. */
static inline const char *cli_study_axis(const cli_study *study, int axis)
{
    return cli_has_axis(study) ? cli_axis_name(axis) : "-";
}

/* The values of an image that has few. */
typedef struct cli_labels {
    size_t count;
    svx_value_range values[CLI_MOST_LABELS];
} cli_labels;

/* If the property takes labels and no phase is chosen, makes each a phase of `selection`, which
 * then borrows them. Collective. */
svx_status cli_study_find_labels(const cli_study *study, const svx_image *image,
                                 svx_selection *selection, cli_labels *labels);

/* Whether each result has a second one, with smooth walls. */
bool cli_solves_twice(const cli_study *study);
/* Fills `shown` and `main`, once the options are known. */
void cli_study_choose_columns(cli_study *study);
/* All the options that bear on a result, in one spelling. From malloc; NULL on failure. */
char *cli_study_settings(const cli_study *study);
/* Without any leading "./". */
const char *cli_plain_path(const char *path);

/* Child parsers whose input is a cli_study: the options of the input, the solve and the results,
 * and those that give more of each image than its numbers. */
extern const struct argp cli_study_options, cli_detail_options;
/* A child of the first. */
extern const struct argp cli_property_options;
/* Appends the `changes` that hide those which `property` does not take, and returns their end. */
struct argp_option *cli_hide_settings(const svx_property *property, struct argp_option *changes);

/* The warnings that hold for all of its results, as a list. */
json_t *cli_study_warnings(const cli_study *study);

#endif
