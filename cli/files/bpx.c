#include "cli/files/bpx.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/files/draft.h"
#include "cli/numbers.h"

/* Those without a name in the format's electrodes can only be defined by the user. */
static const struct parameter {
    const char *key, *in_electrode, *user_defined;
} parameters[] = {
    {"porosity", "Porosity", "porosity"},
    {"transport_efficiency", "Transport efficiency", "transport efficiency"},
    {"active_area", "Surface area per unit volume [m-1]", "surface area per unit volume [m-1]"},
    {"particle_radius", "Particle radius [m]", "particle radius [m]"},
    {"electrode_tortuosity", NULL, "tortuosity in a blocking symmetric cell"},
    {0}};

static const char *section_name(const cli_study *study)
{
    return study->settings.side < 0 ? "Negative electrode" : "Positive electrode";
}

/* NULL after a failure. Where there is no file, it begins one that has no cell yet. */
static json_t *load(const cli_study *study, const char *path)
{
    if (access(path, F_OK) != 0)
        return json_pack("{s{ss ss ss} s{}}", "Header", "BPX", "1.1.0", "Title",
                         "Structure measured by Sparvox", "Model", "Partial", "Parameterisation");
    json_error_t error;
    json_t *file = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
    const json_t *all = json_object_get(file, "Parameterisation");
    const json_t *electrode = json_object_get(all, section_name(study));
    const json_t *own = json_object_get(all, "User-defined");
    const char *fault =
        !file ? error.text
        : !json_is_object(all) || !json_object_get(file, "Header") || (own && !json_is_object(own))
            ? "it is no BPX file"
        : json_object_get(electrode, "Particle")
            ? "its electrode blends several materials, and only one is measured"
            : NULL;
    if (!fault) return file;
    json_decref(file);
    (void)cli_stop(study->input.session, CLI_BAD_USAGE, "--bpx cannot update %s: %s", path, fault);
    return NULL;
}

bool cli_bpx_check(const cli_study *study, const char *path)
{
    json_t *file = load(study, path);
    bool ok = file;
    json_decref(file);
    return ok;
}

static double value_of(const cli_study *study, const cli_result *result, const char *key)
{
    const cli_column *column = study->shown;
    while (column->key && strcmp(column->key, key) != 0) column++;
    return column->key ? cli_value(result, column) : NAN;
}

/* An electrode of the format needs its chemistry too, and that of a single-particle model has no
 * porosity. So a parameter goes into the electrode only if that has it already. */
static bool set_parameters(const cli_study *study, const cli_result *result, json_t *all)
{
    json_t *electrode = json_object_get(all, section_name(study));
    if (!json_object_get(all, "User-defined"))
        json_object_set_new(all, "User-defined", json_object());
    json_t *own = json_object_get(all, "User-defined");
    for (const struct parameter *p = parameters; p->key; p++) {
        double value = value_of(study, result, p->key);
        char name[128];
        snprintf(name, sizeof name, "%s %s", section_name(study), p->user_defined);
        if (!(value > 0))
            return cli_stop(study->input.session, CLI_BAD_USAGE,
                            "%s has no %s for --bpx: its pores must join both faces, and touch "
                            "the active material",
                            result->sample->path, p->user_defined);
        bool is_in_electrode = p->in_electrode && json_object_get(electrode, p->in_electrode);
        if (is_in_electrode) json_object_set_new(electrode, p->in_electrode, json_real(value));
        /* One from an earlier run must not contradict the electrode's. */
        if (!is_in_electrode || json_object_get(own, name))
            json_object_set_new(own, name, json_real(value));
    }
    return true;
}

/* Jansson gives all numbers the same digits, which either rounds the user's own or turns 0.1 into
 * 0.10000000000000001. So each long one is printed again with the fewest that keep its value. */
static void print_shortened(FILE *out, const char *json)
{
    enum { LONG = 16 };
    for (size_t length = 1; *json; json += length, length = 1) {
        if (*json == '"') {
            while (json[length] != '"') length += json[length] == '\\' ? 2 : 1;
            length++;
        } else if (*json >= '0' && *json <= '9') {
            length = strspn(json, "0123456789.e+-");
        }
        if (*json != '"' && length >= LONG && memchr(json, '.', length))
            fputs(cli_exactly(strtod(json, NULL)).text, out);
        else
            fwrite(json, 1, length, out);
    }
    fputc('\n', out);
}

bool cli_bpx_save(const cli_study *study, const cli_result *result, const char *path)
{
    json_t *file = load(study, path);
    bool ok = file && set_parameters(study, result, json_object_get(file, "Parameterisation"));
    if (ok) {
        cli_draft draft;
        FILE *out = cli_draft_begin(&draft);
        char *text = json_dumps(file, JSON_INDENT(4));
        if (out && text) print_shortened(out, text);
        draft.lacks_a_part = !text;
        free(text);
        ok = cli_draft_save(study->input.session, &draft, path);
    }
    json_decref(file);
    return ok;
}
