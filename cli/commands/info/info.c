/* sparvox info: what a file holds. It needs no GPU. */
#include "cli/commands/info/info.h"

#include <sparvox/checkpoint.h>
#include <sparvox/matrix_market.h>

enum { PREVIEW = 256 };

typedef struct request {
    cli_input input;
    const char *preview;
} request;

/* Files other than images, each known by its content. Every rank must reach the same verdict. */
static const struct kind {
    const char *name; /* such as "a matrix" */
    bool (*matches)(svx_context *ctx, const char *path);
    void (*describe)(cli_session *session, const char *path);
} kinds[] = {{"a matrix", svx_matrix_market_recognize, cli_info_matrix},
             {"a checkpoint", svx_checkpoint_recognize, cli_info_checkpoint},
             {0}};

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *r = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->input;
        return 0;
    case PREVIEW:
        return cli_parse_file(r->input.session, "--preview", argument, ".png", &r->preview);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"preview", PREVIEW, "FILE.png", 0, "Draw an image's three central slices", 3}, {0}};

static const struct argp_child children[] = {{.argp = &cli_input_options}, {0}};

static const struct argp command = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "FILE",
    .doc = "Describes a file. For an image: its shape, type and calibration, each label's fraction "
           "and connectivity, and the memory that a solve will need. For a Matrix Market file: its "
           "size and nonzeros. For a checkpoint: what it holds, once all of it is verified.\v"
           "Examples:\n"
           "  sparvox info rock.tif --preview rock.png\n"
           "  sparvox info scan.raw --shape 400,500,500 --dtype u16 --phase 0..9000"};

void cli_info(cli_session *session, int argc, char **argv)
{
    static const struct argp_option changes[] = {{"phase", .arg = "V", .doc = CLI_PHASE_HELP}, {0}};
    request r = {.input.session = session};
    if (!cli_parse(session, &command, changes, argc, argv, &r) ||
        !cli_start_backend_if_named(session))
        return;
    const struct kind *kind = kinds;
    while (kind->name && (session->array || !kind->matches(session->ctx, r.input.path))) kind++;
    if (!kind->name)
        cli_info_image(&r.input, r.preview);
    else if (r.preview || r.input.option_count > 0)
        (void)cli_stop(session, CLI_BAD_USAGE,
                       "%s is %s; leave out --preview and the options that choose voxels",
                       r.input.path, kind->name);
    else
        kind->describe(session, r.input.path);
}
