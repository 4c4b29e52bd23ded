#include "cli/report/details.h"

#include <math.h>
#include <string.h>

#include "cli/report/html.h"
#include "cli/report/plot.h"
#include "cli/report/tables.h"

enum { MOST_POINTS = 2000, LEAST_WIDTH = 12 };

/* NULL if there is nothing at `path`. */
static const json_t *follow(const json_t *from, const char *path)
{
    cli_text key, rest = cli_whole(path);
    for (bool more = true; more && from;) {
        more = cli_split(rest, ".", &key, &rest);
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)(key.end - key.begin), key.begin);
        from = json_object_get(from, name);
    }
    return from;
}

static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* A column in the unit of --voxel. */
typedef struct heading {
    char text[96];
    double factor;
} heading;

static heading heading_of(const cli_study *study, const svx_column *column, bool is_typeset)
{
    cli_unit unit = cli_user_unit(&study->input);
    bool has_unit = study->input.has_unit;
    bool is_length = column->traits & SVX_COLUMN_LENGTH;
    bool is_inverse = column->traits & SVX_COLUMN_PER_LENGTH;
    const char *name = !has_unit    ? (is_length ? "voxels" : "voxel")
                       : is_typeset ? unit.typeset
                                    : unit.plain;
    heading h = {.factor = has_unit ? pow(unit.metres, is_inverse - is_length) : 1};
    snprintf(h.text, sizeof h.text, "%s%s%s", column->label,
             is_length    ? ", "
             : is_inverse ? ", per "
                          : "",
             is_length || is_inverse ? name : "");
    return h;
}

static size_t count_rows(const json_t *data, const svx_table *table)
{
    return json_array_size(json_is_array(data) ? data : follow(data, table->columns->key));
}

static const json_t *cell_at(const json_t *data, size_t row, const svx_column *column)
{
    return json_is_array(data) ? follow(json_array_get(data, row), column->key)
                               : json_array_get(follow(data, column->key), row);
}

/* Row 0 has the headings. */
static void print_cell(FILE *out, bool as_html, const json_t *cell, size_t row, heading h)
{
    cli_digits number = cli_number_text(h.factor * number_of(cell), 6);
    const char *text = json_is_string(cell) ? json_string_value(cell) : number.text;
    if (!as_html) {
        fprintf(out, " %*s", (int)fmax((double)strlen(h.text) + 1, LEAST_WIDTH),
                row == 0 ? h.text : text);
    } else if (row == 0) {
        fputs("<th>", out);
        cli_html_words(out, h.text);
        fputs("</th>", out);
    } else {
        fputs("<td>", out);
        cli_html_text(out, text);
        fputs("</td>", out);
    }
}

static void print_tables(FILE *out, bool as_html, const cli_study *study, const json_t *details)
{
    for (const svx_table *table = study->property->tables; table && table->key; table++) {
        const json_t *data = json_object_get(details, table->key);
        size_t rows = count_rows(data, table);
        if (rows == 0) continue;
        fprintf(out, as_html ? "<h2>%s</h2>\n<div class='table'><table><thead>" : "\n%s\n",
                table->title);
        for (size_t row = 0; row <= rows; row++) {
            if (as_html) fputs("<tr>", out);
            for (const svx_column *column = table->columns; column->key; column++)
                if (cell_at(data, 0, column))
                    print_cell(out, as_html, row > 0 ? cell_at(data, row - 1, column) : NULL, row,
                               heading_of(study, column, as_html));
            fputs(!as_html ? "\n" : row == 0 ? "</tr></thead><tbody>\n" : "</tr>\n", out);
        }
        if (as_html) fputs("</tbody></table></div>\n", out);
    }
}

static void add_curve(cli_plot *plot, const json_t *from, const svx_figure *figure, double factor,
                      const char *key, const char *label, int colour)
{
    const json_t *x = figure->x.key ? follow(from, figure->x.key) : NULL, *y = follow(from, key);
    size_t count = json_array_size(y);
    if (count == 0) return;
    cli_plot_curve(plot, label, colour, x || count == 1 ? CLI_LINE | CLI_DOTS : CLI_LINE);
    for (size_t i = 0; i < count; i += 1 + count / MOST_POINTS)
        cli_plot_point(plot, x ? factor * number_of(json_array_get(x, i)) : (double)i,
                       number_of(json_array_get(y, i)), 0);
}

static void print_figure(FILE *out, const cli_study *study, const json_t *details,
                         const svx_figure *figure)
{
    heading x = heading_of(study, &figure->x, true);
    cli_plot plot = {{x.text, .is_whole = !figure->x.key},
                     {figure->y_label, .is_logarithmic = figure->is_logarithmic},
                     .width = 520};
    const json_t *list = figure->each ? json_object_get(details, figure->each) : NULL;
    for (size_t i = 0; i < json_array_size(list) && i < CLI_MOST_CURVES; i++) {
        const json_t *entry = json_array_get(list, i);
        add_curve(&plot, entry, figure, x.factor, figure->curves->key,
                  json_string_value(json_object_get(entry, "name")), CLI_FIRST_PHASE + (int)i);
    }
    for (int k = 0; k < 2 && !list && figure->curves[k].key; k++)
        add_curve(&plot, details, figure, x.factor, figure->curves[k].key, figure->curves[k].label,
                  k);
    if (plot.count == 0) return;
    fputs("<figure>", out);
    cli_plot_end(&plot, out);
    fprintf(out, "<figcaption>%s</figcaption></figure>\n", figure->caption);
}

void cli_print_details(const cli_study *study, const cli_result *result)
{
    json_t *details = cli_result_details(result);
    print_tables(study->input.session->out, false, study, details);
    json_decref(details);
}

void cli_report_details(FILE *out, const cli_study *study, const cli_result *result)
{
    json_t *details = cli_result_details(result);
    const svx_figure *figure = study->property->figures;
    if (details && figure) {
        fputs("<h2>Curves</h2>\n<div class='row plots two'>\n", out);
        for (; figure->caption; figure++) print_figure(out, study, details, figure);
        fputs("</div>\n", out);
    }
    print_tables(out, true, study, details);
    json_decref(details);
}
