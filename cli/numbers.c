#include "cli/numbers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <sparvox/image.h>

enum { NUMBER_BYTES = 128 };

cli_text cli_whole(const char *argument)
{
    return (cli_text){argument, argument + strlen(argument)};
}

static cli_text trimmed(cli_text text)
{
    while (text.begin < text.end && *text.begin == ' ') text.begin++;
    while (text.begin < text.end && text.end[-1] == ' ') text.end--;
    return text;
}

bool cli_is_word(cli_text text, const char *word)
{
    text = trimmed(text);
    size_t length = (size_t)(text.end - text.begin);
    return length == strlen(word) && strncasecmp(text.begin, word, length) == 0;
}

int cli_axis_named(cli_text text)
{
    return cli_is_word(text, "z")   ? 0
           : cli_is_word(text, "y") ? 1
           : cli_is_word(text, "x") ? 2
                                    : -1;
}

bool cli_face(cli_text text, int *axis, bool *is_high)
{
    if (text.end - text.begin != 2) return false;
    *axis = cli_axis_named((cli_text){text.begin, text.begin + 1});
    *is_high = text.begin[1] == '+';
    return *axis >= 0 && (*is_high || text.begin[1] == '-');
}

bool cli_split(cli_text text, const char *separator, cli_text *before, cli_text *after)
{
    size_t length = strlen(separator);
    const char *found = memmem(text.begin, (size_t)(text.end - text.begin), separator, length);
    *before = trimmed((cli_text){text.begin, found ? found : text.end});
    *after = trimmed((cli_text){found ? found + length : text.end, text.end});
    return found;
}

bool cli_split_axes(cli_text text, cli_text parts[3])
{
    return cli_split(text, ",", &parts[0], &text) && cli_split(text, ",", &parts[1], &parts[2]);
}

/* The C library would also take spaces, "nan", "inf", hexadecimal and a negative unsigned. */
static bool copy_if_made_of(cli_text text, const char *allowed, char copy[NUMBER_BYTES])
{
    size_t length = (size_t)(text.end - text.begin);
    if (length == 0 || length >= NUMBER_BYTES) return false;
    memcpy(copy, text.begin, length);
    copy[length] = '\0';
    return strspn(copy, allowed) == length;
}

bool cli_real(cli_text text, double *value)
{
    char copy[NUMBER_BYTES], *end = NULL;
    if (!copy_if_made_of(text, "0123456789+-.eE", copy)) return false;
    errno = 0;
    *value = strtod(copy, &end);
    return errno == 0 && *end == '\0';
}

bool cli_natural(cli_text text, int64_t least, int64_t most, int64_t *value)
{
    char copy[NUMBER_BYTES];
    if (!copy_if_made_of(text, "0123456789", copy)) return false;
    errno = 0;
    *value = strtoll(copy, NULL, 10);
    return errno == 0 && *value >= least && *value <= most;
}

cli_digits cli_exactly(double value)
{
    cli_digits digits;
    int count = svx_real_digits(value, false); /* with 15, a round million is written out */
    snprintf(digits.text, sizeof digits.text, "%.*g", count > 15 ? count : 15, value);
    return digits;
}
