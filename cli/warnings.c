#include "cli/warnings.h"

#include <stdio.h>
#include <string.h>

#include "cli/json.h"
#include "cli/numbers.h"

#define SEPARATOR " | "

json_t *cli_warnings_of(const svx_warnings *warnings)
{
    json_t *list = json_array();
    for (size_t i = 0; i < warnings->count; i++)
        json_array_append_new(list, json_string(cli_respell(warnings->text[i]).text));
    return list;
}

void cli_warnings_merge(json_t *list, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++) {
        json_t *warning = json_array_get(more, i);
        size_t k = 0;
        while (k < json_array_size(list) && !json_equal(json_array_get(list, k), warning)) k++;
        if (k == json_array_size(list)) json_array_append(list, warning);
    }
}

static bool is_of_one_sample(const json_t *results)
{
    const json_t *first = json_array_get(results, 0), *result = NULL;
    size_t i = 0;
    json_array_foreach (results, i, result)
        if (json_object_get(result, "origin") ||
            !json_equal(json_object_get(result, "input"), json_object_get(first, "input")))
            return false;
    return true;
}

static bool names_its_axis(const char *warning, const json_t *result)
{
    char words[sizeof "along z,"];
    snprintf(words, sizeof words, "along %s,", cli_json_word(result, "axis"));
    return strstr(warning, words);
}

/* `having` are those of the `results` that have the warning. */
static json_t *with_scope(const char *warning, const json_t *having, const json_t *results)
{
    size_t count = json_array_size(having), all = json_array_size(results);
    const json_t *first = json_array_get(having, 0), *second = json_array_get(having, 1);
    if (is_of_one_sample(results))
        return count == all || names_its_axis(warning, first)
                   ? json_string(warning)
                   : json_sprintf("along %s%s%s, %s", cli_json_word(first, "axis"),
                                  second ? " and " : "", cli_json_word(second, "axis"), warning);
    bool names_image = count < all && !json_object_get(first, "origin");
    return json_sprintf("in %zu of %zu results%s%s, %s", count, all,
                        names_image ? ", first in " : "",
                        names_image ? cli_json_word(first, "input") : "", warning);
}

void cli_warnings_gather(const json_t *results, json_t *list)
{
    json_t *by_warning = json_object(), *result = NULL, *warning = NULL, *having = NULL;
    size_t i = 0, k = 0;
    json_array_foreach (results, i, result)
        json_array_foreach (json_object_get(result, "warnings"), k, warning) {
            const char *text = json_string_value(warning);
            if (!json_object_get(by_warning, text))
                json_object_set_new(by_warning, text, json_array());
            json_array_append(json_object_get(by_warning, text), result);
        }
    json_array_foreach (list, k, warning) json_object_del(by_warning, json_string_value(warning));
    const char *text = NULL;
    json_object_foreach (by_warning, text, having)
        json_array_append_new(list, with_scope(text, having, results));
    json_decref(by_warning);
}

void cli_warnings_say(cli_session *session, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        cli_say(session, "warning: %s", json_string_value(json_array_get(list, i)));
}

json_t *cli_warnings_join(const json_t *list)
{
    json_t *cell = NULL;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *longer =
            json_sprintf("%s%s%s", cell ? json_string_value(cell) : "", cell ? SEPARATOR : "",
                         json_string_value(json_array_get(list, i)));
        json_decref(cell);
        cell = longer;
    }
    return cell ? cell : json_null();
}

json_t *cli_warnings_split(const char *cell)
{
    json_t *list = json_array();
    cli_text warning, rest = cli_whole(cell);
    for (bool more = *cell; more;) {
        more = cli_split(rest, SEPARATOR, &warning, &rest);
        cli_message copy;
        snprintf(copy.text, sizeof copy.text, "%.*s", (int)(warning.end - warning.begin),
                 warning.begin);
        json_array_append_new(list, cli_json_text(copy.text));
    }
    return list;
}
