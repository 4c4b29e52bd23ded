#include "cli/report/tables.h"

#include <string.h>

#include "cli/files/draft.h"
#include "cli/json.h"

cli_digits cli_number_text(const json_t *number, int digits)
{
    double value = json_number_value(number);
    cli_digits out = {"-"};
    if (json_is_integer(number) || (json_is_real(number) && value == 0))
        snprintf(out.text, sizeof out.text, "%.0f", value);
    else if (json_is_real(number))
        snprintf(out.text, sizeof out.text, digits > 1 ? "%#.*g" : "%.*e", digits > 1 ? digits : 0,
                 value);
    size_t length = strlen(out.text);
    if (out.text[length - 1] == '.') out.text[length - 1] = '\0';
    return out;
}

cli_digits cli_column_text(const cli_column *column, const json_t *result)
{
    return cli_number_text(json_object_get(result, column->key),
                           column->traits & CLI_ROUGH ? 1 : 6);
}

cli_shape_words cli_shape_text(const json_t *shape)
{
    double z = 0, y = 0, x = 0;
    json_unpack((json_t *)shape, "[FFF]", &z, &y, &x);
    cli_shape_words words;
    snprintf(words.text, sizeof words.text, "%.0f x %.0f x %.0f", z, y, x);
    return words;
}

const char *cli_column_unit(const cli_study *study, const cli_column *column)
{
    if (!(column->traits & CLI_PER_LENGTH)) return "";
    return study->input.has_unit ? ", per m" : ", per voxel";
}

int cli_column_width(const cli_column *column, int least)
{
    int name = (int)strlen(column->name);
    return name > least ? name : least;
}

void cli_print_subject(const cli_input *input, const json_t *facts)
{
    FILE *out = input->session->out;
    fprintf(out, "%s: %s voxels (z, y, x)", cli_json_word(facts, "input"),
            cli_shape_text(json_object_get(facts, "shape")).text);
    if (json_object_get(facts, "axes")) fprintf(out, " [%s]", cli_json_word(facts, "axes"));
    if (input->selection.refine > 1)
        fprintf(out, ", each split %d times per axis", input->selection.refine);
}

void cli_print_image(const cli_study *study, const json_t *results)
{
    FILE *out = study->input.session->out;
    enum { NAME_WIDTH = 27 };
    size_t i = 0;
    const json_t *result = json_array_get(results, 0);
    cli_print_subject(&study->input, result);
    fprintf(out, "\n\n%-*s", NAME_WIDTH, "along");
    json_array_foreach (results, i, result) fprintf(out, " %12s", cli_json_word(result, "axis"));
    for (const cli_column *column = study->shown; column->key; column++) {
        int used = fprintf(out, "\n%s", column->name) - 1;
        fprintf(out, "%-*s", NAME_WIDTH - used, cli_column_unit(study, column));
        json_array_foreach (results, i, result)
            fprintf(out, " %12s", cli_column_text(column, result).text);
    }
    fprintf(out, "\n%-*s", NAME_WIDTH, "seconds");
    json_array_foreach (results, i, result) fprintf(out, " %12.3f", cli_seconds_of(result));
    fputc('\n', out);
    const char *gap = "\n";
    json_array_foreach (results, i, result) {
        if (!cli_is_blocked(result)) continue;
        fprintf(out, "%sAlong %s there is no connected path between the two faces.\n", gap,
                cli_json_word(result, "axis"));
        gap = "";
    }
    const svx_selection *s = &study->input.selection;
    if ((s->outside_ranges > 0 || s->cylinder.is_given) && !study->named_axes &&
        json_array_size(results) < 3)
        fprintf(out, "%sAn axis across the sample has no two even faces, and is left out.\n", gap);
    if (study->property->caveat) fprintf(out, "\n%s\n", study->property->caveat);
}

void cli_print_batch(const cli_study *study, const json_t *results)
{
    FILE *out = study->input.session->out;
    const cli_column *columns = study->shown;
    fputs("axis", out);
    for (const cli_column *column = columns; column->key; column++)
        if (cli_is_chief(column)) fprintf(out, " %*s", cli_column_width(column, 16), column->name);
    fputs("  image\n", out);
    size_t i = 0;
    const json_t *result = NULL;
    json_array_foreach (results, i, result) {
        fprintf(out, "%-4s", cli_json_word(result, "axis"));
        for (const cli_column *column = columns; column->key; column++)
            if (cli_is_chief(column))
                fprintf(out, " %*s", cli_column_width(column, 16),
                        column == columns && cli_is_blocked(result)
                            ? "blocked"
                            : cli_column_text(column, result).text);
        fprintf(out, "  %s", cli_json_word(result, "input"));
        fprintf(out, json_object_get(result, "axes") ? " [%s]\n" : "\n",
                cli_json_word(result, "axes"));
    }
}

static void print_layers(FILE *out, const cli_study *study, const json_t *result, bool as_csv)
{
    const char *keys[] = {"volume_fraction", "percolating_fraction", study->property->scalar};
    const json_t *profile = json_object_get(result, "profile");
    for (size_t layer = 0; layer < json_array_size(json_object_get(profile, keys[0])); layer++) {
        fprintf(out, as_csv ? "%s,%zu" : "%-4s %7zu", cli_json_word(result, "axis"), layer);
        for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
            const json_t *value = json_array_get(json_object_get(profile, keys[i]), layer);
            if (!json_is_number(value))
                fprintf(out, as_csv ? ",%s" : " %21s", as_csv ? "" : "-");
            else if (as_csv)
                fprintf(out, ",%s", cli_exactly(json_number_value(value)).text);
            else
                fprintf(out, " %#21.6g", json_number_value(value));
        }
        fputc('\n', out);
    }
}

void cli_print_profiles(const cli_study *study, const json_t *results)
{
    FILE *out = study->input.session->out;
    size_t i = 0;
    const json_t *result = NULL;
    json_array_foreach (results, i, result) {
        if (study->is_batch) fprintf(out, "\n%s:", cli_json_word(result, "input"));
        fprintf(out, "\n%-4s %7s %21s %21s %21s\n", "axis", "layer", "volume fraction",
                "percolating fraction", study->property->scalar);
        print_layers(out, study, result, false);
    }
}

bool cli_save_profiles(const cli_study *study, const json_t *results, const char *path)
{
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    if (out)
        fprintf(out, "axis,layer,volume_fraction,percolating_fraction,%s\n",
                study->property->scalar);
    for (size_t i = 0; out && i < json_array_size(results); i++)
        print_layers(out, study, json_array_get(results, i), true);
    return cli_draft_save(study->input.session, &draft, path);
}
