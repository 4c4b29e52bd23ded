/* The options that only some properties take. */
#include <stdlib.h>
#include <string.h>

#include "cli/batch/study.h"
#include "cli/numbers.h"

enum { PORE = 256, ACTIVE, BINDER, SEPARATOR, FACE, TENSION, ANGLE, SOLVE, NAME, END };

static const unsigned setting_of[END - PORE] = {
    SVX_TAKES_ELECTRODE, SVX_TAKES_ELECTRODE, SVX_TAKES_ELECTRODE,
    SVX_TAKES_ELECTRODE, SVX_TAKES_FLUIDS,    SVX_TAKES_FLUIDS,
    SVX_TAKES_FLUIDS,    SVX_TAKES_FLUIDS,    SVX_TAKES_LABELS | SVX_TAKES_FLUIDS};

static const struct argp_option options[] = {
    {"pore", PORE, "V", 0, "The value, or the range LO..HI, of an electrode's pores", 1},
    {"active", ACTIVE, "V", 0, "That of its active material", 1},
    {"binder", BINDER, "V=D", 0,
     "That of a binder that lets ions through, with its share D of the pores' diffusivity", 1},
    {"separator", SEPARATOR, "FACE", 0,
     "The electrode's face at the separator: z- for the first slice, z+ for the last, and likewise "
     "for y and x",
     3},
    {"face", FACE, "FACE", 0,
     "The face that is intruded: z- for the first slice, z+ for the last, and likewise for y and x",
     3},
    {"tension", TENSION, "N/M", 0, "Between the two fluids (default 0.485, as for mercury)", 3},
    {"angle", ANGLE, "DEGREES", 0, "Their contact angle at the walls (default 140)", 3},
    {"solve", SOLVE, NULL, 0,
     "Also solve for both relative permeabilities and the resistivity index at each radius", 3},
    {"name", NAME, "V=NAME", 0, "What to call a phase in the results. Repeatable", 1},
    {0}};

struct argp_option *cli_hide_settings(const svx_property *property, struct argp_option *changes)
{
    for (size_t i = 0; options[i].name; i++)
        if (!(property->settings & setting_of[i])) changes++->name = options[i].name;
    return changes;
}

static error_t parse_face(cli_study *study, const char *option, const char *argument)
{
    cli_settings *s = &study->settings;
    if (cli_face(cli_whole(argument), &s->axis, &s->from_high_face)) return 0;
    return cli_refuse(study->input.session, "--%s takes z-, z+, y-, y+, x- or x+, not '%s'", option,
                      argument);
}

static error_t add_name(cli_input *input, const char *argument)
{
    cli_text values, text;
    cli_name name = {0};
    json_t *as_utf8 = json_string(argument);
    bool ok = as_utf8 && cli_split(cli_whole(argument), "=", &values, &text) &&
              cli_value_range(values, &name.values) && text.begin < text.end &&
              text.end - text.begin <= SVX_MAX_NAME;
    json_decref(as_utf8);
    if (!ok)
        return cli_refuse(input->session,
                          "--name takes a phase's value or range and up to %d bytes of UTF-8, such "
                          "as 0=pore, not '%s'",
                          SVX_MAX_NAME, argument);
    if (cli_name_of(input, name.values))
        return cli_refuse(input->session, "--name %s: that phase has one already", argument);
    if (input->name_count == CLI_MOST_LABELS)
        return cli_refuse(input->session, "at most %d names can be given", CLI_MOST_LABELS);
    memcpy(name.text, text.begin, (size_t)(text.end - text.begin));
    input->names[input->name_count++] = name;
    return 0;
}

static error_t parse_part(cli_study *study, int key, const char *argument)
{
    cli_text values, share;
    svx_value_range range;
    double d = 0;
    bool has_d = cli_split(cli_whole(argument), "=", &values, &share);
    study->settings.parts[key - PORE] = argument;
    if (cli_value_range(values, &range) &&
        (key == BINDER ? cli_real(share, &d) && d > 0 && d <= 1 : !has_d))
        return 0;
    if (key != BINDER)
        return cli_refuse(study->input.session, "--%s takes a value or a range LO..HI, not '%s'",
                          options[key - PORE].name, argument);
    return cli_refuse(
        study->input.session,
        "--binder takes a value or a range, and a share above 0 and at most 1, such as "
        "170=0.12, not '%s'; leave out a binder that lets nothing through",
        argument);
}

static error_t add_electrode(cli_study *study)
{
    cli_input *input = &study->input;
    const char *const *parts = study->settings.parts;
    if (input->selection.phases > 0 || !parts[0] || !parts[1])
        return cli_refuse(input->session,
                          "name an electrode's phases with --pore V and --active V");
    for (size_t part = 0; part < 3 && parts[part]; part++) {
        if (cli_input_add_phase(input, parts[part])) return EINVAL;
        cli_name *name = &input->names[input->name_count++];
        name->values = input->values[part];
        snprintf(name->text, sizeof name->text, "%s", options[part].name);
    }
    return 0;
}

static int by_value(const void *one, const void *other)
{
    double a = ((const svx_value_range *)one)->low, b = ((const svx_value_range *)other)->low;
    return (a > b) - (a < b);
}

static error_t order_labels(cli_input *input)
{
    size_t phases = input->selection.phases, named = 0;
    qsort(input->values, phases, sizeof *input->values, by_value);
    for (size_t phase = 0; phase < phases; phase++)
        named += cli_name_of(input, input->values[phase]) != NULL;
    /* Without --phase, each value is a phase, and a batch's images need not all have it. */
    for (size_t i = 0; phases == 0 && i < input->name_count; i++)
        named += input->names[i].values.low == input->names[i].values.high;
    if (named >= input->name_count) return 0;
    return cli_refuse(input->session, "give each --name the same value or range as its --phase");
}

static error_t finish(cli_study *study)
{
    cli_session *session = study->input.session;
    const svx_property *property = study->property;
    const cli_settings *s = &study->settings;
    for (size_t i = 0; options[i].name; i++)
        if (s->given >> i & 1 && !(property->settings & setting_of[i]))
            return cli_refuse(session, "%s takes no --%s", property->name, options[i].name);
    if (!property->has_one_result) return 0;
    if (study->axes) return cli_refuse(session, "%s takes no --axis", property->name);
    study->axes = study->named_axes = 1U << s->axis;
    if (!cli_has_axis(study)) return order_labels(&study->input);
    bool is_electrode = property->settings & SVX_TAKES_ELECTRODE;
    int face = (is_electrode ? SEPARATOR : FACE) - PORE;
    if (!(s->given >> face & 1))
        return cli_refuse(session, "name a face, as in --%s z-", options[face].name);
    return is_electrode ? add_electrode(study) : order_labels(&study->input);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    cli_study *study = state->input;
    cli_session *session = study->input.session;
    cli_settings *s = &study->settings;
    if (key == ARGP_KEY_INIT) *s = (cli_settings){.tension = 0.485, .angle = 140};
    if (key == ARGP_KEY_END) return finish(study);
    if (key < PORE || key >= END) return ARGP_ERR_UNKNOWN;
    const char *option = options[key - PORE].name;
    if (key != NAME && key != SOLVE && s->given >> (key - PORE) & 1)
        return cli_refuse(session, "--%s is given twice, the second time as '%s'", option,
                          argument);
    s->given |= 1U << (key - PORE);
    switch (key) {
    case SEPARATOR:
    case FACE:
        return parse_face(study, option, argument);
    case TENSION:
        if (cli_real(cli_whole(argument), &s->tension) && s->tension > 0) return 0;
        return cli_refuse(session, "--tension takes N/m, such as 0.072, not '%s'", argument);
    case ANGLE:
        if (cli_real(cli_whole(argument), &s->angle) && s->angle >= 0 && s->angle <= 180) return 0;
        return cli_refuse(session, "--angle takes degrees from 0 to 180, not '%s'", argument);
    case SOLVE:
        s->solves_fluids = true;
        return 0;
    case NAME:
        return add_name(&study->input, argument);
    default:
        return parse_part(study, key, argument);
    }
}

const struct argp cli_property_options = {.options = options, .parser = parse};
