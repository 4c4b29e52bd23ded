#include "io/words.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void svx_words_add(svx_words *words, const char *format, ...)
{
    size_t used = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

static void add_value(svx_words *words, svx_sample_type type, double value)
{
    bool single = type.kind == SVX_FLOATING && type.bits < 64;
    char text[32] = "";
    for (int digits = single ? 6 : 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value + 0.0); /* adding 0 turns -0 into 0 */
        if (single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value) break;
    }
    svx_words_add(words, "%s", text);
}

svx_words svx_range_in_words(svx_sample_type type, svx_value_range range)
{
    svx_words words = {""};
    add_value(&words, type, range.low);
    if (range.high == range.low) return words;
    svx_words_add(&words, "..");
    add_value(&words, type, range.high);
    return words;
}

svx_words svx_extents_in_words(int count, const int64_t *extents)
{
    svx_words words = {""};
    for (int i = 0; i < count; i++) svx_words_add(&words, "%s%" PRId64, i ? " x " : "", extents[i]);
    return words;
}
