/* The page of many images, and what the other pages share with it. */
#include "src/cli/destinations.h"
#include "src/cli/html.h"
#include "src/cli/json.h"
#include "src/cli/plot.h"
#include "src/cli/report.h"
#include "src/cli/tables.h"

static void print_box(FILE *out, const cli_input *input, const json_t *facts)
{
    const json_t *shape = json_object_get(facts, "shape"),
                 *edges = json_object_get(facts, "voxel_size");
    for (size_t axis = 0; axis < json_array_size(shape); axis++)
        fprintf(out, "%.0f%s", json_number_value(json_array_get(shape, axis)),
                axis < 2 ? " × " : " voxels (z, y, x)");
    int parts = input->selection.refine > 1 ? input->selection.refine : 1;
    for (size_t axis = 0; axis < json_array_size(edges) && input->has_unit; axis++)
        fprintf(out, "%s%.6g%s", axis == 0 ? " of " : " × ",
                1e6 * json_number_value(json_array_get(edges, axis)) / parts,
                axis == 2 ? " µm" : "");
    if (shape) fputs(". ", out);
}

void cli_report_subject(FILE *out, const cli_study *study, const json_t *facts)
{
    const cli_input *input = &study->input;
    fputs("<p class='note'>", out);
    print_box(out, input, facts);
    for (size_t phase = 0; phase < input->selection.phases; phase++) {
        svx_value_range range = input->values[phase];
        fprintf(out, "%s %s %.10g", phase == 0 ? "Chosen:" : ";",
                range.low == range.high ? "the value" : "the values from", range.low);
        if (range.low != range.high) fprintf(out, " to %.10g", range.high);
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
        fputs(i == 0 ? "<h2>Failures</h2>\n<p class='name'><b>" : "<p class='name'><b>", out);
        cli_html_text(out, cli_json_word(failure, "input"));
        fputs("</b>: ", out);
        cli_html_text(out, cli_json_word(failure, "message"));
        fputs("</p>\n", out);
    }
}

/* Against the image's place in the table, or with a `key`, against that column. */
static void print_plot(FILE *out, const cli_study *study, const cli_findings *findings,
                       const cli_column *column, const char *key, const char *label)
{
    cli_plot plot = {{label, .is_whole = !key}, .y.label = column->name};
    for (int axis = 0; axis < 3; axis++) {
        if (!(study->axes >> axis & 1)) continue;
        cli_plot_curve(&plot, cli_axis_name(axis), axis, CLI_DOTS);
        size_t image = 0, i = 0;
        const json_t *outcome = NULL, *result = NULL;
        json_array_foreach (findings->outcomes, image, outcome)
            json_array_foreach (json_object_get(outcome, "results"), i, result)
                if (cli_axis_of(result) == axis)
                    cli_plot_point(&plot, key ? cli_json_number(result, key) : (double)image + 1,
                                   cli_json_number(result, column->key), 0);
    }
    fputs("<figure>", out);
    cli_plot_end(&plot, out);
    fputs("</figure>\n", out);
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

static void print_table(FILE *out, const cli_study *study, const cli_findings *findings)
{
    const cli_column *columns = study->property->columns;
    fputs("<h2>Results</h2>\n", out);
    cli_report_headings(out, study, "<th>image</th><th>axis</th>", cli_is_quantity);
    size_t image = 0, i = 0;
    const json_t *outcome = NULL, *result = NULL;
    json_array_foreach (findings->outcomes, image, outcome)
        json_array_foreach (json_object_get(outcome, "results"), i, result) {
            fputs("<tr><td class='name'>", out);
            if (i == 0) fprintf(out, "<span class='note'>%zu</span> ", image + 1);
            if (i == 0) cli_html_text(out, cli_json_word(result, "input"));
            fprintf(out, "</td><td>%s</td>", cli_json_word(result, "axis"));
            for (const cli_column *column = columns; column->key; column++)
                if (cli_is_quantity(column))
                    fprintf(out, "<td>%s</td>", cli_column_text(column, result).text);
            fputs("</tr>\n", out);
        }
    fprintf(out, "</tbody></table></div>\n<p class='note'>%s</p>\n", study->property->method);
}

void cli_report_batch(const cli_study *study, const cli_findings *findings)
{
    const cli_column *headline = study->property->columns;
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    if (out) {
        char subject[32];
        snprintf(subject, sizeof subject, "%zu images", study->count);
        cli_html_begin(out, study->property->title, subject);
        cli_report_subject(out, study, NULL);
        fputs("<div class='row'>\n", out);
        print_plot(out, study, findings, headline, NULL, "image");
        for (const cli_column *column = headline; column->key; column++)
            if (cli_is_chief(column) && !(column->traits & CLI_NO_AXIS))
                print_plot(out, study, findings, column, "volume_fraction", "volume fraction");
        fputs("</div>\n", out);
        cli_report_failures(out, findings);
        print_table(out, study, findings);
        cli_html_end(out, study->input.session);
    }
    cli_draft_save(study->input.session, &draft, study->files[CLI_REPORT]);
}
