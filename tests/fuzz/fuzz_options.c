/* A command line, with a word on each line. The command is parsed but never run. */
#include <stdlib.h>
#include <string.h>

#include <sparvox/property.h>

#include "cli/options.h"
#include "fuzz/fuzz.h"

enum { MOST_WORDS = 300 };

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names, under --wrap
__typeof__(cli_parse) __real_cli_parse, __wrap_cli_parse;

bool __wrap_cli_parse(cli_session *session, const struct argp *command,
                      const struct argp_option *changes, int argc, char **argv, void *input)
{
    bool accepted = __real_cli_parse(session, command, changes, argc, argv, input);
    assert(session->exit_status == 0 || (!accepted && session->exit_status == CLI_BAD_USAGE));
    return false;
}
// NOLINTEND(bugprone-reserved-identifier)

void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size)
{
    static __typeof__(cli_info) *const commands[] = {
        cli_property, cli_property, cli_rev, cli_diffuse, cli_solve, cli_info, cli_generate};
    if (size == 0) return;
    char *text = strndup((const char *)data, size), *words[MOST_WORDS + 1] = {0};
    int count = 0;
    /* Each word has its own memory, so that reading past its end is seen. */
    for (char *rest = text; rest && count < MOST_WORDS;)
        words[count++] = strdup(strsep(&rest, "\n"));
    cli_session session = {.command_line = words, .out = stdout, .err = stderr};
    /* An option may leave its mark on the context, as --timings does. */
    if (svx_context_create_alone(ctx, &session.ctx) != SVX_OK) abort();
    size_t command = data[0] % (sizeof commands / sizeof *commands);
    if (commands[command] == cli_property) { /* which knows its property by the first word */
        free(words[0]);
        words[0] = strdup(svx_property_at(command)->name);
    }
    commands[command](&session, count, words);
    svx_context_destroy(session.ctx);
    while (count > 0) free(words[--count]);
    free(text);
}
