/* The plots and the page of sparvox rev. */
#include <inttypes.h>
#include <math.h>

#include "cli/files/draft.h"
#include "cli/report/html.h"
#include "cli/report/plot.h"
#include "cli/report/report.h"
#include "cli/report/tables.h"

enum { WIDE = 520 };

/* With several axes each is set a little aside, or the bars would hide each other. */
static double shifted_size(const cli_rev_summary *rev, unsigned axes, const cli_rev_group *group)
{
    double first = cli_rev_edge(rev, rev->sizes[0]),
           last = cli_rev_edge(rev, rev->sizes[rev->size_count - 1]);
    int side = axes == 1U << group->axis ? 0 : group->axis - 1;
    return cli_rev_edge(rev, group->size) * pow(fmax(last / first, 1.2), 0.022 * side);
}

/* A cube that is almost blocked can have a hundred times the tortuosity of the others. */
static bool spans_decades(const cli_rev_summary *rev, const cli_column *column)
{
    double least = INFINITY, most = 0;
    for (size_t i = 0; column && i < rev->group_count; i++) {
        least = fmin(least, rev->groups[i].of_column[column->index].min);
        most = fmax(most, rev->groups[i].of_column[column->index].max);
    }
    return least >= 1 && most > 20 * least;
}

static void add_group(cli_plot *plot, cli_results all, const cli_rev_group *group,
                      const cli_column *column, double x, bool each_crop)
{
    if (!column)
        cli_plot_point(plot, x, 100.0 * group->blocked / group->samples, 0);
    else if (!each_crop)
        cli_plot_point(plot, x, group->of_column[column->index].mean,
                       group->of_column[column->index].spread);
    else
        for (const cli_result *r = all.begin; r < all.end; r++)
            if (cli_rev_group_has(group, r)) cli_plot_point(plot, x, cli_value(r, column), 0);
}

/* Without a `column`, the share of blocked cubes. */
static void print_plot(FILE *out, const cli_rev_summary *rev, const cli_column *column)
{
    const cli_study *study = &rev->study;
    double edges[CLI_MOST_SIZES];
    for (size_t i = 0; i < rev->size_count; i++) edges[i] = cli_rev_edge(rev, rev->sizes[i]);
    char label[64];
    snprintf(label, sizeof label, "edge of the cube, in %s",
             study->input.has_unit ? cli_user_unit(&study->input).typeset : "voxels");
    cli_spelling heading =
        column ? cli_column_heading(study, column) : (cli_spelling){"blocked cubes, in %"};
    cli_plot plot = {{label, .is_logarithmic = true, .ticks = edges, .tick_count = rev->size_count},
                     {heading.text, spans_decades(rev, column), .is_whole = !column},
                     .width = WIDE};
    bool has_axis = !column || !(column->traits & SVX_COLUMN_NO_AXIS);
    unsigned axes = has_axis ? study->axes : study->axes & -study->axes;
    for (int curve = column ? 0 : 3; curve < 6; curve++) {
        int axis = curve % 3;
        bool each_crop = curve < 3;
        if (!(axes >> axis & 1)) continue;
        cli_plot_curve(&plot, has_axis && !each_crop ? cli_axis_name(axis) : NULL,
                       has_axis ? axis : CLI_GREY, CLI_DOTS | (each_crop ? CLI_FAINT : CLI_LINE));
        for (const cli_rev_group *g = rev->groups; g < rev->groups + rev->group_count; g++)
            if (g->axis == axis)
                add_group(&plot, rev->batch.all, g, column, shifted_size(rev, axes, g), each_crop);
    }
    cli_plot_end(&plot, out);
}

void cli_report_rev_plot(const cli_rev_summary *rev)
{
    cli_draft draft;
    if (cli_draft_begin(&draft)) print_plot(draft.stream, rev, rev->study.shown);
    cli_draft_save(rev->study.input.session, &draft, rev->study.files[CLI_PLOT]);
}

static void print_table(FILE *out, const cli_rev_summary *rev)
{
    const cli_study *study = &rev->study;
    fputs("<h2>Mean ± spread</h2>\n", out);
    char first[128] = "<th>edge</th><th>axis</th><th>blocked</th>";
    if (study->input.has_unit)
        snprintf(first, sizeof first,
                 "<th>edge, %s</th><th>voxels</th><th>axis</th><th>blocked</th>",
                 cli_user_unit(&study->input).typeset);
    cli_report_headings(out, study, first, study->main);
    for (const cli_rev_group *g = rev->groups; g < rev->groups + rev->group_count; g++) {
        fputs("<tr>", out);
        if (study->input.has_unit) fprintf(out, "<td>%.4g</td>", cli_rev_edge(rev, g->size));
        fprintf(out, "<td>%" PRId64 "</td><td>%s</td><td>%d of %d</td>", g->size,
                cli_study_axis(study, g->axis), g->blocked, g->samples);
        for (const cli_column *column = study->main; column->key; column++) {
            cli_statistics s = g->of_column[column->index];
            fprintf(out, "<td>%s ± %s</td>", cli_number_text(s.mean, 4).text,
                    cli_number_text(s.spread, 2).text);
        }
        fputs("</tr>\n", out);
    }
    cli_report_method(out, study);
}

void cli_report_rev(const cli_rev_summary *rev)
{
    const cli_study *study = &rev->study;
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    if (out) {
        cli_html_begin(out, "Representative volume", study->input.path);
        cli_report_subject(out, study, &rev->region);
        cli_report_warnings(out, rev->batch.warnings);
        fprintf(out, "<p class='note'>%" PRId64 " cubes of each size, from seed %" PRId64 ".</p>\n",
                rev->samples, rev->seed);
        fputs("<div class='row two'>\n", out);
        for (const cli_column *column = study->main; column->key; column++)
            if (!(column->traits & SVX_COLUMN_RESTATED)) print_plot(out, rev, column);
        print_plot(out, rev, NULL);
        fputs("</div>\n<p class='note'>Faint dots are single cubes. Bars reach one standard "
              "deviation from the mean. A blocked cube has no path between the two faces, and is "
              "left out of any quantity that it makes infinite. Large cubes overlap, so their "
              "spread understates that of separate samples.</p>\n",
              out);
        cli_report_failures(out, study, &rev->batch);
        print_table(out, rev);
        cli_html_end(out, study->input.session);
    }
    cli_draft_save(study->input.session, &draft, study->files[CLI_REPORT]);
}
