/* The parts that several kinds of page have. */
#include "src/cli/report.h"

#include <string.h>

#include "src/cli/html.h"
#include "src/cli/tables.h"

double cli_report_microns(const cli_study *study, const json_t *facts, size_t axis)
{
    const json_t *edge = json_array_get(json_object_get(facts, "voxel_size"), axis);
    return study->input.has_unit ? 1e6 * json_number_value(edge) / study->input.selection.refine
                                 : 0;
}

static void print_box(FILE *out, const cli_study *study, const json_t *facts)
{
    const json_t *shape = json_object_get(facts, "shape");
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        fprintf(out, "%.0f%s", json_number_value(json_array_get(shape, axis)),
                axis < 2 ? " × " : " voxels (z, y, x)");
    for (size_t axis = 0; axis < 3 && cli_report_microns(study, facts, axis) > 0; axis++)
        fprintf(out, "%s%.6g%s", axis == 0 ? " of " : " × ", cli_report_microns(study, facts, axis),
                axis == 2 ? " µm" : "");
    if (shape) fputs(". ", out);
}

void cli_report_values(FILE *out, svx_value_range range)
{
    if (range.low == range.high)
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
        cli_report_values(out, input->values[phase]);
        if (!study->property->takes_diffusivity) continue;
        if (input->selection.phases > 1 || input->diffusivity[phase] != 1)
            fprintf(out, ", with D = %.10g", input->diffusivity[phase]);
    }
    fputs(".</p>\n", out);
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
    for (const cli_column *column = study->property->columns; column->key; column++) {
        if (!shows(column)) continue;
        fputs("<th>", out);
        cli_html_words(out, column->name);
        fprintf(out, "%s</th>", cli_column_unit(study, column));
    }
    fputs("</tr></thead><tbody>\n", out);
}
