/* sparvox tortuosity, permeability and any other property, on one image or on many. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/files/destinations.h"
#include "cli/report/details.h"
#include "cli/report/report.h"
#include "cli/report/tables.h"

/* "--phase 1 2" would otherwise be solved for 1 alone before the image "2" is missed. */
static error_t refuse_stray_values(const cli_input *input)
{
    double value = 0;
    for (size_t i = 0; i < input->path_count; i++)
        if (cli_real(cli_whole(input->paths[i]), &value) && access(input->paths[i], F_OK) != 0)
            return cli_refuse(input->session,
                              "there is no image '%s'; for several phases, repeat --phase",
                              input->paths[i]);
    return 0;
}

enum { PERIODIC = 256 };

static const struct argp_option periodic_option[] = {
    {"periodic", PERIODIC, NULL, 0,
     "Let each image repeat along every axis, and print the 3 x 3 tensor", 3},
    {0}};

static error_t make_periodic(cli_study *study)
{
    study->property = study->property->periodic;
    cli_study_choose_columns(study);
    for (int axis = 0; axis < 3; axis++) study->input.selection.periodic[axis] = true;
    const char *option = study->axes != CLI_ALL_AXES ? "--axis"
                         : study->profile            ? "--profile"
                                                     : NULL;
    for (cli_file kind = 0; kind < CLI_FILES; kind++)
        if (study->files[kind] && kind != CLI_CSV && kind != CLI_PREVIEW)
            option = cli_file_option(kind);
    if (!option) return 0;
    return cli_refuse(study->input.session,
                      "--periodic gives the whole tensor and no fields, so leave out %s", option);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    cli_study *study = state->input;
    if (key == ARGP_KEY_END)
        return refuse_stray_values(&study->input) || (study->periodic && make_periodic(study))
                   ? EINVAL
                   : 0;
    if (key == PERIODIC) {
        study->periodic = true;
        return 0;
    }
    if (key != ARGP_KEY_INIT) return ARGP_ERR_UNKNOWN;
    state->child_inputs[0] = state->child_inputs[1] = study;
    return 0;
}

/* Patterns that overlap name an image twice. */
static void list_samples(cli_study *study)
{
    const cli_input *input = &study->input;
    json_t *listed = json_object();
    for (size_t i = 0; i < input->path_count; i++) {
        const char *path = cli_plain_path(input->paths[i]);
        if (json_object_get(listed, path)) continue;
        json_object_set_nocheck(listed, path, json_true());
        study->samples[study->count++].path = input->paths[i];
    }
    json_decref(listed);
    study->is_batch = input->path_count > 1;
}

/* A shell turns a pattern for slices into many images, each of which is then solved by itself. */
static void suggest_folder(cli_study *study)
{
    const cli_input *input = &study->input;
    const char *first = study->samples[0].path;
    bool are_slices = study->count > 1 && !input->options.dtype;
    for (size_t i = 1; i < study->count && are_slices; i++)
        are_slices = svx_image_are_slices(first, study->samples[i].path);
    svx_image *image = NULL;
    if (!are_slices || svx_image_open(input->session->ctx, first, &input->options, &image)) return;
    const char *slash = strrchr(first, '/');
    if (svx_image_describe(image)->shape[SVX_Z] == 1)
        snprintf(study->advice.text, sizeof study->advice,
                 "these %zu files look like the slices of one volume, but each is solved as "
                 "a flat image; to solve the volume, name their folder instead: %.*s",
                 study->count, slash ? (int)(slash + 1 - first) : 1, slash ? first : ".");
    svx_image_close(image);
}

/* From the three columns that begin at `first`. */
static json_t *tensor_as_json(cli_results rows, size_t first)
{
    json_t *tensor = json_array();
    for (const cli_result *r = rows.begin; r < rows.end; r++)
        json_array_append_new(tensor, cli_json_reals(3, r->solved.values + first, sizeof(double)));
    return tensor;
}

static json_t *as_json(const cli_study *study, cli_results results)
{
    json_t *fields = json_object(), *list = json_array(), *rows = json_array();
    if (study->is_batch) {
        for (size_t i = 0; i < study->count; i++)
            json_array_append_new(list, cli_json_text(study->samples[i].path));
        json_object_set(fields, "inputs", list);
    } else {
        json_object_set_new(fields, "input", cli_json_text(study->samples->path));
        cli_json_add_scan(fields, &study->input, results.begin->scan);
    }
    if (!study->is_batch && study->periodic) {
        json_object_set_new(fields, "tensor", tensor_as_json(results, 0));
        if (cli_solves_twice(study))
            json_object_update_new(
                fields,
                json_pack("{so s{so}}", "resolution_error",
                          cli_json_real(cli_value_with(study, results.begin, SVX_COLUMN_GAP)),
                          "smooth", "tensor",
                          tensor_as_json(results, cli_column_with(study, SVX_COLUMN_SMOOTH))));
        cli_json_add_principal_axes(fields, results.begin);
    }
    for (const cli_result *r = results.begin; r < results.end; r++)
        json_array_append_new(rows, cli_result_as_json(study, r, true));
    if (!study->is_batch && study->property->has_one_result)
        json_object_update(fields, json_array_get(rows, 0));
    else
        json_object_set(fields, "results", rows);
    json_decref(rows);
    json_decref(list);
    return fields;
}

static void present(const cli_study *study, const cli_batch_results *batch)
{
    cli_session *session = study->input.session;
    if (session->json)
        cli_batch_print_json(study, batch, as_json(study, batch->all));
    else if (study->is_batch)
        cli_print_batch(study, batch->all);
    else if (study->periodic)
        cli_print_tensor(study, batch->all);
    else
        cli_print_image(study, batch->all);
    if (!session->json && !study->is_batch) cli_print_details(study, batch->all.begin);
    if (!session->json && study->profile) cli_print_profiles(study, batch->all);
    if (study->files[CLI_REPORT] && !cli_is_per_sample(study, CLI_REPORT))
        cli_report_batch(study, batch);
    if (study->is_batch && batch->failures > 0)
        cli_say(session, "%zu of %zu images failed", batch->failures, study->count);
}

/* The help leaves out what the property refuses or ignores, and gives its own default. */
static bool parse_options(cli_study *study, int argc, char **argv)
{
    const svx_property *property = study->property;
    char tolerance[64], only[96], doc[sizeof(cli_message) * 2];
    snprintf(tolerance, sizeof tolerance, "Relative error allowed in the result (default %g)",
             property->tolerance);
    snprintf(doc, sizeof doc, "%s\vExamples:\n%s", cli_respell(property->help).text,
             property->examples);
    struct argp_option changes[32] = {{"tol", .arg = "TOL", .doc = tolerance}}, *next = changes + 1;
    if (!property->takes_materials) {
        *next++ = (struct argp_option){"phase", .arg = "V", .doc = CLI_PHASE_HELP};
        next++->name = "porosity";
    }
    next = cli_hide_settings(property, next);
    bool is_electrode = property->settings & SVX_TAKES_ELECTRODE;
    next++->name = is_electrode ? "phase" : "bpx";
    if (!is_electrode) next++->name = "side";
    if (property->has_one_result) next++->name = "axis";
    if (!cli_has_axis(study)) next++->name = "tol";
    if (!property->has_matrix) next++->name = "export-matrix";
    static const char *const of_fields[] = {"output", "only", "profile", "profile-csv"};
    for (size_t i = 0; i < 4 && !property->scalar; i++) next++->name = of_fields[i];
    if (property->scalar) {
        snprintf(only, sizeof only, "Write just %s or %s", property->scalar, property->vector);
        *next++ = (struct argp_option){"only", .arg = "FIELD", .doc = only};
    }

    static const struct argp_child children[] = {
        {.argp = &cli_study_options}, {.argp = &cli_detail_options}, {0}};
    const struct argp command = {
        .options = property->periodic ? periodic_option : NULL,
        .parser = parse,
        .children = children,
        .args_doc = is_electrode ? "IMAGE... --pore V --active V --separator FACE"
                    : property->settings & SVX_TAKES_FLUIDS ? "IMAGE... --phase V --face FACE"
                    : property->settings & SVX_TAKES_LABELS ? "IMAGE..."
                                                            : "IMAGE... --phase V",
        .doc = doc};
    return cli_parse(study->input.session, &command, changes, argc, argv, study);
}

void cli_property(cli_session *session, int argc, char **argv)
{
    cli_study study = {.input.session = session, .property = svx_property_find(argv[0])};
    cli_batch_results batch = {0};
    study.input.of_image = &study.warnings;
    study.input.paths = calloc((size_t)argc, sizeof *study.input.paths);
    study.samples = calloc((size_t)argc, sizeof *study.samples);
    if (cli_all_have_memory(session, study.input.paths && study.samples) && study.samples &&
        parse_options(&study, argc, argv)) {
        list_samples(&study);
        suggest_folder(&study);
        if (cli_batch_run(&study, &batch)) present(&study, &batch);
    }
    cli_batch_results_free(&study, &batch);
    free(study.samples);
    free(study.input.paths);
}
