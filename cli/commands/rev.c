/* sparvox rev: how a property varies among random cubes of an image, size by size. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands/rev_summary.h"
#include "cli/json.h"
#include "cli/numbers.h"
#include "cli/ranks.h"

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
    bool is_flow = cli_is_word(cli_whole(name), cli_permeability_property.command);
    study->property = is_flow ? &cli_permeability_property : &cli_tortuosity_property;
    if (cli_is_word(cli_whole(name), study->property->command)) return 0;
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

/* Reads a corner of the first cube, so that a phase which the image lacks is refused once and not
 * for each. */
static svx_status check_phases(const svx_image *image, svx_selection corner, const svx_cube *cube)
{
    for (int axis = 0; axis < 3; axis++) {
        corner.begin[axis] = cube->origin[axis];
        corner.end[axis] = corner.begin[axis] + (cube->size < CORNER ? cube->size : CORNER);
    }
    corner.mirror = corner.refine = 1;
    corner.cylinder.is_given = false;
    svx_voxels *voxels = NULL;
    svx_status status = svx_image_select(image, &corner, &voxels);
    svx_voxels_destroy(voxels);
    return status;
}

/* Gives the part of the image that --crop leaves, too. */
static svx_status place_cubes(request *r, const svx_image *image, svx_selection selection,
                              svx_cube *cubes, svx_domain *region)
{
    cli_study *study = &r->study;
    CLI_TRY(svx_image_check(image, &selection));
    for (int64_t i = 0; i < (int64_t)study->count; i++)
        cubes[i] = (svx_cube){r->sizes[i / r->samples], .number = i % r->samples};
    CLI_TRY(svx_image_place_cubes(image, &selection, (uint64_t)r->seed, study->count, cubes));
    for (size_t i = 0; i < study->count; i++) {
        study->samples[i] =
            (cli_sample){study->input.path, cubes[i].size, .number = cubes[i].number};
        memcpy(study->samples[i].origin, cubes[i].origin, sizeof cubes[i].origin);
    }
    CLI_TRY(check_phases(image, selection, cubes));
    selection.mirror = 1;
    cli_input_note_axes(&study->input, image);
    *region = cli_scan_domain(image, selection);
    return svx_image_warnings(image, &selection, &study->warnings);
}

static bool list_samples(request *r, svx_domain *region)
{
    cli_study *study = &r->study;
    cli_session *session = study->input.session;
    svx_image *image = NULL;
    svx_selection selection;
    study->count = r->count * (size_t)r->samples;
    study->samples = calloc(study->count, sizeof *study->samples);
    svx_cube *cubes = calloc(study->count, sizeof *cubes);
    bool ok =
        cli_all_have_memory(session, study->samples && cubes) && study->samples && cubes &&
        cli_ok(session, cli_input_open(&study->input, study->input.path, &image, &selection)) &&
        cli_ok(session, place_cubes(r, image, selection, cubes, region));
    svx_image_close(image);
    free(cubes);
    return ok;
}

static json_t *describe(const request *r, const svx_domain *region)
{
    json_t *summary = json_pack("{so ss}", "input", cli_json_text(r->study.input.path), "property",
                                r->study.property->command);
    json_object_update_new(summary, cli_scan_as_json(&r->study.input, region));
    json_object_update_new(summary, json_pack("{sI sI}", "samples", (json_int_t)r->samples, "seed",
                                              (json_int_t)r->seed));
    return summary;
}

void cli_rev(cli_session *session, int argc, char **argv)
{
    request r = {cli_study_of(session, &cli_tortuosity_property), .samples = 20, .seed = 1};
    r.study.is_batch = true;
    r.study.input.options.cache_bytes = CACHE_BYTES;
    svx_domain region;
    cli_findings findings = {0};
    if (cli_parse(session, &command, argc, argv, &r) && list_samples(&r, &region) &&
        cli_batch_run(&r.study, &findings) && cli_prints(session))
        cli_rev_present(&r.study, &findings, describe(&r, &region));
    cli_findings_free(&findings);
    free(r.study.samples);
}
