#include "io/file/words.h"

#include <inttypes.h>
#include <math.h>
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

int svx_real_digits(double value, bool is_single)
{
    char text[32];
    int digits = 6;
    for (; digits < 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (is_single ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value) break;
    }
    return digits;
}

svx_words svx_real_in_words(double value, bool is_single)
{
    svx_words words;
    int digits = svx_real_digits(value, is_single);
    snprintf(words.text, sizeof words.text, "%.*g", is_single || digits > 15 ? digits : 15, value);
    return words;
}

static svx_words end_in_words(svx_sample_type type, double value)
{
    svx_words words = {""};
    if (type.kind == SVX_COLOUR && value >= 0 && value < 0x1p24)
        svx_words_add(&words, "%d,%d,%d", (int)value >> 16, (int)value >> 8 & 255,
                      (int)value & 255);
    else if (!isinf(value)) /* adding 0 turns -0 into 0 */
        words = svx_real_in_words(value + 0.0, type.kind == SVX_FLOATING && type.bits < 64);
    return words;
}

svx_words svx_range_in_words(svx_sample_type type, svx_value_range range)
{
    svx_words words = end_in_words(type, range.low);
    if (range.high != range.low) svx_words_add(&words, "..%s", end_in_words(type, range.high).text);
    return words;
}

svx_words svx_extents_in_words(int count, const int64_t *extents)
{
    svx_words words = {""};
    for (int i = 0; i < count; i++) svx_words_add(&words, "%s%" PRId64, i ? " x " : "", extents[i]);
    return words;
}
