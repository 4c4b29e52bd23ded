/* Numbers as users type them. Each call takes the whole text or returns false. */
#ifndef SVX_CLI_NUMBERS_H
#define SVX_CLI_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Part of an argument. */
typedef struct cli_text {
    const char *begin, *end;
} cli_text;

cli_text cli_whole(const char *argument);
/* In any case, and with any spaces around it. */
bool cli_is_word(cli_text text, const char *word);
/* 0, 1 or 2 for the word z, y or x; otherwise -1. */
int cli_axis_named(cli_text text);
/* A face of the box, such as z- or x+. */
bool cli_face(cli_text text, int *axis, bool *is_high);
static inline const char *cli_axis_name(int axis)
{
    return axis == 0 ? "z" : axis == 1 ? "y" : "x";
}
/* Splits at the first `separator`, and drops the spaces around both parts. If there is none,
 * `before` is all of `text`. */
bool cli_split(cli_text text, const char *separator, cli_text *before, cli_text *after);
/* Splits "Z,Y,X". Any further comma stays in the last part. */
bool cli_split_axes(cli_text text, cli_text parts[3]);

/* A finite decimal number, such as -3, 0.5 or 1e-4. */
bool cli_real(cli_text text, double *value);
/* Decimal digits alone. */
bool cli_natural(cli_text text, int64_t least, int64_t most, int64_t *value);

typedef struct cli_digits {
    char text[32];
} cli_digits;

/* A short spelling of `value` that reads back as the same double. */
cli_digits cli_exactly(double value);

#endif
