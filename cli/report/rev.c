/* The plots and the page of sparvox rev. */
#include <math.h>

#include "cli/commands/rev_summary.h"
#include "cli/files/draft.h"
#include "cli/json.h"
#include "cli/report/html.h"
#include "cli/report/plot.h"
#include "cli/report/report.h"
#include "cli/report/tables.h"

enum { WIDE = 520 };

/* With several axes each is set a little aside, or the bars would hide each other. */
static double shifted_size(const cli_study *study, const json_t *summary, unsigned axes,
                           const json_t *group, const json_t *sizes)
{
    double first = json_number_value(json_array_get(sizes, 0));
    double last = json_number_value(json_array_get(sizes, json_array_size(sizes) - 1));
    int side = axes == 1U << cli_axis_of(group) ? 0 : cli_axis_of(group) - 1;
    return cli_rev_edge(study, summary, cli_json_number(group, "size")) *
           pow(fmax(last / first, 1.2), 0.022 * side);
}

/* A cube that is almost blocked can have a hundred times the tortuosity of the others. */
static bool spans_decades(const json_t *groups, const cli_column *column)
{
    double least = INFINITY, most = 0;
    for (size_t i = 0; column && i < json_array_size(groups); i++) {
        const json_t *numbers = json_object_get(json_array_get(groups, i), column->key);
        least = fmin(least, cli_json_number(numbers, "min"));
        most = fmax(most, cli_json_number(numbers, "max"));
    }
    return least >= 1 && most > 20 * least;
}

static void add_group(cli_plot *plot, const json_t *group, const cli_column *column, double x,
                      bool each_crop)
{
    size_t i = 0;
    const json_t *crop = NULL, *numbers = column ? json_object_get(group, column->key) : NULL;
    if (!column)
        cli_plot_point(plot, x,
                       100 * cli_json_number(group, "blocked") / cli_json_number(group, "samples"),
                       0);
    else if (!each_crop)
        cli_plot_point(plot, x, cli_json_number(numbers, "mean"),
                       cli_json_number(numbers, "spread"));
    else
        json_array_foreach (json_object_get(group, "crops"), i, crop)
            cli_plot_point(plot, x, cli_json_number(crop, column->key), 0);
}

/* Without a `column`, the share of blocked cubes. */
static void print_plot(FILE *out, const cli_study *study, const json_t *summary,
                       const cli_column *column)
{
    json_t *sizes = json_array();
    for (const cli_sample *cube = study->samples; cube < study->samples + study->count; cube++)
        if (cube->number == 0)
            json_array_append_new(sizes,
                                  json_real(cli_rev_edge(study, summary, (double)cube->size)));
    char label[64];
    snprintf(label, sizeof label, "edge of the cube, in %s",
             study->input.has_unit ? cli_user_unit(&study->input).typeset : "voxels");
    const json_t *groups = json_object_get(summary, "results"), *group = NULL;
    cli_plot plot = {{label, .is_logarithmic = true, .ticks = sizes},
                     {column ? column->name : "blocked cubes, in %", spans_decades(groups, column),
                      .is_whole = !column},
                     .width = WIDE};
    bool has_axis = !column || !(column->traits & CLI_NO_AXIS);
    unsigned axes = has_axis ? study->axes : study->axes & -study->axes;
    for (int curve = column ? 0 : 3; curve < 6; curve++) {
        int axis = curve % 3;
        bool each_crop = curve < 3;
        if (!(axes >> axis & 1)) continue;
        cli_plot_curve(&plot, has_axis && !each_crop ? cli_axis_name(axis) : NULL,
                       has_axis ? axis : CLI_GREY, CLI_DOTS | (each_crop ? CLI_FAINT : CLI_LINE));
        size_t i = 0;
        json_array_foreach (groups, i, group)
            if (cli_axis_of(group) == axis)
                add_group(&plot, group, column, shifted_size(study, summary, axes, group, sizes),
                          each_crop);
    }
    cli_plot_end(&plot, out);
    json_decref(sizes);
}

void cli_rev_save_plot(const cli_study *study, const json_t *summary)
{
    cli_draft draft;
    if (cli_draft_begin(&draft)) print_plot(draft.stream, study, summary, study->shown);
    cli_draft_save(study->input.session, &draft, study->files[CLI_PLOT]);
}

static void print_table(FILE *out, const cli_study *study, const json_t *summary)
{
    const cli_column *columns = study->shown;
    fputs("<h2>Mean ± spread</h2>\n", out);
    char first[128] = "<th>edge</th><th>axis</th><th>blocked</th>";
    if (study->input.has_unit)
        snprintf(first, sizeof first,
                 "<th>edge, %s</th><th>voxels</th><th>axis</th><th>blocked</th>",
                 cli_user_unit(&study->input).typeset);
    cli_report_headings(out, study, first, cli_is_chief);
    size_t i = 0;
    const json_t *group = NULL;
    json_array_foreach (json_object_get(summary, "results"), i, group) {
        fputs("<tr>", out);
        if (study->input.has_unit)
            fprintf(out, "<td>%.4g</td>",
                    cli_rev_edge(study, summary, cli_json_number(group, "size")));
        fprintf(out, "<td>%.0f</td><td>%s</td><td>%.0f of %.0f</td>",
                cli_json_number(group, "size"), cli_json_word(group, "axis"),
                cli_json_number(group, "blocked"), cli_json_number(group, "samples"));
        for (const cli_column *column = columns; column->key; column++) {
            const json_t *numbers = json_object_get(group, column->key);
            if (cli_is_chief(column))
                fprintf(out, "<td>%s ± %s</td>",
                        cli_number_text(json_object_get(numbers, "mean"), 4).text,
                        cli_number_text(json_object_get(numbers, "spread"), 2).text);
        }
        fputs("</tr>\n", out);
    }
    fprintf(out, "</tbody></table></div>\n<p class='note'>%s</p>\n", study->property->method);
}

void cli_rev_save_report(const cli_study *study, const cli_findings *findings,
                         const json_t *summary)
{
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    if (out) {
        cli_html_begin(out, "Representative volume", cli_json_word(summary, "input"));
        cli_report_subject(out, study, summary);
        cli_report_warnings(out, findings->warnings);
        fprintf(out,
                "<p class='note'>%.0f cubes of each size, from seed %" JSON_INTEGER_FORMAT
                ".</p>\n",
                cli_json_number(summary, "samples"),
                json_integer_value(json_object_get(summary, "seed")));
        fputs("<div class='row two'>\n", out);
        for (const cli_column *column = study->shown; column->key; column++)
            if (cli_is_chief(column) && !(column->traits & CLI_RESTATED))
                print_plot(out, study, summary, column);
        print_plot(out, study, summary, NULL);
        fputs("</div>\n<p class='note'>Faint dots are single cubes. Bars reach one standard "
              "deviation "
              "from the mean. A blocked cube has no path between the two faces, and is left out of "
              "any quantity that it makes infinite. Large cubes overlap, so their spread "
              "understates that of separate samples.</p>\n",
              out);
        cli_report_failures(out, findings);
        print_table(out, study, summary);
        cli_html_end(out, study->input.session);
    }
    cli_draft_save(study->input.session, &draft, study->files[CLI_REPORT]);
}
