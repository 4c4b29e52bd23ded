/* sparvox rev: how a property varies among random cubes of an image, size by size. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "src/cli/json.h"
#include "src/cli/numbers.h"
#include "src/cli/ranks.h"
#include "src/cli/rev_summary.h"

enum { SIZES = 256, SAMPLES, SEED, PROPERTY, PLOT };
enum { MOST_SIZES = 32, MOST_SAMPLES = 10000, CORNER = 64, CACHE_BYTES = 1 << 28 };

typedef struct request {
    cli_study study;
    size_t count;
    int64_t sizes[MOST_SIZES]; /* ascending */
    int64_t samples, seed;
} request;

static bool add_sizes(request *r, const char *argument)
{
    cli_text item, rest = cli_whole(argument);
    for (bool more = true; more;) {
        more = cli_split(rest, ",", &item, &rest);
        int64_t size = 0;
        if (!cli_natural(item, 1, SVX_MAX_EDGE, &size) || r->count == MOST_SIZES) return false;
        size_t place = 0;
        while (place < r->count && r->sizes[place] < size) place++;
        if (r->sizes[place] == size) continue;
        memmove(r->sizes + place + 1, r->sizes + place, (r->count++ - place) * sizeof size);
        r->sizes[place] = size;
    }
    return true;
}

static error_t choose_property(cli_study *study, const char *name)
{
    bool is_flow = strcmp(name, cli_permeability_property.command) == 0;
    study->property = is_flow ? &cli_permeability_property : &cli_tortuosity_property;
    if (strcmp(name, study->property->command) == 0) return 0;
    return cli_refuse(study->input.session, "--property takes tortuosity or permeability, not '%s'",
                      name);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    request *r = state->input;
    cli_session *session = r->study.input.session;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->study;
        return 0;
    case SIZES:
        if (add_sizes(r, argument)) return 0;
        return cli_refuse(session, "--sizes takes up to %d edges such as 32,64,128, not '%s'",
                          MOST_SIZES, argument);
    case SAMPLES:
        return cli_parse_whole(session, "--samples", argument, 1, MOST_SAMPLES, &r->samples);
    case SEED:
        return cli_parse_whole(session, "--seed", argument, 0, INT64_MAX, &r->seed);
    case PROPERTY:
        return choose_property(&r->study, argument);
    case PLOT:
        return cli_study_add_file(&r->study, CLI_PLOT, argument);
    case ARGP_KEY_END:
        if (r->count > 0) return 0;
        return cli_refuse(session, "give the edges of the cubes, as in --sizes 32,64,128");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"sizes", SIZES, "N,N,...", 0, "The edges of the cubes, in voxels", 1},
    {"samples", SAMPLES, "N", 0, "Cubes of each size (default 20)", 1},
    {"seed", SEED, "S", 0, "The same seed gives the same cubes (default 1)", 1},
    {"property", PROPERTY, "NAME", 0, "tortuosity (default) or permeability", 1},
    {"plot", PLOT, "FILE.svg", 0, "Draw the property against the size", 4},
    {0}};

static const struct argp_child children[] = {{.argp = &cli_study_options}, {0}};

static const struct argp command = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "IMAGE --phase V --sizes N,N,...",
    .doc = "Solves cubes at random places in an image, and prints the mean, the spread and the "
           "number that are blocked at each size. That shows how large a representative "
           "elementary volume is.\v"
           "Example:\n"
           "  sparvox rev rock.tif --phase 0 --sizes 32,64,128 --samples 50 --report rev.html"};

/* Reads a corner, so that a phase which the image lacks is refused once and not for each cube. */
static bool check_phases(cli_session *session, const svx_image *image, svx_selection corner,
                         const int64_t shape[3])
{
    for (int axis = 0; axis < 3; axis++)
        corner.end[axis] = corner.begin[axis] + (shape[axis] < CORNER ? shape[axis] : CORNER);
    corner.mirror = corner.refine = 1;
    svx_voxels *voxels = NULL;
    bool ok = cli_ok(session, svx_image_select(image, &corner, &voxels));
    svx_voxels_destroy(voxels);
    return ok;
}

/* The part of the image that --crop leaves. */
static bool find_region(const request *r, int64_t begin[3], int64_t shape[3])
{
    const cli_input *input = &r->study.input;
    cli_session *session = input->session;
    svx_image *image = NULL;
    svx_selection selection;
    bool ok = cli_ok(session, cli_input_open(input, input->path, &image, &selection)) &&
              cli_ok(session, svx_image_check(image, &selection));
    if (ok) svx_image_shape(image, shape);
    for (int axis = 0; axis < 3 && ok; axis++) {
        begin[axis] = selection.begin[axis];
        shape[axis] = (selection.end[axis] > 0 ? selection.end[axis] : shape[axis]) - begin[axis];
        if (r->sizes[r->count - 1] > shape[axis])
            ok = cli_stop(session, CLI_BAD_USAGE,
                          "a cube of %" PRId64 " does not fit in the %" PRId64
                          " voxels of %s along %s; give smaller --sizes",
                          r->sizes[r->count - 1], shape[axis], input->path, cli_axis_name(axis));
    }
    ok = ok && check_phases(session, image, selection, shape);
    svx_image_close(image);
    return ok;
}

/* A cube's place depends on nothing else, so more sizes or samples leave the earlier ones alone. */
static int64_t draw_place(int64_t seed, const cli_sample *cube, int axis, int64_t choices)
{
    char text[64];
    int length =
        snprintf(text, sizeof text, "%" PRId64 " %" PRId64 " %d", cube->size, cube->number, axis);
    return (int64_t)(XXH64(text, (size_t)length, (uint64_t)seed) % (uint64_t)choices);
}

static bool place_cubes(request *r, const int64_t begin[3], const int64_t shape[3])
{
    cli_study *study = &r->study;
    study->count = r->count * (size_t)r->samples;
    study->samples = calloc(study->count, sizeof *study->samples);
    if (!cli_all_have_memory(study->input.session, study->samples) || !study->samples) return false;
    for (int64_t i = 0; i < (int64_t)study->count; i++) {
        cli_sample *cube = &study->samples[i];
        *cube = (cli_sample){study->input.path, r->sizes[i / r->samples], .number = i % r->samples};
        for (int axis = 0; axis < 3; axis++)
            cube->origin[axis] =
                begin[axis] + draw_place(r->seed, cube, axis, shape[axis] - cube->size + 1);
    }
    return true;
}

void cli_rev(cli_session *session, int argc, char **argv)
{
    request r = {cli_study_of(session, &cli_tortuosity_property), .samples = 20, .seed = 1};
    r.study.is_batch = true;
    r.study.input.options.cache_bytes = CACHE_BYTES;
    int64_t begin[3], shape[3];
    cli_findings findings = {0};
    if (cli_parse(session, &command, argc, argv, &r) && find_region(&r, begin, shape) &&
        place_cubes(&r, begin, shape) && cli_batch_run(&r.study, &findings) && cli_prints(session))
        cli_rev_present(&r.study, &findings,
                        json_pack("{so ss so sI sI}", "input", cli_json_text(r.study.input.path),
                                  "property", r.study.property->command, "shape",
                                  cli_json_shape(shape), "samples", (json_int_t)r.samples, "seed",
                                  (json_int_t)r.seed));
    cli_findings_free(&findings);
    free(r.study.samples);
}
