/* The parts that several kinds of page have. */
#include "cli/report/report.h"

#include <math.h>

#include <string.h>

#include "cli/report/html.h"
#include "cli/report/tables.h"

double cli_report_edge(const cli_study *study, const json_t *facts, size_t axis)
{
    const json_t *edge = json_array_get(json_object_get(facts, "voxel_size"), axis);
    return study->input.has_unit ? json_number_value(edge) / cli_user_unit(&study->input).metres
                                 : 0;
}

static void print_box(FILE *out, const cli_study *study, const json_t *facts)
{
    const cli_input *input = &study->input;
    const json_t *shape = json_object_get(facts, "shape");
    const json_t *edges = json_object_get(facts, "voxel_size");
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        fprintf(out, "%.0f%s", json_number_value(json_array_get(shape, axis)),
                axis < 2 ? " × " : " voxels (z, y, x)");
    for (size_t axis = 0; axis < json_array_size(edges); axis++)
        fprintf(out, "%s%.6g",
                axis > 0          ? " × "
                : input->has_unit ? " of "
                                  : " with edges in the proportions ",
                input->has_unit ? cli_report_edge(study, facts, axis)
                                : json_number_value(json_array_get(edges, axis)));
    if (edges && input->has_unit) fprintf(out, " %s", cli_user_unit(input).typeset);
    if (shape && input->selection.refine > 1)
        fprintf(out, ", each split %d times per axis", input->selection.refine);
    if (json_object_get(facts, "axes")) fprintf(out, " (%s)", cli_json_word(facts, "axes"));
    if (shape) fputs(". ", out);
}

static void print_outside(FILE *out, const cli_input *input)
{
    const svx_selection *selection = &input->selection;
    for (size_t i = 0; i < selection->outside_ranges; i++) {
        fputs(i == 0 ? ". Outside the sample: " : "; ", out);
        cli_report_values(out, input, selection->outside[i]);
    }
    if (selection->cylinder.is_given)
        fprintf(out, ". The sample is the cylinder %s",
                cli_spell_cylinder(&selection->cylinder).text);
}

void cli_report_values(FILE *out, const cli_input *input, svx_value_range range)
{
    if (input->options.colours)
        fprintf(out, "the colour %s", cli_spell_colour(range.low).text);
    else if (isinf(range.low))
        fprintf(out, "the values up to %.10g", range.high);
    else if (isinf(range.high))
        fprintf(out, "the values from %.10g up", range.low);
    else if (range.low == range.high)
        fprintf(out, "the value %.10g", range.low);
    else
        fprintf(out, "the values from %.10g to %.10g", range.low, range.high);
}

void cli_report_subject(FILE *out, const cli_study *study, const json_t *facts)
{
    const cli_input *input = &study->input;
    fputs("<p class='note'>", out);
    print_box(out, study, facts);
    for (size_t phase = 0; phase < input->selection.phases; phase++) {
        fputs(phase == 0 ? "Chosen: " : "; ", out);
        cli_report_values(out, input, input->values[phase]);
        if (!study->property->takes_diffusivity) continue;
        if (input->selection.phases > 1 || input->diffusivity[phase] != 1)
            fprintf(out, ", with D = %.10g", input->diffusivity[phase]);
        if (input->porosity[phase] > 0) fprintf(out, ", of porosity %.10g", input->porosity[phase]);
    }
    print_outside(out, input);
    if (input->walls == SVX_WALLS_VOXEL) fputs(". Surfaces are bare voxel faces", out);
    fputs(".</p>\n", out);
}

void cli_report_warnings(FILE *out, const json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        fputs("<p class='warning'><b>Warning:</b> ", out);
        cli_html_text(out, json_string_value(json_array_get(warnings, i)));
        fputs(".</p>\n", out);
    }
}

void cli_report_failures(FILE *out, const cli_findings *findings)
{
    size_t i = 0;
    const json_t *failure = NULL;
    json_array_foreach (findings->failures, i, failure) {
        const char *input = cli_json_word(failure, "input");
        const char *message = cli_json_word(failure, "message");
        fputs(i == 0 ? "<h2>Failures</h2>\n<p class='name'>" : "<p class='name'>", out);
        if (!strstr(message, input)) {
            cli_html_text(out, input);
            fputs(": ", out);
        }
        cli_html_text(out, message);
        fputs("</p>\n", out);
    }
}

void cli_report_headings(FILE *out, const cli_study *study, const char *first,
                         bool (*shows)(const cli_column *column))
{
    fprintf(out, "<div class='table'><table><thead><tr>%s", first);
    for (const cli_column *column = study->shown; column->key; column++) {
        if (!shows(column)) continue;
        fputs("<th>", out);
        cli_html_words(out, column->name);
        fprintf(out, "%s</th>", cli_column_unit(study, column));
    }
    fputs("</tr></thead><tbody>\n", out);
}
