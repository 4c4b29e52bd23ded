/* sparvox info: what a file holds. It needs no GPU. */
#include "cli/commands/info/info.h"

#include <sparvox/checkpoint.h>
#include <sparvox/matrix_market.h>

enum { PREVIEW = 256 };

typedef struct request {
    cli_input input;
    const char *preview;
} request;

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
    /* Other files are known by their content, and every rank reaches the same verdict. */
    const char *path = r.input.path;
    bool is_matrix = !session->array && svx_matrix_market_recognize(session->ctx, path);
    if (session->array || (!is_matrix && !svx_checkpoint_recognize(session->ctx, path)))
        cli_info_image(&r.input, r.preview);
    else if (r.preview || r.input.option_count > 0)
        (void)cli_stop(session, CLI_BAD_USAGE,
                       "%s is a %s; leave out --preview and the options that choose voxels", path,
                       is_matrix ? "matrix" : "checkpoint");
    else if (is_matrix)
        cli_info_matrix(session, path);
    else
        cli_info_checkpoint(session, path);
}
