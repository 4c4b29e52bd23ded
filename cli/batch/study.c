#include "cli/batch/study.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/files/draft.h"
#include "cli/numbers.h"
#include "cli/warnings.h"

const char *cli_file_option(cli_file kind)
{
    static const char *const options[CLI_FILES] = {"--csv",    "--plot",         "--report",
                                                   "--output", "--profile-csv",  "--preview",
                                                   "--bpx",    "--export-matrix"};
    return options[kind];
}

static bool is_all_pore(const cli_input *input)
{
    for (size_t phase = 0; phase < input->selection.phases; phase++) {
        double porosity = input->porosity[phase];
        for (size_t other = 0; other < input->selection.phases && porosity == 0; other++)
            if (input->diffusivity[other] > input->diffusivity[phase]) return false;
        if (porosity > 0 && porosity < 1) return false;
    }
    return true;
}

static cli_column column_at(const svx_column *all, size_t index)
{
    svx_column c = all[index];
    return (cli_column){c.key, c.label, c.meaning, c.traits, index};
}

bool cli_solves_twice(const cli_study *study)
{
    unsigned traits = 0;
    for (const svx_column *c = study->property->columns; c->key; c++) traits |= c->traits;
    return traits & SVX_COLUMN_SMOOTH && !study->input.walls && study->input.selection.refine <= 1;
}

/* The parts of a table, in their order. The second solve's own figures are in none. */
enum { QUANTITIES, SMOOTH_QUANTITIES, GAP, OF_SOLVER, PARTS };

static int part_of(unsigned traits)
{
    if (traits & SVX_COLUMN_GAP) return GAP;
    if (traits & SVX_COLUMN_SMOOTH) return cli_is_quantity(traits) ? SMOOTH_QUANTITIES : PARTS;
    return cli_is_quantity(traits) ? QUANTITIES : OF_SOLVER;
}

/* With a unit, the columns in metres come first, and replace the one in voxels as the main ones. */
void cli_study_choose_columns(cli_study *study)
{
    const svx_column *all = study->property->columns;
    cli_column *shown = study->shown, *summary = study->main;
    unsigned first = study->input.has_unit ? SVX_COLUMN_IN_METRES : 0;
    unsigned left_out = (is_all_pore(&study->input) ? SVX_COLUMN_POROUS : 0) |
                        (cli_solves_twice(study) ? 0 : CLI_OF_SECOND_SOLVE);
    for (int part = 0; part < PARTS; part++) {
        const cli_column *start = shown;
        for (size_t i = 0; all[i].key; i++)
            if (part_of(all[i].traits) == part && all[i].traits & first &&
                !(all[i].traits & left_out))
                *shown++ = *summary++ = column_at(all, i);
        const cli_column *in_voxels = shown > start ? shown : NULL;
        for (size_t i = 0; all[i].key; i++) {
            if (part_of(all[i].traits) != part || all[i].traits & (first | left_out)) continue;
            *shown = column_at(all, i);
            if (all[i].traits & SVX_COLUMN_MAIN && shown != in_voxels) *summary++ = *shown;
            shown++;
        }
    }
    *shown = *summary = (cli_column){0};
}

svx_status cli_study_find_labels(const cli_study *study, const svx_image *image,
                                 svx_selection *selection, cli_labels *labels)
{
    labels->count = 0;
    if (!(study->property->settings & SVX_TAKES_LABELS) || selection->phases > 0) return SVX_OK;
    svx_image_values found;
    CLI_TRY(svx_image_count_values(image, selection, &found));
    for (size_t i = 0; i < found.labels && found.labels <= CLI_MOST_LABELS; i++)
        labels->values[labels->count++] =
            (svx_value_range){found.label[i].value, found.label[i].value};
    selection->phases = labels->count;
    selection->values = labels->values;
    return SVX_OK;
}

const char *cli_plain_path(const char *path)
{
    while (strncmp(path, "./", 2) == 0 && path[2] != '/') path += 2;
    return path;
}

/* By their values, since their order on the command line changes nothing. */
static void print_phases(FILE *out, const cli_input *input)
{
    const svx_value_range *values = input->values;
    for (size_t place = 0; place < input->selection.phases; place++)
        for (size_t phase = 0; phase < input->selection.phases; phase++) {
            size_t below = 0;
            for (size_t other = 0; other < input->selection.phases; other++)
                below += values[other].low < values[phase].low;
            if (below != place) continue;
            fprintf(out, "phase %s; ",
                    cli_spell_phase(values[phase], input->diffusivity[phase]).text);
            if (input->porosity[phase] > 0)
                fprintf(out, "porosity %s; ",
                        cli_spell_phase(values[phase], input->porosity[phase]).text);
        }
}

static void print_selection(FILE *out, const cli_input *input)
{
    const svx_selection *s = &input->selection;
    if (s->begin[0] || s->begin[1] || s->begin[2] || s->end[0] || s->end[1] || s->end[2])
        fprintf(out, "crop %s; ", cli_spell_crop(s).text);
    for (size_t i = 0; i < s->outside_ranges; i++)
        fprintf(out, "outside %s; ", cli_spell_values(s->outside[i]).text);
    if (s->cylinder.is_given) fprintf(out, "cylinder %s; ", cli_spell_cylinder(&s->cylinder).text);
    if (input->walls) fprintf(out, "walls %s; ", cli_walls_name(input->walls));
    if (s->mirror > 1) fprintf(out, "mirror %d; ", s->mirror);
    if (s->refine > 1) fprintf(out, "refine %d; ", s->refine);
    if (input->voxel_from_file)
        fputs("voxel file; ", out);
    else if (s->spacing[0] > 0)
        fprintf(out, "voxel %.14g,%.14g,%.14g%s; ", s->spacing[0], s->spacing[1], s->spacing[2],
                input->has_unit ? "m" : "");

    const svx_image_options *file = &input->options;
    if (file->dtype)
        fprintf(out, "shape %" PRId64 ",%" PRId64 ",%" PRId64 "; dtype %s; ", file->shape[0],
                file->shape[1], file->shape[2], file->dtype);
    if (file->offset) fprintf(out, "offset %" PRId64 "; ", file->offset);
    if (file->big_endian) fputs("big-endian; ", out);
    if (file->dataset) fprintf(out, "dataset %s; ", file->dataset);
    if (file->colours) fputs("colours; ", out);
    if (file->has_channel) fprintf(out, "channel %d; ", file->channel);
}

static void print_settings(FILE *out, const cli_study *study)
{
    const cli_settings *s = &study->settings;
    const cli_input *input = &study->input;
    for (const cli_name *name = input->names; name < input->names + input->name_count; name++)
        fprintf(out, "name %s=%s; ", cli_spell_values(name->values).text, name->text);
    if (study->property->has_one_result && cli_has_axis(study))
        fprintf(out, "face %s%c; ", cli_axis_name(s->axis), s->from_high_face ? '+' : '-');
    if (study->property->settings & SVX_TAKES_FLUIDS)
        fprintf(out, "tension %s; angle %s; ", cli_exactly(s->tension).text,
                cli_exactly(s->angle).text);
    if (s->solves_fluids) fputs("solve; ", out);
    if (s->side) fprintf(out, "side %s; ", s->side > 0 ? "positive" : "negative");
}

char *cli_study_settings(const cli_study *study)
{
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    if (!out) return NULL;
    print_phases(out, &study->input);
    print_selection(out, &study->input);
    print_settings(out, study);
    if (study->periodic) fputs("periodic; ", out);
    fprintf(out, "tol %s", cli_exactly(study->tolerance).text);
    return cli_draft_end(&draft);
}

json_t *cli_study_warnings(const cli_study *study)
{
    json_t *list = cli_warnings_of(&study->warnings);
    if (*study->advice.text) json_array_append_new(list, cli_json_text(study->advice.text));
    return list;
}
