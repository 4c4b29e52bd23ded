/* sparvox info: what a file holds. It needs no GPU. */
#include "src/cli/info.h"

#include <string.h>
#include <strings.h>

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

/* So that `info --preview a.tif b.tif` cannot replace a scan with a picture. */
static bool names_png(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".png") == 0;
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *r = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->input;
        state->child_inputs[1] = r->input.session;
        return 0;
    case PREVIEW:
        r->preview = argument;
        if (names_png(argument)) return 0;
        return cli_refuse(r->input.session, "--preview takes a name that ends in .png, not '%s'",
                          argument);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"preview", PREVIEW, "FILE.png", 0, "Draw an image's three central slices", 3}, {0}};

static const struct argp_child children[] = {
    {.argp = &cli_input_options}, {.argp = &cli_backend_options}, {0}};

static const struct argp command = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "FILE",
    .doc = "Describes a file. For an image: its shape, type and calibration, each label's fraction "
           "and connectivity, and the memory that a solve will need. For a Matrix Market file: its "
           "size and nonzeros.\v"
           "Examples:\n"
           "  sparvox info rock.tif --preview rock.png\n"
           "  sparvox info scan.raw --shape 400,500,500 --dtype u16 --phase 0..9000"};

void cli_info(cli_session *session, int argc, char **argv)
{
    request r = {.input.session = session};
    if (!cli_parse(session, &command, argc, argv, &r)) return;
    const struct kind *kind = kinds;
    while (kind->name && !kind->matches(session->ctx, r.input.path)) kind++;
    if (!kind->name)
        cli_info_image(&r.input, r.preview);
    else if (r.preview)
        (void)cli_stop(session, CLI_BAD_USAGE, "%s is %s, and --preview draws only images",
                       r.input.path, kind->name);
    else
        kind->describe(session, r.input.path);
}
