#include "cli/report/tables.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/files/draft.h"

const char cli_advice_on_walls[] =
    "Use the smooth values for the material itself, and the plain ones to compare with other\n"
    "voxel codes. Where conducting particles nearly touch, both are too conductive, the smooth "
    "more.";

cli_digits cli_number_text(double value, int digits)
{
    cli_digits out = {"-"};
    if (value == 0)
        snprintf(out.text, sizeof out.text, "%.0f", value);
    else if (isfinite(value))
        snprintf(out.text, sizeof out.text, digits > 1 ? "%#.*g" : "%.*e", digits > 1 ? digits : 0,
                 value);
    size_t length = strlen(out.text);
    if (out.text[length - 1] == '.') out.text[length - 1] = '\0';
    return out;
}

cli_digits cli_column_text(const cli_column *column, const cli_result *result)
{
    double value = cli_value(result, column);
    if (column->traits & SVX_COLUMN_COUNT && isfinite(value)) return cli_exactly(value);
    if (column->traits & SVX_COLUMN_GAP) return cli_number_text(value, 2);
    return cli_number_text(value, column->traits & SVX_COLUMN_ROUGH ? 1 : 6);
}

const char *cli_column_unit(const cli_study *study, const cli_column *column)
{
    bool has_unit = study->input.has_unit;
    if (column->traits & SVX_COLUMN_LENGTH) return has_unit ? ", m" : ", voxels";
    if (column->traits & SVX_COLUMN_PER_AREA) return has_unit ? ", per m^2" : ", per voxel^2";
    if (!(column->traits & SVX_COLUMN_PER_LENGTH)) return "";
    return has_unit ? ", per m" : ", per voxel";
}

cli_spelling cli_column_heading(const cli_study *study, const cli_column *column)
{
    cli_spelling heading;
    snprintf(heading.text, sizeof heading.text, "%s%s", column->label,
             cli_column_unit(study, column));
    return heading;
}

static int width_of(const cli_study *study, const cli_column *column, int least)
{
    int label = (int)strlen(cli_column_heading(study, column).text);
    return label > least ? label : least;
}

static void print_advice(const cli_study *study)
{
    if (cli_solves_twice(study)) fprintf(study->input.session->out, "\n%s\n", cli_advice_on_walls);
}

void cli_print_image(const cli_study *study, cli_results results)
{
    FILE *out = study->input.session->out;
    int name_width = cli_has_axis(study) ? 27 : 34;
    cli_print_subject(&study->input, results.begin->sample->path, results.begin->scan);
    fputc('\n', out);
    if (cli_has_axis(study)) fprintf(out, "\n%-*s", name_width, "along");
    for (const cli_result *r = results.begin; r < results.end && cli_has_axis(study); r++)
        fprintf(out, " %12s", cli_axis_name(r->axis));
    for (const cli_column *column = study->shown; column->key; column++) {
        int used = fprintf(out, "\n%s", column->label) - 1;
        fprintf(out, "%-*s", name_width - used, cli_column_unit(study, column));
        for (const cli_result *r = results.begin; r < results.end; r++)
            fprintf(out, " %12s", cli_column_text(column, r).text);
    }
    fprintf(out, "\n%-*s", name_width, "seconds");
    for (const cli_result *r = results.begin; r < results.end; r++)
        fprintf(out, " %12.3f", cli_seconds_of(r));
    fputc('\n', out);
    print_advice(study);
    const char *gap = "\n";
    for (const cli_result *r = results.begin; r < results.end; r++) {
        if (!cli_is_blocked(study, r)) continue;
        fprintf(out, "%sAlong %s there is no connected path between the two faces.\n", gap,
                cli_axis_name(r->axis));
        gap = "";
    }
    const svx_selection *s = &study->input.selection;
    if ((s->outside_ranges > 0 || s->cylinder.is_given) && !study->named_axes &&
        cli_results_count(results) < 3)
        fprintf(out, "%sAn axis across the sample has no two even faces, and is left out.\n", gap);
    if (study->property->caveat) fprintf(out, "\n%s\n", study->property->caveat);
}

/* The tensor in the three columns from `first` on. */
static void print_entries(const cli_study *study, cli_results rows, size_t first)
{
    FILE *out = study->input.session->out;
    const char *label = study->property->columns[first].label; /* such as "D_eff z" */
    fprintf(out, "\n%-16.*s%13s%13s%13s\n", (int)(strlen(label) - strlen(" z")), label, "z", "y",
            "x");
    for (const cli_result *r = rows.begin; r < rows.end; r++) {
        const double *row = r->solved.values + first;
        fprintf(out, "%-16s%13.6g%13.6g%13.6g\n", cli_axis_name(r->axis), row[0], row[1], row[2]);
    }
}

static void print_principal_axes(FILE *out, const double values[3], const double axes[3][3])
{
    fprintf(out, "\n%-16s%13s%13s%13s\n", "principal value", "z", "y", "x");
    for (size_t k = 0; k < 3; k++)
        fprintf(out, "%-16.6g%13.4f%13.4f%13.4f\n", values[k], axes[k][0], axes[k][1], axes[k][2]);
}

void cli_print_tensor(const cli_study *study, cli_results rows)
{
    FILE *out = study->input.session->out;
    const cli_result *first = rows.begin;
    double volume = cli_value_with(study, first, SVX_COLUMN_FRACTION);
    double effective = cli_value_with(study, first, SVX_COLUMN_POROUS);
    cli_print_subject(&study->input, first->sample->path, first->scan);
    fprintf(out, ", periodic, volume fraction %#.6g", volume);
    if (effective != volume && !isnan(effective))
        fprintf(out, ", effective fraction %#.6g", effective);
    fputc('\n', out);
    const svx_property_result *solved = &first->solved;
    print_entries(study, rows, 0);
    print_principal_axes(out, solved->principal_values, solved->principal_axes);
    if (cli_solves_twice(study)) {
        print_entries(study, rows, cli_column_with(study, SVX_COLUMN_SMOOTH));
        print_principal_axes(out, solved->smooth_principal_values, solved->smooth_principal_axes);
        fprintf(out, "\nresolution error %s\n",
                cli_number_text(cli_value_with(study, first, SVX_COLUMN_GAP), 2).text);
    }
    print_advice(study);
    for (const cli_result *r = rows.begin; r < rows.end; r++)
        if (r->solved.values[r->axis] == 0)
            fprintf(out, "\nNo connected path goes round %s.\n", cli_axis_name(r->axis));
}

void cli_print_batch(const cli_study *study, cli_results results)
{
    FILE *out = study->input.session->out;
    const cli_column *columns = study->main;
    fputs("axis", out);
    for (const cli_column *column = columns; column->key; column++)
        fprintf(out, " %*s", width_of(study, column, 16), cli_column_heading(study, column).text);
    fputs("  image\n", out);
    for (const cli_result *r = results.begin; r < results.end; r++) {
        fprintf(out, "%-4s", cli_study_axis(study, r->axis));
        for (const cli_column *column = columns; column->key; column++)
            fprintf(out, " %*s", width_of(study, column, 16),
                    column == columns && cli_is_blocked(study, r)
                        ? "blocked"
                        : cli_column_text(column, r).text);
        fputs("  ", out);
        cli_print_text(out, r->sample->path);
        fprintf(out, *r->scan->axes ? " [%s]\n" : "\n", r->scan->axes);
    }
}

void cli_print_rev(const cli_rev_summary *rev)
{
    const cli_input *input = &rev->study.input;
    const cli_column *columns = rev->study.main;
    FILE *out = input->session->out;
    cli_print_subject(input, input->path, &rev->region);
    fprintf(out, ", %" PRId64 " cubes of each size\n\n", rev->samples);
    if (input->has_unit) fprintf(out, "edge, %-2s ", cli_user_unit(input).plain);
    fprintf(out, "%5s %4s %7s", "size", "axis", "blocked");
    for (const cli_column *column = columns; column->key; column++)
        fprintf(out, " %*s %9s", width_of(&rev->study, column, 15),
                cli_column_heading(&rev->study, column).text, "spread");
    for (const cli_rev_group *g = rev->groups; g < rev->groups + rev->group_count; g++) {
        fputc('\n', out);
        if (input->has_unit) fprintf(out, "%8.4g ", cli_rev_edge(rev, g->size));
        fprintf(out, "%5" PRId64 " %4s %7d", g->size, cli_study_axis(&rev->study, g->axis),
                g->blocked);
        for (const cli_column *column = columns; column->key; column++) {
            cli_statistics s = g->of_column[column->index];
            fprintf(out, " %*s %9s", width_of(&rev->study, column, 15),
                    cli_number_text(s.mean, 6).text, cli_number_text(s.spread, 3).text);
        }
    }
    fputc('\n', out);
}

static void print_layers(FILE *out, const cli_result *result, bool as_csv)
{
    for (size_t layer = 0; layer < result->solved.layers; layer++) {
        svx_layer at = result->solved.profile[layer];
        const double values[] = {at.volume_fraction, at.percolating_fraction, at.mean};
        fprintf(out, as_csv ? "%s,%zu" : "%-4s %7zu", cli_axis_name(result->axis), layer);
        for (size_t i = 0; i < 3; i++)
            if (as_csv)
                fprintf(out, ",%s", isfinite(values[i]) ? cli_exactly(values[i]).text : "");
            else if (isfinite(values[i]))
                fprintf(out, " %#21.6g", values[i]);
            else
                fprintf(out, " %21s", "-");
        fputc('\n', out);
    }
}

void cli_print_profiles(const cli_study *study, cli_results results)
{
    FILE *out = study->input.session->out;
    for (const cli_result *r = results.begin; r < results.end; r++) {
        if (study->is_batch) {
            fputc('\n', out);
            cli_print_text(out, r->sample->path);
            fputc(':', out);
        }
        fprintf(out, "\n%-4s %7s %21s %21s %21s\n", "axis", "layer", "volume fraction",
                "percolating fraction", study->property->scalar);
        print_layers(out, r, false);
    }
}

bool cli_save_profiles(const cli_study *study, cli_results results, const char *path)
{
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    if (out)
        fprintf(out, "axis,layer,volume_fraction,percolating_fraction,%s\n",
                study->property->scalar);
    for (const cli_result *r = results.begin; out && r < results.end; r++)
        print_layers(out, r, true);
    return cli_draft_save(study->input.session, &draft, path);
}
