/* The command line of sparvox diffuse. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands/diffuse/diffuse.h"
#include "cli/numbers.h"

enum {
    FACE = 256,
    INITIAL,
    DECAY,
    SURFACE,
    UNTIL,
    DT,
    TOLERANCE,
    CHECKPOINT,
    CHECKPOINT_EVERY,
    MAX_STEPS,
    MAX_TIME,
    CSV,
    OUTPUT,
    OUTPUT_EVERY,
    ONLY,
    OVERWRITE
};
enum { DEFAULT_INTERVAL_SECONDS = 600 };
static const double most_steps = 1e12;

typedef struct material {
    svx_value_range values;
    double diffusivity, porosity, surface_rate;
} material;

typedef struct parsing {
    cli_diffuse_request *request;
    size_t surfaces;
    material materials[2 * SVX_MAX_PHASES]; /* the surfaces, and at the end the phases */
} parsing;

static error_t add_face(cli_diffuse_request *r, const char *argument)
{
    const char *equals = strchr(argument, '=');
    int axis = 0;
    bool is_high = false;
    double value = 0;
    if (!equals || !cli_face((cli_text){argument, equals}, &axis, &is_high) ||
        !cli_real(cli_whole(equals + 1), &value))
        return cli_refuse(r->input.session,
                          "--face takes an axis, - or +, and a concentration, such as z-=1 or "
                          "x+=0, not '%s'",
                          argument);
    svx_face *face = &r->problem.faces[axis][is_high];
    if (face->fixed) return cli_refuse(r->input.session, "--face %.2s is given twice", argument);
    *face = (svx_face){true, value};
    return 0;
}

static error_t add_surface(parsing *p, const char *argument)
{
    cli_session *session = p->request->input.session;
    if (p->surfaces == SVX_MAX_PHASES)
        return cli_refuse(session, "at most %d surfaces can be given", SVX_MAX_PHASES);
    material *solid = &p->materials[p->surfaces++];
    cli_text values, rate;
    if (cli_split(cli_whole(argument), "=", &values, &rate) &&
        cli_value_range(values, &solid->values) && cli_real(rate, &solid->surface_rate) &&
        solid->surface_rate >= 0)
        return 0;
    return cli_refuse(session,
                      "--surface takes a solid's value or range and a rate that is not negative, "
                      "such as 255=0.01, not '%s'",
                      argument);
}

static error_t parse_real(cli_session *session, const char *option, const char *argument,
                          double least, const char *wanted, double *value)
{
    if (cli_real(cli_whole(argument), value) && *value >= least) return 0;
    return cli_refuse(session, "%s takes %s, not '%s'", option, wanted, argument);
}

/* The unit is needed: Slurm would take a bare number for minutes, and most others for seconds. */
static bool parse_duration(const char *argument, double *seconds)
{
    static const struct unit {
        const char *name;
        double seconds;
    } units[] = {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}, {0}};
    const char *name = argument + strspn(argument, "0123456789.");
    const struct unit *unit = units;
    while (unit->name && strcmp(name, unit->name) != 0) unit++;
    if (!cli_real((cli_text){argument, name}, seconds)) return false;
    *seconds *= unit->seconds;
    return *seconds > 0;
}

static int by_values(const void *left, const void *right)
{
    const material *a = left, *b = right;
    return (a->values.low > b->values.low) - (a->values.low < b->values.low);
}

/* They are sorted, so that a checkpoint accepts the same options in any order. */
static error_t list_phases(parsing *p)
{
    cli_diffuse_request *r = p->request;
    cli_input *input = &r->input;
    size_t count = p->surfaces;
    if (input->selection.phases == 0) return 0; /* reading will list the image's values */
    for (size_t i = 0; i < input->selection.phases; i++)
        p->materials[count++] =
            (material){input->values[i], input->diffusivity[i], input->porosity[i], 0};
    if (count > SVX_MAX_PHASES)
        return cli_refuse(input->session, "at most %d phases and surfaces can be given together",
                          SVX_MAX_PHASES);
    qsort(p->materials, count, sizeof *p->materials, by_values);
    for (size_t i = 0; i < count; i++) {
        const material *m = &p->materials[i];
        if (i > 0 && m[-1].values.high >= m->values.low)
            return cli_refuse(
                input->session,
                "the value %g is named twice; each belongs to one --phase or --surface",
                m->values.low);
        input->values[i] = m->values;
        input->diffusivity[i] = m->diffusivity;
        input->porosity[i] = m->porosity;
        r->storage[i] = m->porosity > 0 ? m->porosity : 1;
        r->surface_rate[i] = m->surface_rate;
    }
    r->problem.phases = input->selection.phases = count;
    r->problem.diffusivity = input->diffusivity;
    r->problem.surface_rate = r->surface_rate;
    r->problem.porosity = r->storage;
    r->problem.walls = input->walls;
    return 0;
}

static error_t check_times(const cli_diffuse_request *r)
{
    cli_session *session = r->input.session;
    if (r->until == 0)
        return cli_refuse(session, "give the time at which to end, such as --until 1000");
    if (r->dt > 0 && r->until / r->dt > most_steps)
        return cli_refuse(session, "--until is more than %g steps of --dt away", most_steps);
    return 0;
}

static error_t finish_file_options(cli_diffuse_request *r)
{
    cli_session *session = r->input.session;
    svx_checkpoint_plan *plan = &r->plan;
    bool has_interval = plan->every_steps > 0 || plan->every_seconds > 0;
    if (has_interval && !plan->path)
        return cli_refuse(session, "--checkpoint-every needs --checkpoint FILE");
    if ((plan->max_steps > 0 || plan->max_seconds > 0) && !plan->path)
        return cli_refuse(session,
                          "%s needs --checkpoint FILE, or the steps up to then would be lost",
                          plan->max_steps > 0 ? "--max-steps" : "--max-time");
    r->has_output_every = r->output_every > 0;
    if (r->has_output_every && !r->output)
        return cli_refuse(session, "--output-every needs --output FILE");
    if (r->only_field && !r->output) return cli_refuse(session, "--only needs --output FILE");
    if (!has_interval) plan->every_seconds = DEFAULT_INTERVAL_SECONDS;
    return 0;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    parsing *p = state->input;
    cli_diffuse_request *r = p->request;
    cli_session *session = r->input.session;
    svx_checkpoint_plan *plan = &r->plan;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = state->child_inputs[1] = &r->input;
        state->child_inputs[2] = session;
        return 0;
    case FACE:
        return add_face(r, argument);
    case SURFACE:
        return add_surface(p, argument);
    case INITIAL:
        return parse_real(session, "--initial", argument, -INFINITY, "a number", &r->initial);
    case DECAY:
        return parse_real(session, "--decay", argument, 0, "a rate that is not negative",
                          &r->problem.decay);
    case UNTIL:
        return parse_real(session, "--until", argument, DBL_MIN, "a positive number", &r->until);
    case DT:
        return parse_real(session, "--dt", argument, DBL_MIN, "a positive number", &r->dt);
    case TOLERANCE:
        return cli_parse_tolerance(session, argument, &r->problem.tolerance);
    case CHECKPOINT:
        return cli_parse_file(session, "--checkpoint", argument, NULL, &plan->path);
    case CHECKPOINT_EVERY:
        plan->every_seconds = 0;
        plan->every_steps = 0;
        if (cli_natural(cli_whole(argument), 1, INT64_MAX, &plan->every_steps) ||
            parse_duration(argument, &plan->every_seconds))
            return 0;
        return cli_refuse(session,
                          "--checkpoint-every takes a number of steps, or a time such as 30s, 10m "
                          "or 1.5h, not '%s'",
                          argument);
    case MAX_STEPS:
        return cli_parse_whole(session, "--max-steps", argument, 1, INT64_MAX, &plan->max_steps);
    case MAX_TIME:
        if (parse_duration(argument, &plan->max_seconds)) return 0;
        return cli_refuse(session, "--max-time takes a time such as 30s, 55m, 1.5h or 2d, not '%s'",
                          argument);
    case CSV:
        return cli_parse_file(session, "--csv", argument, NULL, &r->csv);
    case OUTPUT:
        return cli_parse_file(session, "--output", argument, NULL, &r->output);
    case OUTPUT_EVERY:
        return cli_parse_whole(session, "--output-every", argument, 1, INT64_MAX, &r->output_every);
    case ONLY:
        r->only_field = argument;
        return cli_check_only(session, argument, CLI_CONCENTRATION, CLI_FLUX);
    case OVERWRITE:
        r->overwrites = true;
        return 0;
    case ARGP_KEY_END:
        return list_phases(p) || check_times(r) || finish_file_options(r) ? EINVAL : 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"face", FACE, "SIDE=C", 0, "Hold z-, z+, y-, y+, x- or x+ at C. Other faces are closed", 3},
    {"initial", INITIAL, "C", 0, "The concentration at time 0 (default 0)", 3},
    {"decay", DECAY, "K", 0, "The rate of first-order decay (default 0)", 3},
    {"surface", SURFACE, "V=K", 0, "The solid V, or LO..HI, takes up the flux K c. Repeatable", 3},
    {"until", UNTIL, "T", 0, "The time at which to end", 4},
    {"dt", DT, "DT", 0, "Between reported steps (default: longer as time goes on)", 4},
    {"tol", TOLERANCE, "TOL", 0, "Relative error allowed in each solve (default 1e-8)", 4},
    {"csv", CSV, "FILE", 0, "Write the uptake and the mass balance at every step", 5},
    {"output", OUTPUT, "FILE", 0, "Write concentration and flux as a series of .hdf or .tif", 5},
    {"only", ONLY, "FIELD", 0, "Write just concentration or flux", 5},
    {"output-every", OUTPUT_EVERY, "STEPS", 0, "Between frames (default: a tenth of the steps)", 5},
    {"overwrite", OVERWRITE, 0, 0, "Let a new run replace the CSV and frames of an earlier one", 5},
    {"checkpoint", CHECKPOINT, "FILE", 0, "Save to FILE, and resume from it if it exists", 6},
    {"checkpoint-every", CHECKPOINT_EVERY, "N", 0, "Steps, or a time such as 10m (the default)", 6},
    {"max-steps", MAX_STEPS, "N", 0, "Save and exit with 75 after N steps of this run", 6},
    {"max-time", MAX_TIME, "TIME", 0, "Save and exit with 75 within a time such as 55m", 6},
    {0}};

static const struct argp_child children[] = {{.argp = &cli_input_options},
                                             {.argp = &cli_material_options},
                                             {.argp = &cli_timings_option},
                                             {0}};

static const struct argp command = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "IMAGE --phase V --until T",
    .doc = "Follows dc/dt = div(D grad c) - decay c through the chosen voxels. Lengths are in "
           "voxels; with --voxel, everything is in metres and seconds, and each phase needs its D. "
           "The solver divides the steps as accuracy needs.\v"
           "With --checkpoint, Ctrl-C, SIGTERM and the like make it save and exit with 75. The "
           "same command "
           "then goes on, on any number of ranks.\n\n"
           "Examples:\n"
           "  sparvox diffuse rock.tif --phase 0 --face z-=1 --until 1000\n"
           "  sparvox diffuse rock.tif --phase 0=2e-9 --voxel 2um --face z-=1 \\\n"
           "    --surface 255=1e-6 --until 60 --dt 0.1 --csv up.csv --checkpoint run.h5"};

bool cli_diffuse_parse(cli_session *session, int argc, char **argv, cli_diffuse_request *request)
{
    *request = (cli_diffuse_request){.input.session = session, .problem.tolerance = 1e-8};
    return cli_parse(session, &command, NULL, argc, argv, &(parsing){.request = request});
}
