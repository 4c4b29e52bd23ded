/* sparvox generate: writes a sample image. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <sparvox/image.h>
#include <sparvox/output.h>

#include "cli/json.h"
#include "cli/numbers.h"
#include "cli/options.h"

enum { SHAPE = 256, POROSITY, RADIUS, SEED };

typedef struct request {
    cli_session *session;
    const char *path;
    int64_t seed;
    svx_spheres spheres;
} request;

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *r = state->input;
    switch (key) {
    case SHAPE:
        return cli_parse_shape(r->session, argument, r->spheres.shape);
    case POROSITY:
        if (cli_real(cli_whole(argument), &r->spheres.porosity)) return 0;
        return cli_refuse(r->session, "--porosity takes a fraction such as 0.4, not '%s'",
                          argument);
    case RADIUS:
        if (cli_real(cli_whole(argument), &r->spheres.radius)) return 0;
        return cli_refuse(r->session, "--radius takes a number of voxels such as 7.5, not '%s'",
                          argument);
    case SEED:
        return cli_parse_whole(r->session, "--seed", argument, 0, INT64_MAX, &r->seed);
    case ARGP_KEY_ARG:
        if (state->arg_num == 0 && strcmp(argument, "spheres") != 0)
            return cli_refuse(r->session, "the kind of sample must be spheres, not '%s'", argument);
        if (r->path)
            return cli_refuse(r->session, "give one file, not both '%s' and '%s'", r->path,
                              argument);
        if (state->arg_num == 1) r->path = argument;
        return 0;
    case ARGP_KEY_END:
        if (r->path) return 0;
        return cli_refuse(r->session,
                          "give a kind and a file, as in 'sparvox generate spheres out.tif'");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"shape", SHAPE, "Z,Y,X", 0, "Voxels along each axis (default 128,128,128)", 1},
    {"porosity", POROSITY, "P", 0, "Share of pores, met to the voxel (default 0.4)", 2},
    {"radius", RADIUS, "R", 0, "Of the spheres, in voxels (default 8)", 2},
    {"seed", SEED, "S", 0, "The same seed gives the same image (default 1)", 2},
    {0}};

static const struct argp command = {
    .options = options,
    .parser = parse,
    .args_doc = "spheres OUT.tif",
    .doc = "Writes a TIFF stack of overlapping solid spheres: pores are 0, solid is 255.\v"
           "Example:\n"
           "  sparvox generate spheres sample.tif --shape 200,100,100 --porosity 0.3\n"
           "  sparvox tortuosity sample.tif --phase 0"};

void cli_generate(cli_session *session, int argc, char **argv)
{
    FILE *out = session->out;
    request r = {session, .seed = 1, {.shape = {128, 128, 128}, .porosity = 0.4, .radius = 8}};
    if (!cli_parse(session, &command, NULL, argc, argv, &r) || !cli_start_backend_if_named(session))
        return;
    svx_spheres *s = &r.spheres;
    s->seed = (uint64_t)r.seed;
    if (!cli_ok(session, svx_file_check_shared(session->ctx, r.path)) ||
        !cli_ok(session, svx_spheres_write(session->ctx, s, r.path)) || !cli_prints(session))
        return;
    cli_progress_clear(&session->progress);
    if (session->json)
        cli_json_print(session,
                       json_pack("{so so sf sf sI}", "output", cli_json_text(r.path), "shape",
                                 cli_json_shape(s->shape), "porosity", s->porosity, "radius",
                                 s->radius, "seed", (json_int_t)s->seed));
    else
        fprintf(out,
                "%s: %" PRId64 " x %" PRId64 " x %" PRId64
                " voxels (z, y, x), porosity %g; pores are 0\n",
                r.path, s->shape[0], s->shape[1], s->shape[2], s->porosity);
}
