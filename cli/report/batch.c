/* The page of many images. */
#include "cli/files/draft.h"
#include "cli/report/html.h"
#include "cli/report/plot.h"
#include "cli/report/report.h"
#include "cli/report/tables.h"

/* Against the volume fraction, or else against the image's place in the table. */
static void print_plot(FILE *out, const cli_study *study, cli_results results,
                       const cli_column *column, bool by_fraction)
{
    cli_spelling heading = cli_column_heading(study, column);
    cli_plot plot = {{by_fraction ? "volume fraction" : "image", .is_whole = !by_fraction},
                     .y.label = heading.text};
    for (int axis = 0; axis < 3; axis++) {
        if (!(study->axes >> axis & 1)) continue;
        cli_plot_curve(&plot, cli_has_axis(study) ? cli_axis_name(axis) : NULL, axis, CLI_DOTS);
        for (const cli_result *r = results.begin; r < results.end; r++) {
            double x = by_fraction ? cli_value_with(study, r, SVX_COLUMN_FRACTION)
                                   : (double)(r->sample - study->samples + 1);
            if (r->axis == axis) cli_plot_point(&plot, x, cli_value(r, column), 0);
        }
    }
    fputs("<figure>", out);
    cli_plot_end(&plot, out);
    fputs("</figure>\n", out);
}

static void print_name(FILE *out, const cli_outcome *outcome, size_t number)
{
    size_t rows = outcome->count;
    fprintf(out, "<td rowspan='%zu'>%zu</td><td rowspan='%zu' class='name'>", rows, number, rows);
    cli_html_text(out, outcome->sample->path);
    fputs("</td>", out);
}

static void print_table(FILE *out, const cli_study *study, const cli_batch_results *batch)
{
    cli_column columns[SVX_MAX_COLUMNS + 1] = {0}, *next = columns;
    for (const cli_column *column = study->shown; column->key; column++)
        if (cli_is_quantity(column->traits)) *next++ = *column;
    fputs("<h2>Results</h2>\n", out);
    cli_report_headings(out, study, "<th colspan='2'>image</th><th>axis</th>", columns);
    for (size_t image = 0; image < study->count; image++)
        for (size_t i = 0; i < batch->outcomes[image].count; i++) {
            const cli_result *result = &batch->outcomes[image].results[i];
            fputs("<tr>", out);
            if (i == 0) print_name(out, &batch->outcomes[image], image + 1);
            fprintf(out, "<td style='text-align:right;padding:0 10px'>%s</td>",
                    cli_study_axis(study, result->axis));
            for (const cli_column *column = columns; column->key; column++)
                fprintf(out, "<td>%s</td>", cli_column_text(column, result).text);
            fputs("</tr>\n", out);
        }
    cli_report_method(out, study);
}

void cli_report_batch(const cli_study *study, const cli_batch_results *batch)
{
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    if (out) {
        char subject[32];
        snprintf(subject, sizeof subject, "%zu images", study->count);
        cli_html_begin(out, study->property->title, subject);
        cli_report_subject(out, study, NULL);
        cli_report_warnings(out, batch->warnings);
        fputs("<div class='row'>\n", out);
        print_plot(out, study, batch->all, study->shown, false);
        for (const cli_column *column = study->main; column->key; column++)
            if (!(column->traits & (SVX_COLUMN_NO_AXIS | SVX_COLUMN_RESTATED)))
                print_plot(out, study, batch->all, column, true);
        fputs("</div>\n", out);
        cli_report_failures(out, study, batch);
        print_table(out, study, batch);
        cli_html_end(out, study->input.session);
    }
    cli_draft_save(study->input.session, &draft, study->files[CLI_REPORT]);
}
