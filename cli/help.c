/* argp's own layout garbles a long option if it happens to fall at the end of a buffer. */
#include "cli/options.h"

#include <string.h>

enum { MOST_OPTIONS = 64, LAST_GROUP = 99, TEXT_COLUMN = 29, WIDTH = 79 };

/* Appends the options in one group of `argp` and of its children. */
static void list_options(const struct argp *argp, int group, const struct argp_option *changes,
                         struct argp_option **end)
{
    for (const struct argp_option *option = argp->options; option && option->name; option++) {
        if ((option->group < 0 ? LAST_GROUP : option->group) != group) continue;
        **end = *option;
        for (const struct argp_option *change = changes; change && change->name; change++) {
            if (strcmp(change->name, option->name) != 0) continue;
            (*end)->arg = change->arg;
            (*end)->doc = change->doc;
        }
        if ((*end)->doc) ++*end;
    }
    for (const struct argp_child *child = argp->children; child && child->argp; child++)
        list_options(child->argp, group, changes, end);
}

/* Prints up to any "\v", in lines that begin at `margin`. Returns what follows. */
static const char *print_wrapped(FILE *out, const char *text, int margin)
{
    for (;; fprintf(out, "%*s", margin, "")) {
        int length = (int)strcspn(text, "\n\v");
        bool is_long = length > WIDTH - margin && *text != ' '; /* an example stays whole */
        const char *space = is_long ? memrchr(text, ' ', WIDTH + 1 - (size_t)margin) : NULL;
        if (space) length = (int)(space - text);
        fprintf(out, "%.*s\n", length, text);
        text += length;
        if (!*text || *text++ == '\v') return text;
    }
}

void cli_print_help(FILE *out, const struct argp_state *state, const struct argp_option *changes,
                    bool only_names)
{
    const struct argp *command = state->root_argp->children->argp;
    struct argp_option options[MOST_OPTIONS], *end = options;
    for (int group = 0; group <= LAST_GROUP; group++)
        list_options(state->root_argp, group, changes, &end);
    *end = (struct argp_option){0};
    if (only_names) {
        argp_help(&(struct argp){options, .args_doc = command->args_doc}, out, ARGP_HELP_USAGE,
                  state->name);
        return;
    }
    fprintf(out, "Usage: %s [OPTION...] %s\n", state->name, command->args_doc);
    const char *examples = print_wrapped(out, command->doc, 0);
    fputc('\n', out);
    for (const struct argp_option *o = options; o < end; o++) {
        int used = fprintf(out, "  %-4s--%s%s%s", o->key == 'h' ? "-h," : "", o->name,
                           o->arg ? "=" : "", o->arg ? o->arg : "");
        bool fits = used + 2 <= TEXT_COLUMN;
        fprintf(out, "%s%*s", fits ? "" : "\n", TEXT_COLUMN - (fits ? used : 0), "");
        print_wrapped(out, o->doc, TEXT_COLUMN);
    }
    fputc('\n', out);
    print_wrapped(out, examples, 0);
}
