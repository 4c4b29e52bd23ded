#include "cli/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <sparvox/poisson.h>

#include "cli/numbers.h"

enum { JSON = 256, USAGE, BACKEND };

typedef struct inputs {
    cli_session *session;
    const struct argp_option *changes;
    void *of_command;
} inputs;

static error_t parse_backend(cli_session *session, const char *argument)
{
    static const char *const names[] = {
        [SVX_BACKEND_AUTO] = "auto", [SVX_BACKEND_CPU] = "cpu", [SVX_BACKEND_CUDA] = "cuda"};
    for (session->backend = 0; session->backend <= SVX_BACKEND_CUDA; session->backend++)
        if (strcasecmp(argument, names[session->backend]) == 0) return 0;
    return cli_refuse(session, "--backend takes auto, cpu or cuda, not '%s'", argument);
}

static error_t parse_common(int key, char *argument, struct argp_state *state)
{
    const inputs *in = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = in->of_command;
        return 0;
    case BACKEND:
        return parse_backend(in->session, argument);
    case JSON:
        in->session->json = true;
        return 0;
    case 'h':
    case USAGE:
        if (cli_prints(in->session))
            cli_print_help(in->session->out, state, in->changes, key == USAGE);
        return ECANCELED;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

bool cli_parse(cli_session *session, const struct argp *command, const struct argp_option *changes,
               int argc, char **argv, void *input)
{
    static const struct argp_option options[] = {
        {"backend", BACKEND, "NAME", 0, "cpu, cuda or auto (default): CUDA if every rank has a GPU",
         -1},
        {"json", JSON, NULL, 0, "Print one JSON object instead of text", -1},
        {"help", 'h', NULL, 0, "Print this help", -1},
        {"usage", USAGE, NULL, 0, "Print only the options' names", -1},
        {0}};
    const struct argp_child children[] = {{.argp = command}, {0}};
    const struct argp root = {.options = options, .parser = parse_common, .children = children};

    char name[64], *bare_name = argv[0];
    snprintf(name, sizeof name, "sparvox %s", bare_name);
    argv[0] = name; /* for argp's own messages */
    /* In order, so that argp leaves the command line as it was typed. */
    unsigned flags = ARGP_IN_ORDER | ARGP_NO_HELP | ARGP_NO_EXIT;
    /* What argp itself finds wrong can only go to standard error. */
    if (!cli_prints(session) || session->err != stderr) flags |= ARGP_NO_ERRS;
    error_t error = argp_parse(&root, argc, argv, flags, NULL, &(inputs){session, changes, input});
    argv[0] = bare_name;
    if (error && error != ECANCELED) {
        if (!session->exit_status && session->err != stderr)
            cli_say(session, "an option is unknown to %s, or lacks its argument", bare_name);
        session->exit_status = CLI_BAD_USAGE;
    }
    return !error;
}

error_t cli_parse_whole(cli_session *session, const char *option, const char *argument,
                        int64_t least, int64_t most, int64_t *value)
{
    if (cli_natural(cli_whole(argument), least, most, value)) return 0;
    return cli_refuse(session, "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                      option, least, most, argument);
}

error_t cli_parse_int(cli_session *session, const char *option, const char *argument, int least,
                      int most, int *value)
{
    int64_t wide = 0;
    error_t error = cli_parse_whole(session, option, argument, least, most, &wide);
    *value = (int)wide;
    return error;
}

/* Such as "60x50x40" or "60 x 50 x 40". */
static bool parse_product(const char *argument, int64_t edges[3])
{
    static const char *const signs[] = {"x", "X", "*", "×"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        cli_text parts[3];
        bool ok = cli_split(cli_whole(argument), signs[i], &parts[0], &parts[2]) &&
                  cli_split(parts[2], signs[i], &parts[1], &parts[2]);
        for (int k = 0; k < 3 && ok; k++) ok = cli_natural(parts[k], 1, INT64_MAX, &edges[k]);
        if (ok) return true;
    }
    return false;
}

error_t cli_parse_shape(cli_session *session, const char *argument, int64_t shape[3])
{
    cli_text edges[3];
    bool ok = cli_split_axes(cli_whole(argument), edges);
    for (int axis = 0; axis < 3 && ok; axis++)
        ok = cli_natural(edges[axis], 1, INT64_MAX, &shape[axis]);
    if (ok) return 0;
    if (parse_product(argument, shape)) {
        if (shape[0] == shape[2]) return 0;
        return cli_refuse(
            session,
            "--shape %s could list x or z first. Scanners and viewers put x first; if "
            "this is from one, give --shape %" PRId64 ",%" PRId64 ",%" PRId64 " for z, y and x",
            argument, shape[2], shape[1], shape[0]);
    }
    return cli_refuse(session,
                      "--shape takes the voxels along z, y and x, such as 100,50,60, not '%s'",
                      argument);
}

error_t cli_parse_file(cli_session *session, const char *option, const char *argument,
                       const char *ending, const char **path)
{
    const char *given = strrchr(argument, '.');
    if (given && strcasecmp(given, ".htm") == 0) given = ".html";
    if (ending && (!given || strcasecmp(given, ending) != 0))
        return cli_refuse(session, "%s takes a name that ends in %s, not '%s'", option, ending,
                          argument);
    if (*path)
        return cli_refuse(session, "%s takes one file, not both '%s' and '%s'", option, *path,
                          argument);
    *path = argument;
    return 0;
}

error_t cli_parse_tolerance(cli_session *session, const char *argument, double *tolerance)
{
    if (cli_real(cli_whole(argument), tolerance) && *tolerance >= SVX_MIN_TOLERANCE &&
        *tolerance <= SVX_MAX_TOLERANCE)
        return 0;
    return cli_refuse(session, "--tol takes a number from %g to %g, not '%s'", SVX_MIN_TOLERANCE,
                      SVX_MAX_TOLERANCE, argument);
}

error_t cli_check_only(cli_session *session, char *argument, const char *scalar, const char *vector)
{
    for (char *c = argument; *c; c++) *c = (char)tolower((unsigned char)*c);
    if (strcmp(argument, scalar) == 0 || strcmp(argument, vector) == 0) return 0;
    return cli_refuse(session, "--only takes %s or %s, not '%s'", scalar, vector, argument);
}
