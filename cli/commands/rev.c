/* sparvox rev: how a property varies among random cubes of an image, size by size. */
#include <stdlib.h>
#include <string.h>

#include "cli/report/report.h"
#include "cli/report/tables.h"

enum { SIZES = 256, SAMPLES, SEED, PROPERTY, PLOT };
enum { MOST_SAMPLES = 10000, CORNER = 64, CACHE_BYTES = 1 << 28 };

static bool add_sizes(cli_rev_summary *r, const char *argument)
{
    cli_text item, rest = cli_whole(argument);
    for (bool more = true; more;) {
        more = cli_split(rest, ",", &item, &rest);
        int64_t size = 0;
        if (!cli_natural(item, 1, SVX_MAX_EDGE, &size) || r->size_count == CLI_MOST_SIZES)
            return false;
        size_t place = 0;
        while (place < r->size_count && r->sizes[place] < size) place++;
        if (r->sizes[place] == size) continue;
        memmove(r->sizes + place + 1, r->sizes + place, (r->size_count++ - place) * sizeof size);
        r->sizes[place] = size;
    }
    return true;
}

/* Such as "tortuosity or permeability". */
static cli_message list_properties(const char *after_first)
{
    cli_message names;
    int used = snprintf(names.text, sizeof names, "%s%s", svx_property_at(0)->name, after_first);
    for (size_t i = 1; svx_property_at(i); i++)
        used += snprintf(names.text + used, sizeof names - (size_t)used, "%s%s",
                         svx_property_at(i + 1) ? ", " : " or ", svx_property_at(i)->name);
    return names;
}

static error_t choose_property(cli_study *study, const char *name)
{
    for (size_t i = 0; svx_property_at(i); i++) {
        study->property = svx_property_at(i);
        if (cli_is_word(cli_whole(name), study->property->name)) return 0;
    }
    return cli_refuse(study->input.session, "--property takes %s, not '%s'",
                      list_properties("").text, name);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    cli_rev_summary *r = state->input;
    cli_session *session = r->study.input.session;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &r->study;
        return 0;
    case SIZES:
        if (add_sizes(r, argument)) return 0;
        return cli_refuse(session, "--sizes takes up to %d edges such as 32,64,128, not '%s'",
                          CLI_MOST_SIZES, argument);
    case SAMPLES:
        return cli_parse_whole(session, "--samples", argument, 1, MOST_SAMPLES, &r->samples);
    case SEED:
        return cli_parse_whole(session, "--seed", argument, 0, INT64_MAX, &r->seed);
    case PROPERTY:
        return choose_property(&r->study, argument);
    case PLOT:
        return cli_parse_file(session, "--plot", argument, ".svg", &r->study.files[CLI_PLOT]);
    case ARGP_KEY_END:
        if (r->size_count > 0) return 0;
        return cli_refuse(session, "give the edges of the cubes, as in --sizes 32,64,128");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"sizes", SIZES, "N,N,...", 0, "The edges of the cubes, in voxels", 1},
    {"samples", SAMPLES, "N", 0, "Cubes of each size (default 20)", 1},
    {"seed", SEED, "S", 0, "The same seed gives the same cubes (default 1)", 1},
    {"property", PROPERTY, "NAME", 0, NULL /* see cli_rev */, 1},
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

static svx_status place_cubes(cli_rev_summary *r, const svx_image *image, svx_selection selection,
                              svx_cube *cubes)
{
    cli_study *study = &r->study;
    cli_labels labels;
    CLI_TRY(cli_study_find_labels(study, image, &selection, &labels));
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
    r->region = cli_scan_of(image, selection);
    return svx_image_warnings(image, &selection, &study->warnings);
}

static bool list_samples(cli_rev_summary *r)
{
    cli_study *study = &r->study;
    cli_session *session = study->input.session;
    svx_image *image = NULL;
    svx_selection selection;
    study->count = r->size_count * (size_t)r->samples;
    study->samples = calloc(study->count, sizeof *study->samples);
    svx_cube *cubes = calloc(study->count, sizeof *cubes);
    bool ok =
        cli_all_have_memory(session, study->samples && cubes) && study->samples && cubes &&
        cli_ok(session, cli_input_open(&study->input, study->input.path, &image, &selection)) &&
        cli_ok(session, place_cubes(r, image, selection, cubes));
    svx_image_close(image);
    free(cubes);
    return ok;
}

static json_t *group_as_json(const cli_rev_summary *rev, const cli_rev_group *group)
{
    const svx_property *property = rev->study.property;
    json_t *crops = json_array();
    json_t *object = json_pack("{sI ss si si}", "size", (json_int_t)group->size, "axis",
                               cli_study_axis(&rev->study, group->axis), "samples", group->samples,
                               "blocked", group->blocked);
    if (property->needs_solid)
        json_object_set_new(object, "all_fluid", json_integer(group->all_fluid));
    for (size_t i = 0; property->columns[i].key; i++) {
        cli_statistics s = group->of_column[i];
        if (cli_is_quantity(property->columns[i].traits))
            cli_json_set_column(object, &rev->study, &property->columns[i],
                                json_pack("{so so so so}", "mean", cli_json_real(s.mean), "spread",
                                          cli_json_real(s.spread), "min", cli_json_real(s.min),
                                          "max", cli_json_real(s.max)));
    }
    for (const cli_result *r = rev->batch.all.begin; r < rev->batch.all.end; r++)
        if (cli_rev_group_has(group, r))
            json_array_append_new(crops, cli_result_as_json(&rev->study, r, false));
    json_object_set_new(object, "crops", crops);
    return object;
}

static json_t *as_json(const cli_rev_summary *rev)
{
    const cli_study *study = &rev->study;
    json_t *groups = json_array();
    for (size_t i = 0; i < rev->group_count; i++)
        json_array_append_new(groups, group_as_json(rev, &rev->groups[i]));
    json_t *fields = json_pack("{so ss}", "input", cli_json_text(study->input.path), "property",
                               study->property->name);
    cli_json_add_scan(fields, &study->input, &rev->region);
    json_object_update_new(fields, json_pack("{sI sI so}", "samples", (json_int_t)rev->samples,
                                             "seed", (json_int_t)rev->seed, "results", groups));
    return fields;
}

static void present(cli_rev_summary *rev)
{
    const cli_study *study = &rev->study;
    cli_session *session = study->input.session;
    cli_rev_summarise(rev);
    if (session->json)
        cli_batch_print_json(study, &rev->batch, as_json(rev));
    else
        cli_print_rev(rev);
    if (study->files[CLI_PLOT]) cli_report_rev_plot(rev);
    if (study->files[CLI_REPORT]) cli_report_rev(rev);
    if (rev->batch.failures > 0)
        cli_say(session, "%zu of %zu cubes failed, and are left out", rev->batch.failures,
                study->count);
}

void cli_rev(cli_session *session, int argc, char **argv)
{
    cli_rev_summary r = {
        {.input.session = session, .property = svx_property_at(0), .is_batch = true},
        .samples = 20,
        .seed = 1};
    r.study.input.options.cache_bytes = CACHE_BYTES;
    cli_message names = list_properties(" (default)");
    const struct argp_option changes[] = {{"property", .arg = "NAME", .doc = names.text}, {0}};
    if (cli_parse(session, &command, changes, argc, argv, &r) && list_samples(&r) &&
        cli_batch_run(&r.study, &r.batch))
        present(&r);
    cli_batch_results_free(&r.study, &r.batch);
    free(r.study.samples);
}
