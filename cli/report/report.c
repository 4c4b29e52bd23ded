/* The parts that several kinds of page have. */
#include "cli/report/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/report/html.h"
#include "cli/report/tables.h"

static void print_box(FILE *out, const cli_input *input, const cli_scan *scan)
{
    const int64_t *shape = scan->domain.shape;
    const double *edges = scan->domain.spacing;
    fprintf(out, "%" PRId64 " × %" PRId64 " × %" PRId64 " voxels (z, y, x)", shape[0], shape[1],
            shape[2]);
    const char *lead = input->has_unit ? " of " : " with edges in the proportions ";
    for (int axis = 0; axis < 3 && edges[0] > 0; axis++)
        fprintf(out, "%s%.6g", axis > 0 ? " × " : lead,
                input->has_unit ? cli_scan_edge(input, scan, axis) : edges[axis]);
    if (input->has_unit) fprintf(out, " %s", cli_user_unit(input).typeset);
    if (input->selection.refine > 1)
        fprintf(out, ", each split %d times per axis", input->selection.refine);
    fprintf(out, *scan->axes ? " (%s). " : ". ", scan->axes);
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

static void print_face(FILE *out, const cli_study *study)
{
    const cli_settings *s = &study->settings;
    unsigned takes = study->property->settings;
    if (takes & (SVX_TAKES_FLUIDS | SVX_TAKES_ELECTRODE))
        fprintf(out, ". The %s is at the %s end of %s",
                takes & SVX_TAKES_FLUIDS ? "inlet" : "separator",
                s->from_high_face ? "high" : "low", cli_axis_name(s->axis));
    if (takes & SVX_TAKES_FLUIDS && study->input.has_unit)
        fprintf(out, ". The tension is %g N/m, and the contact angle %g°", s->tension, s->angle);
}

void cli_report_values(FILE *out, const cli_input *input, svx_value_range range)
{
    const char *name = cli_name_of(input, range);
    if (name) {
        cli_html_text(out, name);
        fputs(" (", out);
    }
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
    if (name) fputc(')', out);
}

void cli_report_subject(FILE *out, const cli_study *study, const cli_scan *scan)
{
    const cli_input *input = &study->input;
    fputs("<p class='note'>", out);
    if (scan) print_box(out, input, scan);
    for (size_t phase = 0; phase < input->selection.phases; phase++) {
        fputs(phase == 0 ? "Chosen: " : "; ", out);
        cli_report_values(out, input, input->values[phase]);
        if (!study->property->takes_materials) continue;
        if ((input->selection.phases > 1 && !study->property->has_one_result) ||
            input->diffusivity[phase] != 1)
            fprintf(out, ", with D = %.10g", input->diffusivity[phase]);
        if (input->porosity[phase] > 0) fprintf(out, ", of porosity %.10g", input->porosity[phase]);
    }
    if (input->selection.phases == 0) fputs("Each value is a phase", out);
    print_face(out, study);
    print_outside(out, input);
    if (input->walls == SVX_WALLS_VOXEL) fputs(". Walls are bare voxel faces", out);
    if (input->walls == SVX_WALLS_SMOOTH) fputs(". Walls are smooth", out);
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

void cli_report_failures(FILE *out, const cli_study *study, const cli_batch_results *batch)
{
    if (batch->failures > 0) fputs("<h2>Failures</h2>\n", out);
    for (size_t i = 0; i < study->count; i++) {
        const char *input = study->samples[i].path, *message = batch->outcomes[i].failure;
        if (!message) continue;
        fputs("<p class='name'>", out);
        if (!strstr(message, input)) {
            cli_html_text(out, input);
            fputs(": ", out);
        }
        cli_html_text(out, message);
        fputs("</p>\n", out);
    }
}

void cli_report_headings(FILE *out, const cli_study *study, const char *first,
                         const cli_column *columns)
{
    fprintf(out, "<div class='table'><table><thead><tr>%s", first);
    for (const cli_column *column = columns; column->key; column++) {
        fputs("<th>", out);
        cli_html_words(out, column->label);
        fprintf(out, "%s</th>", cli_column_unit(study, column));
    }
    fputs("</tr></thead><tbody>\n", out);
}

void cli_report_method(FILE *out, const cli_study *study)
{
    fprintf(out, "</tbody></table></div>\n<p class='note'>%s</p>\n",
            cli_respell(study->property->method).text);
    if (cli_solves_twice(study)) fprintf(out, "<p class='note'>%s</p>\n", cli_advice_on_walls);
}
