/* A property of an image that is solved for axis by axis. This is all that the tables, batches,
 * reports and `rev` know of it. */
#ifndef SVX_CLI_BATCH_PROPERTY_H
#define SVX_CLI_BATCH_PROPERTY_H

#include <sparvox/matrix.h>

#include "cli/input.h"
#include "cli/json.h"

enum {
    CLI_COUNT = 1,      /* a whole number */
    CLI_ROUGH = 2,      /* shown to one digit */
    CLI_PER_LENGTH = 4, /* its unit depends on --voxel */
    CLI_NO_AXIS = 8,    /* it is the same along all */
    CLI_CHIEF = 16,     /* it is in a batch's table and in the statistics and plots */
    CLI_WEIGHED = 32,   /* it is shown only if some phase is not all pore */
    CLI_IN_METRES = 64, /* with a unit, it takes the place of the headline, in voxels */
    CLI_RESTATED = 128, /* it is the headline in another unit, and needs no plot */
    CLI_AFTER_KEY = 256 /* in a CSV file, so that the columns of release 0.1 keep their places */
};

/* One number of a result. */
typedef struct cli_column {
    const char *key;     /* in JSON and CSV */
    const char *name;    /* in tables, where "_" begins a subscript */
    const char *meaning; /* for the report */
    unsigned traits;
} cli_column;

/* What a solve is to give besides the numbers. Fields are NULL unless they are wanted. */
typedef struct cli_extras {
    bool profile;
    svx_field *scalar, *vector[3];
    const svx_grid *grid; /* these two are always given, for the units */
    const cli_input *input;
    const void **shared; /* at first NULL: what one axis leaves for the others of its solver */
} cli_extras;

struct cli_study;

typedef struct cli_property {
    const char *command, *title;
    const char *method; /* a few sentences for the report */
    /* The first is the headline, and the last is empty. Any "unknowns" is 0 for a blocked axis. */
    const cli_column *columns;
    const char *scalar, *vector; /* the fields' names; the scalar falls from 1 to 0 */
    svx_job_kind job;
    double tolerance;       /* the default */
    bool needs_solid;       /* or it is infinite */
    bool takes_diffusivity; /* as in --phase 1=0.5 */
    const char *caveat;     /* for under a table; may be NULL */

    /* These are collective. `create` does the work that all axes share. */
    svx_status (*create)(const svx_grid *grid, const struct cli_study *study, void **solver);
    /* Adds the columns to `result`, and "seconds", "history", "warnings" and any "profile", as the
     * manual describes them for tortuosity. */
    svx_status (*solve)(void *solver, svx_axis axis, double tolerance, const cli_extras *extras,
                        json_t *result);
    /* The system that `solve` solves, for --export-matrix; may be NULL. */
    svx_status (*assemble)(const void *solver, svx_axis axis, svx_matrix **a, double **b);
    void (*destroy)(void *solver);       /* accepts NULL */
    const struct cli_property *periodic; /* takes its place under --periodic; may be NULL */
} cli_property;

extern const cli_property cli_tortuosity_property, cli_permeability_property;

static inline bool cli_is_chief(const cli_column *column)
{
    return column->traits & CLI_CHIEF;
}

/* Of the material, rather than of the solve. */
static inline bool cli_is_quantity(const cli_column *column)
{
    return !(column->traits & (CLI_COUNT | CLI_ROUGH));
}

static inline const char *cli_axis_name(int axis)
{
    return axis == SVX_Z ? "z" : axis == SVX_Y ? "y" : "x";
}

static inline int cli_axis_of(const json_t *result)
{
    return 'z' - *cli_json_word(result, "axis");
}

static inline bool cli_is_blocked(const json_t *result)
{
    return cli_json_number(result, "unknowns") == 0;
}

static inline bool cli_is_infinite(const cli_property *property, const json_t *result)
{
    return property->needs_solid && cli_json_number(result, "volume_fraction") == 1 &&
           !json_is_number(json_object_get(result, property->columns->key));
}

static inline double cli_seconds_of(const json_t *result)
{
    const json_t *seconds = json_object_get(result, "seconds");
    return json_number_value(json_object_get(seconds, "setup")) +
           json_number_value(json_object_get(seconds, "solve"));
}

#endif
