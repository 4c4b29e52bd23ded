/* The page of one image. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/files/draft.h"
#include "cli/report/details.h"
#include "cli/report/html.h"
#include "cli/report/plot.h"
#include "cli/report/report.h"
#include "cli/report/tables.h"

enum { MOST_POINTS = 2000 };

typedef struct page {
    FILE *out;
    const cli_study *study;
    const cli_scan *scan;
    cli_results results;
    const cli_pictures *pictures;
    cli_draft *draft;
} page;

/* One row of cards. Without an axis, they are of the first phase. */
static void print_main_columns(const page *p)
{
    const cli_study *study = p->study;
    for (const cli_column *c = study->main; c->key && c < study->main + 3; c++) {
        fprintf(p->out, "<div class='card' style='color:%s'>", cli_plot_colour(0));
        if (!cli_has_axis(study)) {
            cli_report_values(p->out, &study->input, study->input.values[0]);
            fputs(":<br>", p->out);
        }
        fprintf(p->out, "%s%s<b>%s</b></div>\n", c->label, cli_column_unit(study, c),
                cli_number_text(cli_value(p->results.begin, c), 4).text);
    }
}

static void print_summary(const page *p)
{
    json_t *warnings = json_array();
    cli_results_add_warnings(p->results, warnings);
    cli_report_subject(p->out, p->study, p->scan);
    cli_report_warnings(p->out, warnings);
    json_decref(warnings);
    const cli_column *headline = p->study->shown, *smooth = headline;
    while (smooth->key && !(smooth->traits & SVX_COLUMN_SMOOTH)) smooth++;
    fputs("<div class='row'>\n", p->out);
    bool is_one = p->study->property->has_one_result;
    if (is_one) print_main_columns(p);
    for (const cli_result *r = p->results.begin; r < p->results.end && !is_one; r++) {
        fprintf(p->out, "<div class='card' style='color:%s'>", cli_plot_colour(r->axis));
        cli_html_words(p->out, headline->label);
        fprintf(p->out, " along %s<b>", cli_axis_name(r->axis));
        fprintf(p->out, cli_is_blocked(p->study, r) ? "no path" : "%#.4g", cli_value(r, headline));
        fputs("</b>", p->out);
        if (smooth->key && !cli_is_blocked(p->study, r))
            fprintf(p->out, "%#.4g with smooth walls", cli_value(r, smooth));
        fputs("</div>\n", p->out);
    }
    fputs("</div>\n", p->out);
}

static void print_results(const page *p)
{
    bool has_axis = cli_has_axis(p->study);
    fprintf(p->out, "<h2>Results</h2>\n<div class='table'><table><thead><tr><th>%s</th>",
            has_axis ? "along" : "");
    for (const cli_result *r = p->results.begin; r < p->results.end; r++)
        fprintf(p->out, "<th>%s</th>", has_axis ? cli_axis_name(r->axis) : "value");
    fputs("<th></th></tr></thead><tbody>\n", p->out);
    for (const cli_column *column = p->study->shown; column->key; column++) {
        fputs("<tr><td>", p->out);
        cli_html_words(p->out, column->label);
        fprintf(p->out, "%s</td>", cli_column_unit(p->study, column));
        for (const cli_result *r = p->results.begin; r < p->results.end; r++)
            fprintf(p->out, "<td>%s</td>", cli_column_text(column, r).text);
        fputs("<td class='note'>", p->out);
        cli_html_words(p->out, cli_respell(column->meaning).text);
        fputs("</td></tr>\n", p->out);
    }
    cli_report_method(p->out, p->study);
}

/* All slices share one scale, on which the longest edge fills a column. */
static void print_slice(const page *p, svx_slice slice, const char *description)
{
    const svx_slice *all = p->pictures->image;
    double longest =
        fmax((double)all[SVX_Z].height, fmax((double)all[SVX_Y].height, (double)all[SVX_Y].width));
    fprintf(p->out, "<figure><div style='width:%.2f%%'>", 100 * (double)slice.width / longest);
    if (!cli_html_picture(p->out, slice, description)) p->draft->lacks_a_part = true;
    fputs("</div>", p->out);
}

static void print_place(const page *p, int across)
{
    fprintf(p->out, "%s = %" PRId64 "; %s runs down, %s across</figcaption></figure>\n",
            cli_axis_name(across), p->scan->domain.shape[across] / 2,
            cli_axis_name(cli_axis_down(across)), cli_axis_name(cli_axis_right(across)));
}

static void print_colour(FILE *out, cli_colour colour)
{
    fprintf(out, "#%02x%02x%02x", colour.red, colour.green, colour.blue);
}

static void print_swatch(FILE *out, cli_colour colour)
{
    fputs("<i style='background:", out);
    print_colour(out, colour);
    fputs("'></i>", out);
}

/* A round length of up to a third of the longest edge. */
static void print_scale_bar(const page *p)
{
    double longest = 0;
    for (int axis = 0; axis < 3; axis++)
        longest = fmax(longest, (double)p->scan->domain.shape[axis] *
                                    cli_scan_edge(&p->study->input, p->scan, axis));
    double power = pow(10, floor(log10(longest / 3))), room = longest / 3 / power;
    double length = power * (room >= 5 ? 5 : room >= 2 ? 2 : 1);
    fprintf(p->out, "<div class='scale note' style='width:%.2f%%'>%g %s</div>",
            100 * length / longest, length, cli_user_unit(&p->study->input).typeset);
}

static void print_image(const page *p)
{
    const cli_input *input = &p->study->input;
    fputs("<h2>Image</h2>\n<p class='note'>The three central slices, with ", p->out);
    for (size_t phase = 0; phase < input->selection.phases; phase++) {
        const uint8_t *rgb = svx_phase_colour(phase);
        print_swatch(p->out, (cli_colour){rgb[0], rgb[1], rgb[2]});
        fputs("for ", p->out);
        cli_report_values(p->out, input, input->values[phase]);
        fputs(", ", p->out);
    }
    if (input->selection.outside_ranges > 0 || input->selection.cylinder.is_given)
        fputs("beige outside the sample, ", p->out);
    fputs("and other values from black to white.</p>\n<div class='row'>\n", p->out);
    for (int axis = 0; axis < 3; axis++) {
        print_slice(p, p->pictures->image[axis], "A slice of the image");
        if (input->has_unit) print_scale_bar(p);
        fputs("<figcaption>Slice ", p->out);
        print_place(p, axis);
    }
    fputs("</div>\n", p->out);
}

static void print_field(const page *p, int axis, bool is_vector)
{
    const struct cli_field_pictures *drawn = &p->pictures->along[axis];
    const cli_colour *scale = is_vector ? cli_vector_scale : cli_scalar_scale;
    const char *name = is_vector ? p->study->property->vector : p->study->property->scalar;
    print_slice(p, is_vector ? drawn->vector : drawn->scalar, name);
    fputs("<div class='bar' style='background:linear-gradient(90deg", p->out);
    for (int stop = 0; stop < CLI_SCALE_STOPS; stop++) {
        fputc(',', p->out);
        print_colour(p->out, scale[stop]);
    }
    fprintf(p->out, ")'></div><div class='ends note'><span>0</span><span>%s%s</span>",
            is_vector ? "magnitude of the " : "", name);
    fprintf(p->out, is_vector ? "<span>%.3g</span></div>" : "<span>1</span></div>", drawn->longest);
    fprintf(p->out, "<figcaption><b style='color:%s'>Along %s.</b> Slice ", cli_plot_colour(axis),
            cli_axis_name(axis));
    print_place(p, drawn->across);
}

static void print_fields(const page *p)
{
    const svx_property *property = p->study->property;
    fprintf(p->out, "<h2>%c%s and %s</h2>\n<p class='note'>", toupper(*property->scalar),
            property->scalar + 1, property->vector);
    print_swatch(p->out, cli_solid_colour);
    fputs("is not in a chosen phase, and ", p->out);
    print_swatch(p->out, cli_isolated_colour);
    fprintf(p->out,
            "is cut off from both faces. The scale of the %s ends at the slice's 99th "
            "percentile.</p>\n<div class='row'>\n",
            property->vector);
    size_t count = cli_results_count(p->results);
    for (size_t i = 0; i < 2 * count; i++) {
        if (i == count && count > 1) fputs("</div>\n<div class='row'>\n", p->out);
        print_field(p, p->results.begin[i % count].axis, i >= count);
    }
    fputs("</div>\n", p->out);
}

typedef enum layer_part { VOLUME, PERCOLATING, MEAN } layer_part;

static void add_profiles(const page *p, cli_plot *plot, layer_part part, unsigned style)
{
    for (const cli_result *r = p->results.begin; r < p->results.end; r++) {
        size_t count = r->solved.layers;
        cli_plot_curve(plot, style == CLI_LINE ? cli_axis_name(r->axis) : NULL, r->axis,
                       count > 1 ? style : CLI_DOTS);
        for (size_t layer = 0; layer < count; layer += 1 + count / MOST_POINTS) {
            svx_layer at = r->solved.profile[layer];
            const double parts[] = {at.volume_fraction, at.percolating_fraction, at.mean};
            cli_plot_point(plot, ((double)layer + 0.5) / (double)count, parts[part], 0);
        }
    }
}

static void print_plot(const page *p, cli_plot *plot, const char *caption)
{
    fputs("<figure>", p->out);
    cli_plot_end(plot, p->out);
    fprintf(p->out, "<figcaption>%s</figcaption></figure>\n", caption);
}

static void print_plots(const page *p)
{
    const cli_plot_axis position = {.label = "relative position along the axis"};
    fputs("<h2>Profiles and convergence</h2>\n<div class='row plots'>\n", p->out);
    cli_plot plot = {position, .y.label = "volume fraction"};
    add_profiles(p, &plot, VOLUME, CLI_LINE);
    add_profiles(p, &plot, PERCOLATING, CLI_DASHED);
    cli_plot_curve(&plot, "percolating", CLI_GREY, CLI_DASHED);
    print_plot(p, &plot, "The share of each layer that conducts.");

    plot = (cli_plot){position, .y.label = p->study->property->scalar};
    add_profiles(p, &plot, MEAN, CLI_LINE);
    cli_plot_curve(&plot, "uniform", CLI_GREY, CLI_DASHED);
    cli_plot_point(&plot, 0, 1, 0);
    cli_plot_point(&plot, 1, 0, 0);
    print_plot(p, &plot,
               "The mean of each layer's percolating voxels. It is steep at a bottleneck.");

    plot = (cli_plot){{"iteration", .is_whole = true},
                      .y = {"estimated error", .is_logarithmic = true}};
    size_t longest = 1;
    for (const cli_result *r = p->results.begin; r < p->results.end; r++) {
        cli_plot_curve(&plot, cli_axis_name(r->axis), r->axis, CLI_LINE | CLI_DOTS);
        for (size_t i = 0; i < r->solved.iterates; i++)
            cli_plot_point(&plot, (double)i + 1, r->solved.history[i].error_estimate, 0);
        if (r->solved.iterates > longest) longest = r->solved.iterates;
    }
    cli_plot_curve(&plot, "tolerance", CLI_GREY, CLI_DASHED);
    cli_plot_point(&plot, 0, p->study->tolerance, 0);
    cli_plot_point(&plot, (double)longest, p->study->tolerance, 0);
    print_plot(p, &plot, "The solver goes on until the fields, too, are within the tolerance.");
    fputs("</div>\n", p->out);
}

bool cli_report_image(const cli_study *study, cli_outcome *outcome, const cli_pictures *pictures,
                      const char *path)
{
    cli_study labelled = *study;
    if (outcome->labels.count > 0) {
        labelled.input.selection.phases = outcome->labels.count;
        memcpy(labelled.input.values, outcome->labels.values, sizeof outcome->labels.values);
        study = &labelled;
    }
    cli_draft draft;
    page p = {cli_draft_begin(&draft), study,    &outcome->scan,
              cli_results_of(outcome), pictures, &draft};
    if (p.out) {
        cli_html_begin(p.out, study->property->title, outcome->sample->path);
        print_summary(&p);
        print_results(&p);
        cli_report_details(p.out, study, p.results.begin);
        print_image(&p);
        if (study->property->scalar) print_fields(&p);
        if (study->property->scalar) print_plots(&p);
        cli_html_end(p.out, study->input.session);
    }
    return cli_draft_save(study->input.session, &draft, path);
}
