#include "cli/commands/rev_summary.h"

#include <math.h>
#include <stdio.h>

#include "cli/json.h"
#include "cli/report/report.h"
#include "cli/report/tables.h"

/* Over the cubes that have a value. The spread is the sample's standard deviation. */
static json_t *describe(const json_t *crops, const char *key)
{
    double count = 0, mean = 0, squares = 0, least = INFINITY, most = -INFINITY;
    size_t i = 0;
    const json_t *crop = NULL;
    json_array_foreach (crops, i, crop) {
        double value = cli_json_number(crop, key), step = value - mean;
        if (isnan(value)) continue;
        mean += step / ++count;
        squares += step * (value - mean);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    return json_pack("{so so so so}", "mean", cli_json_real(count > 0 ? mean : NAN), "spread",
                     cli_json_real(count > 1 ? sqrt(squares / (count - 1)) : NAN), "min",
                     cli_json_real(least), "max", cli_json_real(most));
}

static json_t *summarise(const cli_study *study, const json_t *results, int64_t size, int axis)
{
    static const char *const needless[] = {"input", "shape", "axis", "size", "history"};
    json_t *crops = json_array(), *result = NULL;
    int blocked = 0, all_fluid = 0;
    size_t i = 0;
    json_array_foreach (results, i, result) {
        if (cli_json_number(result, "size") != (double)size || cli_axis_of(result) != axis)
            continue;
        json_t *crop = json_copy(result);
        for (size_t k = 0; k < sizeof needless / sizeof *needless; k++)
            json_object_del(crop, needless[k]);
        json_array_append_new(crops, crop);
        blocked += cli_is_blocked(result);
        all_fluid += cli_is_infinite(study->property, result);
    }
    json_t *group =
        json_pack("{sI ss sI si}", "size", (json_int_t)size, "axis", cli_axis_name(axis), "samples",
                  (json_int_t)json_array_size(crops), "blocked", blocked);
    if (study->property->needs_solid)
        json_object_set_new(group, "all_fluid", json_integer(all_fluid));
    for (const cli_column *column = study->property->columns; column->key; column++)
        if (cli_is_quantity(column))
            json_object_set_new(group, column->key, describe(crops, column->key));
    json_object_set_new(group, "crops", crops);
    return group;
}

double cli_rev_edge(const cli_study *study, const json_t *summary, double size)
{
    double volume = 1;
    for (size_t axis = 0; axis < 3 && study->input.has_unit; axis++)
        volume *= cli_report_edge(study, summary, axis);
    return size * cbrt(volume);
}

static void print_table(const cli_study *study, const json_t *summary)
{
    FILE *out = study->input.session->out;
    const cli_column *columns = study->shown;
    cli_print_subject(&study->input, summary);
    fprintf(out, ", %.0f cubes of each size\n\n", cli_json_number(summary, "samples"));
    if (study->input.has_unit) fprintf(out, "edge, %-2s ", cli_user_unit(&study->input).plain);
    fprintf(out, "%5s %4s %7s", "size", "axis", "blocked");
    for (const cli_column *column = columns; column->key; column++)
        if (cli_is_chief(column))
            fprintf(out, " %*s %9s", cli_column_width(column, 15), column->name, "spread");
    size_t i = 0;
    const json_t *group = NULL;
    json_array_foreach (json_object_get(summary, "results"), i, group) {
        fputc('\n', out);
        if (study->input.has_unit)
            fprintf(out, "%8.4g ", cli_rev_edge(study, summary, cli_json_number(group, "size")));
        fprintf(out, "%5.0f %4s %7.0f", cli_json_number(group, "size"),
                cli_json_word(group, "axis"), cli_json_number(group, "blocked"));
        for (const cli_column *column = columns; column->key; column++) {
            const json_t *numbers = json_object_get(group, column->key);
            if (cli_is_chief(column))
                fprintf(out, " %*s %9s", cli_column_width(column, 15),
                        cli_number_text(json_object_get(numbers, "mean"), 6).text,
                        cli_number_text(json_object_get(numbers, "spread"), 3).text);
        }
    }
    fputc('\n', out);
}

void cli_rev_present(const cli_study *study, const cli_findings *findings, json_t *summary)
{
    cli_session *session = study->input.session;
    json_t *groups = json_array();
    for (const cli_sample *cube = study->samples; cube < study->samples + study->count; cube++)
        for (int axis = 0; axis < 3 && cube->number == 0; axis++)
            if (study->axes >> axis & 1)
                json_array_append_new(groups,
                                      summarise(study, findings->results, cube->size, axis));
    json_object_set_new(summary, "results", groups);

    if (session->json)
        cli_findings_print_json(study, findings, json_incref(summary));
    else
        print_table(study, summary);
    if (study->files[CLI_PLOT]) cli_rev_save_plot(study, summary);
    if (study->files[CLI_REPORT]) cli_rev_save_report(study, findings, summary);
    size_t failures = json_array_size(findings->failures);
    if (failures > 0)
        cli_say(session, "%zu of %zu cubes failed, and are left out", failures, study->count);
    json_decref(summary);
}
