/* The options of a study. */
#include <math.h>

#include <sparvox/poisson.h>

#include "cli/batch/study.h"
#include "cli/numbers.h"

enum { AXIS = 256, TOLERANCE, REPEAT, PROFILE, FIELD, SIDE, FILES };
enum { MOST_REPEATS = 1000000 };

static error_t add_axes(cli_study *study, const char *argument)
{
    cli_text name, rest = cli_whole(argument);
    for (bool more = true; more;) {
        more = cli_split(rest, ",", &name, &rest);
        int axis = cli_axis_named(name);
        if (axis < 0 && !cli_is_word(name, "all"))
            return cli_refuse(study->input.session,
                              "--axis takes z, y, x, a list such as z,y, or all, not '%s'",
                              argument);
        if (axis >= 0) study->named_axes |= 1U << axis;
        study->axes |= axis >= 0 ? study->named_axes : CLI_ALL_AXES;
    }
    return 0;
}

static error_t check_diffusivities(const cli_study *study)
{
    const cli_input *input = &study->input;
    double least = INFINITY, most = 0;
    for (size_t phase = 0; phase < input->selection.phases; phase++) {
        least = fmin(least, input->diffusivity[phase]);
        most = fmax(most, input->diffusivity[phase]);
    }
    if (!study->property->takes_materials && most > 0 && (least != 1 || most != 1))
        return cli_refuse(input->session,
                          "in %s every --phase is the same fluid, so leave out the =D",
                          study->property->name);
    if (!study->property->takes_materials && input->porous_count > 0)
        return cli_refuse(input->session,
                          "in %s every --phase is open fluid, so leave out --porosity",
                          study->property->name);
    if ((float)(most / least) <= SVX_MAX_CONTRAST) return 0; /* 3 / 3e-9 may round up */
    return cli_refuse(
        input->session,
        "the diffusivities %g and %g differ by more than the limit of %g times; leave "
        "out a phase that does not conduct",
        least, most, SVX_MAX_CONTRAST);
}

static error_t parse_file(cli_study *study, int key, const char *name)
{
    static const char *const endings[CLI_FILES] = {[CLI_REPORT] = ".html",
                                                   [CLI_PROFILE_CSV] = ".csv",
                                                   [CLI_PREVIEW] = ".png",
                                                   [CLI_BPX] = ".json",
                                                   [CLI_MATRIX] = ".mtx"};
    if (key < FILES || key >= FILES + CLI_FILES) return ARGP_ERR_UNKNOWN;
    cli_file kind = (cli_file)(key - FILES);
    return cli_parse_file(study->input.session, cli_file_option(kind), name, endings[kind],
                          &study->files[kind]);
}

static error_t parse_study(int key, char *argument, struct argp_state *state)
{
    cli_study *study = state->input;
    cli_session *session = study->input.session;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = state->child_inputs[1] = &study->input;
        state->child_inputs[2] = session;
        state->child_inputs[3] = study;
        study->repeats = 1;
        return 0;
    case AXIS:
        return add_axes(study, argument);
    case TOLERANCE:
        return cli_parse_tolerance(session, argument, &study->tolerance);
    case ARGP_KEY_END:
        if (!study->axes) study->axes = CLI_ALL_AXES;
        if (study->tolerance == 0) study->tolerance = study->property->tolerance;
        cli_study_choose_columns(study);
        return check_diffusivities(study);
    default:
        return parse_file(study, key, argument);
    }
}

static const struct argp_option study_options[] = {
    {"axis", AXIS, "AXIS", 0,
     "z (across the TIFF pages), y, x or all (default), which leaves out an axis across a plug; or "
     "a list such as z,y",
     3},
    {"tol", TOLERANCE, "TOL", 0,
     "Relative error allowed in the result (default: as in the property's own command)", 3},
    {"csv", FILES + CLI_CSV, "FILE", 0,
     "Add a row for each result as it comes, and skip those that the file has already", 4},
    {"report", FILES + CLI_REPORT, "FILE.html", 0, "Write one page with the results and plots", 4},
    {0}};

/* argp ends them in reverse, so an electrode has its phases before --porosity looks for them. */
static const struct argp_child children[] = {{.argp = &cli_input_options},
                                             {.argp = &cli_material_options},
                                             {.argp = &cli_timings_option},
                                             {.argp = &cli_property_options},
                                             {0}};

const struct argp cli_study_options = {
    .options = study_options, .parser = parse_study, .children = children};

static error_t check_bpx(const cli_study *study)
{
    cli_session *session = study->input.session;
    if (!study->files[CLI_BPX] && !study->settings.side) return 0;
    if (!(study->property->settings & SVX_TAKES_ELECTRODE))
        return cli_refuse(session, "--bpx and --side are for an electrode");
    if (!study->files[CLI_BPX] || !study->settings.side)
        return cli_refuse(session, "give both --bpx FILE.json and --side positive or negative");
    if (study->input.has_unit) return 0;
    return cli_refuse(session, "--bpx needs lengths in metres; give --voxel, such as 400nm");
}

static error_t parse_detail(int key, char *argument, struct argp_state *state)
{
    cli_study *study = state->input;
    cli_session *session = study->input.session;
    const svx_property *property = study->property;
    bool needs_fields = key == PROFILE || key == FIELD || key == FILES + CLI_OUTPUT ||
                        key == FILES + CLI_PROFILE_CSV;
    if (needs_fields && !property->scalar)
        return cli_refuse(session, "%s has no fields and no profiles", property->name);
    switch (key) {
    case PROFILE:
        study->profile = true;
        return 0;
    case FIELD:
        study->only_field = argument;
        return cli_check_only(session, argument, property->scalar, property->vector);
    case SIDE:
        study->settings.side = cli_is_word(cli_whole(argument), "positive") -
                               cli_is_word(cli_whole(argument), "negative");
        if (study->settings.side) return 0;
        return cli_refuse(session, "--side takes positive or negative, not '%s'", argument);
    case REPEAT:
        return cli_parse_int(session, "--repeat", argument, 1, MOST_REPEATS, &study->repeats);
    case ARGP_KEY_END:
        if (check_bpx(study)) return EINVAL;
        if (study->files[CLI_MATRIX] && !property->has_matrix)
            return cli_refuse(session, "%s has no matrix to export", property->name);
        if (!study->only_field || study->files[CLI_OUTPUT]) return 0;
        return cli_refuse(session, "--only needs --output FILE");
    default:
        return parse_file(study, key, argument);
    }
}

static const struct argp_option detail_options[] = {
    {"output", FILES + CLI_OUTPUT, "FILE", 0,
     "Write the fields: as .hdf for ParaView, or as .tif for Fiji. In the name of any file but "
     "that of --csv, {} stands for the image's name",
     5},
    {"only", FIELD, "FIELD", 0, "", 5}, /* the command names its fields */
    {"profile", PROFILE, NULL, 0, "Also print the porosity and the mean field of each layer", 6},
    {"profile-csv", FILES + CLI_PROFILE_CSV, "FILE", 0, "Write those profiles to a file", 6},
    {"preview", FILES + CLI_PREVIEW, "FILE.png", 0, "Draw three slices of the chosen voxels", 7},
    {"export-matrix", FILES + CLI_MATRIX, "A.mtx", 0,
     "Write the linear system as A.mtx and A_b.mtx; with several axes, as A_z.mtx and so "
     "on",
     7},
    {"bpx", FILES + CLI_BPX, "FILE.json", 0,
     "Update the electrode in this file of battery parameters, or begin one", 7},
    {"side", SIDE, "SIDE", 0, "Which electrode of that file it is: positive or negative", 7},
    {"repeat", REPEAT, "N", 0, "For timing: set up and solve N times, and report the last", 8},
    {0}};

const struct argp cli_detail_options = {.options = detail_options, .parser = parse_detail};
