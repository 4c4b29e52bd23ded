/* The page of many images. */
#include "cli/files/draft.h"
#include "cli/json.h"
#include "cli/report/html.h"
#include "cli/report/plot.h"
#include "cli/report/report.h"
#include "cli/report/tables.h"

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

static void print_name(FILE *out, const json_t *outcome, size_t number)
{
    size_t rows = json_array_size(json_object_get(outcome, "results"));
    fprintf(out, "<td rowspan='%zu'>%zu</td><td rowspan='%zu' class='name'>", rows, number, rows);
    cli_html_text(out, cli_json_word(outcome, "input"));
    fputs("</td>", out);
}

static void print_table(FILE *out, const cli_study *study, const cli_findings *findings)
{
    const cli_column *columns = study->shown;
    fputs("<h2>Results</h2>\n", out);
    cli_report_headings(out, study, "<th colspan='2'>image</th><th>axis</th>", cli_is_quantity);
    size_t image = 0, i = 0;
    const json_t *outcome = NULL, *result = NULL;
    json_array_foreach (findings->outcomes, image, outcome)
        json_array_foreach (json_object_get(outcome, "results"), i, result) {
            fputs("<tr>", out);
            if (i == 0) print_name(out, outcome, image + 1);
            fprintf(out, "<td style='text-align:right;padding:0 10px'>%s</td>",
                    cli_json_word(result, "axis"));
            for (const cli_column *column = columns; column->key; column++)
                if (cli_is_quantity(column))
                    fprintf(out, "<td>%s</td>", cli_column_text(column, result).text);
            fputs("</tr>\n", out);
        }
    fprintf(out, "</tbody></table></div>\n<p class='note'>%s</p>\n", study->property->method);
}

void cli_report_batch(const cli_study *study, const cli_findings *findings)
{
    const cli_column *headline = study->shown;
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    if (out) {
        char subject[32];
        snprintf(subject, sizeof subject, "%zu images", study->count);
        cli_html_begin(out, study->property->title, subject);
        cli_report_subject(out, study, NULL);
        cli_report_warnings(out, findings->warnings);
        fputs("<div class='row'>\n", out);
        print_plot(out, study, findings, headline, NULL, "image");
        for (const cli_column *column = headline; column->key; column++)
            if (cli_is_chief(column) && !(column->traits & (CLI_NO_AXIS | CLI_RESTATED)))
                print_plot(out, study, findings, column, "volume_fraction", "volume fraction");
        fputs("</div>\n", out);
        cli_report_failures(out, findings);
        print_table(out, study, findings);
        cli_html_end(out, study->input.session);
    }
    cli_draft_save(study->input.session, &draft, study->files[CLI_REPORT]);
}
