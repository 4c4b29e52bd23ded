/* The options that name an image and choose its voxels. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/input.h"
#include "cli/numbers.h"

enum {
    PHASE = 256,
    OUTSIDE,
    CYLINDER,
    CROP,
    MIRROR,
    REFINE,
    VOXEL,
    SHAPE,
    DTYPE,
    OFFSET,
    BYTE_ORDER_BIG,
    DATASET,
    CHANNEL
};

static bool is_colour(cli_text text)
{
    return memchr(text.begin, ',', (size_t)(text.end - text.begin));
}

static bool parse_colour(cli_text text, svx_value_range *range)
{
    cli_text parts[3];
    int64_t colour = 0, part = 0;
    bool ok = cli_split_axes(text, parts);
    for (int i = 0; i < 3 && ok; i++) {
        ok = cli_natural(parts[i], 0, UINT8_MAX, &part);
        colour = ok ? colour << 8 | part : 0;
    }
    *range = (svx_value_range){(double)colour, (double)colour};
    return ok;
}

bool cli_value_range(cli_text text, svx_value_range *range)
{
    if (is_colour(text)) return parse_colour(text, range);
    cli_text low, high;
    if (!cli_split(text, "..", &low, &high))
        high = low;
    else if (high.begin < high.end && high.begin[0] == '.' && high.begin[-1] == '.')
        return false; /* 1...5 could be read in two ways */
    *range = (svx_value_range){-INFINITY, INFINITY};
    bool has_low = low.begin < low.end, has_high = high.begin < high.end;
    return (has_low || has_high) && (!has_low || cli_real(low, &range->low)) &&
           (!has_high || cli_real(high, &range->high));
}

cli_spelling cli_spell_values(svx_value_range values)
{
    cli_spelling out;
    bool is_range = values.high != values.low;
    snprintf(out.text, sizeof out.text, "%s%s%s",
             isinf(values.low) ? "" : cli_exactly(values.low).text, is_range ? ".." : "",
             is_range && !isinf(values.high) ? cli_exactly(values.high).text : "");
    return out;
}

cli_spelling cli_spell_colour(double value)
{
    cli_spelling out;
    int colour = (int)value;
    snprintf(out.text, sizeof out.text, "%d,%d,%d", colour >> 16, colour >> 8 & 255, colour & 255);
    return out;
}

/* The first values that are named decide whether the image is read as colours. */
static error_t note_colours(cli_input *input, cli_text values)
{
    if (input->selection.phases + input->selection.outside_ranges == 1)
        input->options.colours = is_colour(values);
    if (input->options.colours == is_colour(values)) return 0;
    return cli_refuse(input->session,
                      "give every --phase and --outside as a colour R,G,B, or none");
}

cli_spelling cli_spell_phase(svx_value_range values, double number)
{
    cli_spelling out;
    snprintf(out.text, sizeof out.text, "%.80s=%s", cli_spell_values(values).text,
             cli_exactly(number).text);
    return out;
}

error_t cli_input_add_phase(cli_input *input, const char *argument)
{
    size_t phase = input->selection.phases++;
    if (phase == SVX_MAX_PHASES)
        return cli_refuse(input->session, "at most %d phases can be given; join some with LO..HI",
                          SVX_MAX_PHASES);
    cli_text values, diffusivity;
    if (!cli_split(cli_whole(argument), "=", &values, &diffusivity)) {
        diffusivity = cli_whole("1");
        if (!input->phase_without_d) input->phase_without_d = argument;
    }
    if (!cli_value_range(values, &input->values[phase]))
        return cli_refuse(input->session,
                          "--phase takes a value such as 0 or 0.5, a range such as 0..100 or "
                          "..100, or a colour such as 255,0,0, not "
                          "'%s'; repeat the option for several phases",
                          argument);
    if (!cli_real(diffusivity, &input->diffusivity[phase]) || input->diffusivity[phase] <= 0)
        return cli_refuse(input->session,
                          "--phase %s: the diffusivity must be a positive number such as 0.5 or "
                          "1e-4; leave out a phase that does not conduct",
                          argument);
    return note_colours(input, values);
}

static error_t add_outside(cli_input *input, const char *argument)
{
    size_t nth = input->selection.outside_ranges++;
    if (nth == SVX_MAX_PHASES)
        return cli_refuse(input->session, "--outside can be given at most %d times",
                          SVX_MAX_PHASES);
    if (cli_value_range(cli_whole(argument), &input->outside[nth]))
        return note_colours(input, cli_whole(argument));
    return cli_refuse(input->session,
                      "--outside takes a value such as 2, or a range such as 250..255, not '%s'",
                      argument);
}

static bool parse_cylinder(const char *argument, svx_cylinder *cylinder)
{
    cli_text item, rest;
    bool more = cli_split(cli_whole(argument), ",", &item, &rest);
    int axis = cli_axis_named(item);
    double numbers[3] = {0};
    int count = 0;
    for (; axis >= 0 && more && count < 3; count++) {
        more = cli_split(rest, ",", &item, &rest);
        if (!cli_real(item, &numbers[count])) return false;
    }
    if (axis < 0 || more || count == 2 || (count > 0 && numbers[0] <= 0)) return false;
    *cylinder =
        (svx_cylinder){true, (svx_axis)axis, numbers[0], count == 3, {numbers[1], numbers[2]}};
    return true;
}

cli_spelling cli_spell_cylinder(const svx_cylinder *cylinder)
{
    const double numbers[] = {cylinder->radius, cylinder->centre[0], cylinder->centre[1]};
    cli_spelling out = {{"zyx"[cylinder->axis]}};
    int count = cylinder->has_centre ? 3 : cylinder->radius > 0 ? 1 : 0;
    for (int i = 0, used = 1; i < count; i++)
        used += snprintf(out.text + used, sizeof out.text - (size_t)used, ",%s",
                         cli_exactly(numbers[i]).text);
    return out;
}

/* An end that is left out is 0, which is the image's own. */
static bool parse_bound(cli_text text, int64_t least, int64_t *bound)
{
    *bound = 0;
    return text.begin == text.end || cli_natural(text, least, INT64_MAX, bound);
}

static bool parse_crop(const char *argument, svx_selection *selection)
{
    cli_text ranges[3], begin, end;
    bool ok = cli_split_axes(cli_whole(argument), ranges);
    for (int axis = 0; axis < 3 && ok; axis++)
        ok = cli_split(ranges[axis], ":", &begin, &end) &&
             parse_bound(begin, 0, &selection->begin[axis]) &&
             parse_bound(end, 1, &selection->end[axis]);
    return ok;
}

/* An open end is 0, for which a precision of 0 prints nothing. */
cli_spelling cli_spell_crop(const svx_selection *selection)
{
    const int64_t *begin = selection->begin, *end = selection->end;
    cli_spelling out;
    snprintf(out.text, sizeof out.text,
             "%" PRId64 ":%.0" PRId64 ",%" PRId64 ":%.0" PRId64 ",%" PRId64 ":%.0" PRId64, begin[0],
             end[0], begin[1], end[1], begin[2], end[2]);
    return out;
}

/* Such as "2", "2um" or "0.5 mm". `*unit` is in metres, and 0 if there is none. */
static bool parse_length(cli_text text, double *number, double *unit)
{
    char word[32] = "";
    text.begin += strspn(text.begin, " ");
    const char *digits_end = text.begin + strspn(text.begin, "0123456789+-.eE");
    const char *word_begin = digits_end + strspn(digits_end, " ");
    if (word_begin > text.end) word_begin = text.end;
    if (text.end - word_begin >= (ptrdiff_t)sizeof word) return false;
    memcpy(word, word_begin, (size_t)(text.end - word_begin));
    *unit = svx_metres_in(word);
    return cli_real((cli_text){text.begin, digits_end}, number) && *number >= 1e-30 &&
           *number <= 1e30 && (*unit > 0 || !word[0]);
}

static bool parse_voxel(const char *argument, cli_input *input)
{
    input->voxel_from_file = input->has_unit = cli_is_word(cli_whole(argument), "file");
    if (input->voxel_from_file) return true;
    cli_text parts[3];
    bool is_cube = !strchr(argument, ',');
    if (!is_cube && !cli_split_axes(cli_whole(argument), parts)) return false;
    double *edges = input->selection.spacing, units[3];
    for (int axis = 0; axis < 3; axis++)
        if (!parse_length(is_cube ? cli_whole(argument) : parts[axis], &edges[axis], &units[axis]))
            return false;
    if (units[SVX_Z] == 0 && units[SVX_Y] == 0) units[SVX_Z] = units[SVX_Y] = units[SVX_X];
    input->has_unit = units[SVX_Z] > 0;
    input->typed_unit = units[SVX_X];
    for (int axis = 0; axis < 3; axis++) {
        if ((units[axis] > 0) != input->has_unit) return false;
        if (input->has_unit) edges[axis] *= units[axis];
    }
    return input->has_unit || !is_cube;
}

static error_t add_path(cli_input *input, const char *argument)
{
    if (input->path_count > 0 && !input->paths)
        return cli_refuse(
            input->session, "give one file, not both '%s' and '%s'%s", input->path, argument,
            svx_image_are_slices(input->path, argument) ? "; if they are slices, name their folder"
                                                        : "");
    if (input->path_count == 0) input->path = argument;
    if (input->paths) input->paths[input->path_count] = argument;
    input->path_count++;
    return 0;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    cli_input *input = state->input;
    svx_image_options *file = &input->options;
    input->option_count += key >= PHASE && key <= CHANNEL;
    switch (key) {
    case ARGP_KEY_INIT:
        input->selection.mirror = input->selection.refine = 1;
        return 0;
    case PHASE:
        return cli_input_add_phase(input, argument);
    case OUTSIDE:
        return add_outside(input, argument);
    case CYLINDER:
        if (input->selection.cylinder.is_given)
            return cli_refuse(input->session, "--cylinder is given twice");
        if (parse_cylinder(argument, &input->selection.cylinder)) return 0;
        return cli_refuse(
            input->session,
            "--cylinder takes an axis, then a radius in voxels, then both "
            "coordinates of a centre, such as z or z,190 or z,190,201.5,198, not '%s'",
            argument);
    case CROP:
        if (parse_crop(argument, &input->selection)) return 0;
        return cli_refuse(input->session,
                          "--crop takes three half-open ranges that are not empty, such as "
                          "0:100,0:50,0:60 for z, y and x, not '%s'",
                          argument);
    case MIRROR:
        return cli_parse_int(input->session, "--mirror", argument, 1, SVX_MAX_MIRROR,
                             &input->selection.mirror);
    case REFINE:
        return cli_parse_int(input->session, "--refine", argument, 1, SVX_MAX_REFINE,
                             &input->selection.refine);
    case VOXEL:
        if (parse_voxel(argument, input)) return 0;
        return cli_refuse(input->session,
                          "--voxel takes a length with its unit (nm, um, mm or m) such as 2.5um, "
                          "three for z, y and x such as 1.5um,500nm,500nm, or 'file', not '%s'",
                          argument);
    case SHAPE:
        return cli_parse_shape(input->session, argument, file->shape);
    case DTYPE:
        file->dtype = argument;
        return 0;
    case OFFSET:
        return cli_parse_whole(input->session, "--offset", argument, 0, INT64_MAX, &file->offset);
    case BYTE_ORDER_BIG:
        file->big_endian = true;
        return 0;
    case DATASET:
        file->dataset = argument;
        return 0;
    case CHANNEL:
        file->has_channel = true;
        return cli_parse_int(input->session, "--channel", argument, 0, UINT16_MAX, &file->channel);
    case ARGP_KEY_ARG:
        return add_path(input, argument);
    case ARGP_KEY_END:
        input->selection.values = input->values;
        input->selection.outside = input->outside;
        input->selection.is_unitless = !input->has_unit;
        if (input->path) return 0;
        return cli_refuse(input->session, "give an image; see '%s --help'", state->name);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"phase", PHASE, "V[=D]", 0, CLI_PHASE_HELP ". D is their diffusivity (default 1)", 1},
    {"outside", OUTSIDE, "V", 0,
     "The voxels that store V, or LO..HI, are no part of the sample. Repeatable", 2},
    {"cylinder", CYLINDER, "AXIS[,RADIUS[,CENTRE...]]", 0,
     "The sample is a round plug along AXIS. Its radius is in voxels (default: the largest that "
     "fits), and its centre is two coordinates (default: the middle)",
     2},
    {"crop", CROP, "Z0:Z1,Y0:Y1,X0:X1", 0, "Use only these half-open ranges", 2},
    {"mirror", MIRROR, "N", 0, "After cropping, tile N times per axis by reflection", 2},
    {"refine", REFINE, "N", 0, "Split each voxel N times per axis; walls keep their steps", 2},
    {"voxel", VOXEL, "SIZE", 0,
     "A voxel's edge such as 2um, its edges Z,Y,X such as 1.5um,500nm,500nm, or 'file' for the "
     "file's own calibration. Without it, only that calibration's proportions are used",
     2},
    {"shape", SHAPE, "Z,Y,X", 0, "Of a raw file, in which x varies fastest", 20},
    {"dtype", DTYPE, "TYPE", 0, "Of a raw file: u8, i8, u16, i16, u32, i32, f32, f64 and so on",
     20},
    {"offset", OFFSET, "BYTES", 0, "Skip this header of a raw file", 20},
    {"big-endian", BYTE_ORDER_BIG, NULL, 0, "A raw file has the high byte first", 20},
    {"dataset", DATASET, "PATH", 0, "Which volume to read, of a file that names several", 21},
    {"channel", CHANNEL, "N", 0, "Which channel to read, counted from 0", 21},
    {0}};

const struct argp cli_input_options = {.options = options, .parser = parse};
