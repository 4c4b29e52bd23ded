/* The options that say what the chosen voxels stand for. */
#include "cli/input.h"

enum { POROSITY = 256, WALLS };

const char *cli_walls_name(svx_walls walls)
{
    return walls == SVX_WALLS_VOXEL ? "voxel" : walls == SVX_WALLS_SMOOTH ? "smooth" : NULL;
}

static error_t add_porosity(cli_input *input, const char *argument)
{
    if (input->porous_count == SVX_MAX_PHASES)
        return cli_refuse(input->session, "at most %d porosities can be given", SVX_MAX_PHASES);
    cli_porous *porous = &input->porous[input->porous_count++];
    cli_text values, share;
    porous->argument = argument;
    if (cli_split(cli_whole(argument), "=", &values, &share) &&
        cli_value_range(values, &porous->values) && cli_real(share, &porous->porosity) &&
        porous->porosity > 0 && porous->porosity <= 1)
        return 0;
    return cli_refuse(input->session,
                      "--porosity takes a phase's value or range and a share above 0 and at most "
                      "1, such as 85=0.5, not '%s'",
                      argument);
}

static error_t give_to_phase(cli_input *input, const cli_porous *porous)
{
    for (size_t phase = 0; phase < input->selection.phases; phase++) {
        svx_value_range values = input->values[phase];
        if (values.low != porous->values.low || values.high != porous->values.high) continue;
        if (input->porosity[phase] > 0)
            return cli_refuse(input->session, "--porosity %s: that phase has one already",
                              porous->argument);
        input->porosity[phase] = porous->porosity;
        return 0;
    }
    return cli_refuse(input->session,
                      "--porosity %s names no phase; give the same value or range as its --phase",
                      porous->argument);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    cli_input *input = state->input;
    switch (key) {
    case POROSITY:
        return add_porosity(input, argument);
    case WALLS:
        for (input->walls = SVX_WALLS_VOXEL; input->walls <= SVX_WALLS_SMOOTH; input->walls++)
            if (cli_is_word(cli_whole(argument), cli_walls_name(input->walls))) return 0;
        return cli_refuse(input->session, "--walls takes voxel or smooth, not '%s'", argument);
    case ARGP_KEY_END:
        if (input->walls == SVX_WALLS_SMOOTH && input->selection.refine > 1)
            return cli_refuse(
                input->session,
                "--walls smooth works on the scan's own voxels, so leave out --refine");
        for (size_t i = 0; i < input->porous_count; i++)
            if (give_to_phase(input, &input->porous[i])) return EINVAL;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"porosity", POROSITY, "V=P", 0,
     "The phase V is itself porous, like binder: the share P of it is pore. Repeatable", 1},
    {"walls", WALLS, "KIND", 0,
     "voxel: the staircase of the voxels' faces; smooth: the wall that they are a scan of. A "
     "steady result has both by default",
     2},
    {0}};

const struct argp cli_material_options = {.options = options, .parser = parse};
