/* The course of a command such as tortuosity, on one image or on many. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/batch/batch.h"
#include "cli/commands/tensor.h"
#include "cli/files/destinations.h"
#include "cli/ranks.h"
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
        are_slices = cli_are_numbered_alike(first, study->samples[i].path);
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

static json_t *as_json(const cli_study *study, const cli_findings *findings)
{
    json_t *first = json_array_get(findings->outcomes, 0);
    if (!study->is_batch) {
        json_t *fields = json_pack(
            "{sO sO sO* sO* sO*}", "input", json_object_get(first, "input"), "shape",
            json_object_get(first, "shape"), "voxel_size", json_object_get(first, "voxel_size"),
            "refine", json_object_get(first, "refine"), "axes", json_object_get(first, "axes"));
        if (study->periodic) json_object_update_new(fields, cli_tensor_of(findings->results));
        json_object_set(fields, "results", findings->results);
        return fields;
    }
    json_t *inputs = json_array();
    for (size_t i = 0; i < study->count; i++)
        json_array_append(inputs, json_object_get(json_array_get(findings->outcomes, i), "input"));
    return json_pack("{so sO}", "inputs", inputs, "results", findings->results);
}

static void present(const cli_study *study, const cli_findings *findings)
{
    cli_session *session = study->input.session;
    if (session->json)
        cli_findings_print_json(study, findings, as_json(study, findings));
    else if (study->is_batch)
        cli_print_batch(study, findings->results);
    else if (study->periodic)
        cli_print_tensor(study, findings->results);
    else
        cli_print_image(study, findings->results);
    if (!session->json && study->profile) cli_print_profiles(study, findings->results);
    if (study->files[CLI_REPORT] && !cli_is_per_sample(study, CLI_REPORT))
        cli_report_batch(study, findings);
    size_t failures = json_array_size(findings->failures);
    if (study->is_batch && failures > 0)
        cli_say(session, "%zu of %zu images failed", failures, study->count);
}

void cli_solve_images(cli_session *session, const cli_property *property, int argc, char **argv,
                      const char *help)
{
    static const struct argp_child children[] = {
        {.argp = &cli_study_options}, {.argp = &cli_detail_options}, {0}};
    const struct argp command = {.options = property->periodic ? periodic_option : NULL,
                                 .parser = parse,
                                 .children = children,
                                 .args_doc = "IMAGE... --phase V",
                                 .doc = help};
    cli_study study = cli_study_of(session, property);
    cli_findings findings = {0};
    study.input.of_image = &study.warnings;
    study.input.paths = calloc((size_t)argc, sizeof *study.input.paths);
    study.samples = calloc((size_t)argc, sizeof *study.samples);
    if (cli_all_have_memory(session, study.input.paths && study.samples) && study.samples &&
        cli_parse(session, &command, argc, argv, &study)) {
        list_samples(&study);
        suggest_folder(&study);
        if (cli_batch_run(&study, &findings) && cli_prints(session)) present(&study, &findings);
    }
    cli_findings_free(&findings);
    free(study.samples);
    free(study.input.paths);
}
