/* The images that a command works on, and the options that choose their voxels. */
#ifndef SVX_CLI_INPUT_H
#define SVX_CLI_INPUT_H

#include <sparvox/field.h>
#include <sparvox/image.h>

#include "cli/numbers.h"
#include "cli/options.h"

/* An argument of --porosity, which may come before its phase. */
typedef struct cli_porous {
    const char *argument;
    svx_value_range values;
    double porosity;
} cli_porous;

/* An image with more values is taken for a grey one. */
enum { CLI_MOST_LABELS = 16 };

typedef struct cli_name {
    svx_value_range values;
    char text[SVX_MAX_NAME + 1];
} cli_name;

/* The box that a selection leaves of an image, in the scan's voxels: that is, before --refine. */
typedef struct cli_scan {
    svx_domain domain;
    char axes[256]; /* as in svx_image_header */
} cli_scan;

typedef struct cli_input {
    cli_session *session;
    const char **paths; /* a command that takes several images gives room for argc of them */
    size_t path_count;
    const char *path;    /* the first */
    size_t option_count; /* of those that were given */
    svx_image_options options;
    svx_selection selection;
    svx_value_range values[SVX_MAX_PHASES], outside[SVX_MAX_PHASES];
    double diffusivity[SVX_MAX_PHASES];
    const char *phase_without_d; /* the first --phase that has no D, or NULL */
    bool voxel_from_file;
    bool has_unit;     /* the spacing is in metres; otherwise it may still give proportions */
    double typed_unit; /* of --voxel, in metres; 0 if there was none */

    double porosity[SVX_MAX_PHASES]; /* 0 where none is given */
    cli_porous porous[SVX_MAX_PHASES];
    size_t porous_count;
    svx_walls walls;

    cli_name names[CLI_MOST_LABELS];
    size_t name_count;

    svx_warnings *of_image; /* optional: gets any warning of lossy compression */
} cli_input;

/* IMAGE, --phase, --crop, --voxel and so on, as a child parser whose input is a cli_input. */
extern const struct argp cli_input_options;
#define CLI_PHASE_HELP                                                                             \
    "Use the voxels that store the value V, any in a range LO..HI, ..HI or LO.., or the colour "   \
    "R,G,B. Repeat it for several phases; leave it out to see the image's values"
/* Likewise --porosity and --walls, for a command that solves. */
extern const struct argp cli_material_options;
/* As --walls takes them, or NULL for the default. */
const char *cli_walls_name(svx_walls walls);
/* V, LO..HI with at most one end left open, or R,G,B, as in --phase. */
bool cli_value_range(cli_text text, svx_value_range *range);

/* Takes an argument as --phase does. */
error_t cli_input_add_phase(cli_input *input, const char *argument);
/* NULL if that phase has no name. */
const char *cli_name_of(const cli_input *input, svx_value_range values);

typedef struct cli_spelling {
    char text[128];
} cli_spelling;

/* As --phase or --surface, and --crop, would take them. Users' checkpoints and CSV files hold
 * these. */
cli_spelling cli_spell_phase(svx_value_range values, double number);
cli_spelling cli_spell_crop(const svx_selection *selection);
/* Likewise for --outside and --cylinder. */
cli_spelling cli_spell_values(svx_value_range values);
cli_spelling cli_spell_colour(double value); /* as R,G,B */
cli_spelling cli_spell_cylinder(const svx_cylinder *cylinder);

/* The unit in which lengths are shown to the user, if they have one: that of --voxel. */
typedef struct cli_unit {
    double metres;
    const char *plain, *typeset; /* such as "um" and "µm" */
} cli_unit;

cli_unit cli_user_unit(const cli_input *input);

static inline const char *cli_length_unit(const cli_input *input)
{
    return input->has_unit ? "m" : "voxel";
}

/* Opens one image, and gives the selection as it applies to that image. A failure is not said, and
 * leaves `*image` NULL. Collective. */
svx_status cli_input_open(const cli_input *input, const char *path, svx_image **image,
                          svx_selection *selection);

/* The selection must have passed its check. */
cli_scan cli_scan_of(const svx_image *image, svx_selection selection);
/* The edge of its voxels in the user's unit; 0 if there is none. */
double cli_scan_edge(const cli_input *input, const cli_scan *scan, int axis);
/* Adds "shape", and any "voxel_size", "refine" and "axes". */
void cli_json_add_scan(struct json_t *object, const cli_input *input, const cli_scan *scan);
/* Begins a line with the image's name and shape. */
void cli_print_subject(const cli_input *input, const char *path, const cli_scan *scan);

/* Reads a selection that has passed its check, and adds the time to `*seconds`. A back end that has
 * not started does so meanwhile; if it cannot, that stops the session and leaves `*voxels` NULL.
 * Other failures are not said. Collective. */
svx_status cli_input_select(cli_session *session, svx_image *image, const svx_selection *selection,
                            svx_voxels **voxels, double *seconds);

#endif
