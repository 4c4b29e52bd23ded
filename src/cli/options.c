#include "src/cli/options.h"

#include <stdio.h>
#include <string.h>

#include <sparvox/poisson.h>

#include "src/cli/numbers.h"

enum { JSON = 256, USAGE, BACKEND };

typedef struct inputs {
    cli_session *session;
    void *of_command;
} inputs;

static error_t parse_common(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    const inputs *in = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = in->of_command;
        return 0;
    case JSON:
        in->session->json = true;
        return 0;
    case 'h':
    case USAGE:
        if (cli_prints(in->session))
            argp_help(state->root_argp, stdout, key == USAGE ? ARGP_HELP_USAGE : ARGP_HELP_STD_HELP,
                      state->name);
        return ECANCELED;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

bool cli_parse(cli_session *session, const struct argp *command, int argc, char **argv, void *input)
{
    static const struct argp_option options[] = {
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
    if (!cli_prints(session)) flags |= ARGP_NO_ERRS;
    error_t error = argp_parse(&root, argc, argv, flags, NULL, &(inputs){session, input});
    argv[0] = bare_name;
    if (error && error != ECANCELED) session->exit_status = CLI_BAD_USAGE;
    return !error;
}

error_t cli_parse_tolerance(cli_session *session, const char *argument, double *tolerance)
{
    if (cli_real(cli_whole(argument), tolerance) && *tolerance >= SVX_MIN_TOLERANCE &&
        *tolerance <= SVX_MAX_TOLERANCE)
        return 0;
    return cli_refuse(session, "--tol takes a number from %g to %g, not '%s'", SVX_MIN_TOLERANCE,
                      SVX_MAX_TOLERANCE, argument);
}

error_t cli_check_only(cli_session *session, const char *argument, const char *scalar,
                       const char *vector)
{
    if (strcmp(argument, scalar) == 0 || strcmp(argument, vector) == 0) return 0;
    return cli_refuse(session, "--only takes %s or %s, not '%s'", scalar, vector, argument);
}

static error_t parse_backend(int key, char *argument, struct argp_state *state)
{
    static const char *const names[] = {
        [SVX_BACKEND_AUTO] = "auto", [SVX_BACKEND_CPU] = "cpu", [SVX_BACKEND_CUDA] = "cuda"};
    cli_session *session = state->input;
    if (key != BACKEND) return ARGP_ERR_UNKNOWN;
    for (session->backend = 0; session->backend <= SVX_BACKEND_CUDA; session->backend++)
        if (strcmp(argument, names[session->backend]) == 0) return 0;
    return cli_refuse(session, "--backend takes auto, cpu or cuda, not '%s'", argument);
}

static const struct argp_option backend_options[] = {
    {"backend", BACKEND, "NAME", 0, "cpu, cuda or auto (default): CUDA if every rank has a GPU",
     -1},
    {0}};

const struct argp cli_backend_options = {.options = backend_options, .parser = parse_backend};
