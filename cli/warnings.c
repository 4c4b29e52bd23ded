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

bool cli_warnings_have(const json_t *list, const json_t *warning)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), warning)) return true;
    return false;
}

void cli_warnings_merge(json_t *list, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++)
        if (!cli_warnings_have(list, json_array_get(more, i)))
            json_array_append(list, json_array_get(more, i));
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
