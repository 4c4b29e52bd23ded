#include "cli/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *cli_json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string) return string;
    char *escaped = malloc(4 * strlen(text) + 1), *end = escaped;
    if (!escaped) return NULL;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        end += sprintf(end, *byte < 0x80 ? "%c" : "\\x%02x", *byte);
    string = json_stringn(escaped, (size_t)(end - escaped));
    free(escaped);
    return string;
}

void cli_print_text(FILE *out, const char *text)
{
    json_t *legible = cli_json_text(text);
    fputs(legible ? json_string_value(legible) : text, out);
    json_decref(legible);
}

json_t *cli_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *cli_json_shape(const int64_t shape[3])
{
    return json_pack("[III]", (json_int_t)shape[0], (json_int_t)shape[1], (json_int_t)shape[2]);
}

json_t *cli_json_reals(size_t count, const double *first, size_t stride)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, cli_json_real(first[i * stride / sizeof *first]));
    return list;
}

json_t *cli_json_voxel_size(const double spacing[3])
{
    return spacing[0] > 0 ? cli_json_reals(3, spacing, sizeof *spacing) : NULL;
}

void cli_json_write(FILE *out, json_t *all)
{
    json_dumpf(all, out, JSON_INDENT(2)); /* cli_run checks the stream */
    fputc('\n', out);
    json_decref(all);
}

void cli_json_print(cli_session *session, json_t *fields)
{
    svx_context *ctx = session->ctx;
    json_t *words = json_array();
    for (char *const *word = session->command_line; *word; word++)
        json_array_append_new(words, cli_json_text(*word));
    const char *backend = svx_context_backend(ctx) == SVX_BACKEND_CUDA ? "cuda" : "cpu";
    json_t *all =
        json_pack("{ss ss ss si so}", "version", svx_version(), "backend", backend, "device",
                  svx_context_device(ctx), "ranks", svx_context_ranks(ctx), "command", words);
    if (json_object_update(all, fields) != 0)
        (void)cli_stop(session, CLI_FAILED, "out of memory for the JSON");
    else if (session->timings)
        session->held_json = json_incref(all);
    else
        cli_json_write(session->out, json_incref(all));
    json_decref(all);
    json_decref(fields);
}

void cli_json_print_run(cli_session *session, double read_seconds, size_t peak_bytes,
                        json_t *fields)
{
    json_t *run = json_pack("{s{sf sf sf} sI}", "seconds", "start", session->start_seconds, "read",
                            read_seconds, "total", cli_now() - session->began, "peak_bytes",
                            (json_int_t)peak_bytes);
    json_object_update_recursive(fields, run);
    json_decref(run);
    cli_json_print(session, fields);
}
