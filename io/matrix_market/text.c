#include "io/matrix_market/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

svx_span svx_market_line(svx_span *text)
{
    const char *at = text->begin;
    while (at < text->end && *at != '\n' && *at != '\r') at++;
    svx_span line = {text->begin, at};
    if (at < text->end && *at == '\r') at++;
    if (at < text->end && *at == '\n') at++;
    text->begin = at;
    return line;
}

/* The bytes of a blank at `at`, or 0. DOS ended files with 0x1a, and text from a web page has
 * no-break spaces. */
static int blank_bytes(const char *at, const char *end)
{
    if (*at == '\xc2') return at + 1 < end && at[1] == '\xa0' ? 2 : 0;
    return *at == ' ' || *at == '\t' || *at == '\f' || *at == '\v' || *at == 0x1a;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && blank_bytes(at, end)) at += blank_bytes(at, end);
    return at;
}

/* What follows is never looked at, so a rank need not read far past its share. */
static const char *visible_end(svx_span line)
{
    return line.end - line.begin > SVX_MARKET_LINE ? line.begin + SVX_MARKET_LINE : line.end;
}

bool svx_market_has_words(svx_span line)
{
    const char *end = visible_end(line), *at = skip_blanks(line.begin, end);
    return at < end ? *at != '%' : end < line.end;
}

svx_line_words svx_market_words(svx_span line)
{
    svx_line_words words = {0};
    const char *at = line.begin, *end = visible_end(line);
    while (words.count < SVX_MARKET_WORDS) {
        at = skip_blanks(at, end);
        if (at == end && end < line.end) words.count = -1;
        if (at == end || *at == '%') break;
        const char *begin = at;
        while (at < end && !blank_bytes(at, end) && *at != '%') at++;
        words.word[words.count++] = (svx_span){begin, at};
    }
    return words;
}

bool svx_market_is(svx_span word, const char *name)
{
    /* Not strcasecmp: in Turkish, I is not the capital of i. */
    for (const char *at = word.begin; at < word.end; at++, name++)
        if (!*name || (*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at) != *name) return false;
    return !*name;
}

svx_words svx_market_quote(svx_span text)
{
    enum { QUOTED_BYTES = 40 };
    svx_words quote = {""};
    for (const char *at = text.begin; at < text.end && at - text.begin < QUOTED_BYTES; at++)
        svx_words_add(&quote, *at >= ' ' && *at <= '~' ? "%c" : "\\x%02x", (unsigned char)*at);
    if (text.end - text.begin > QUOTED_BYTES) svx_words_add(&quote, "...");
    return quote;
}

bool svx_market_real(svx_span word, double *value)
{
    char copy[SVX_MARKET_LINE + 2], *stop = NULL;
    size_t length = (size_t)(word.end - word.begin);
    memcpy(copy, word.begin, length);
    copy[length] = '\0';
    *value = strtod_l(copy, &stop, svx_plain_locale());
    size_t rest = length - (size_t)(stop - copy);
    if (rest == 0 || stop == copy) return rest == 0;

    /* Fortran marks an exponent with D or Q, and one of three digits by its sign alone. */
    if (strspn(copy, "+-.0123456789") < length - rest) return false;
    if (*stop == 'd' || *stop == 'D' || *stop == 'q' || *stop == 'Q') {
        *stop = 'e';
    } else if (rest == 4 && (*stop == '+' || *stop == '-') && memchr(copy, '.', length - rest)) {
        memmove(stop + 1, stop, rest + 1);
        *stop = 'e';
        length++;
    }
    *value = strtod_l(copy, &stop, svx_plain_locale());
    return stop == copy + length;
}

bool svx_market_whole(svx_span word, int64_t *value)
{
    const char *at = word.begin;
    for (*value = 0; at < word.end && *at >= '0' && *at <= '9' && *value < INT64_MAX / 100; at++)
        *value = 10 * *value + (*at - '0');
    if (at == word.end) return true;
    double real = 0;
    if (!svx_market_real(word, &real) || real != floor(real)) return false;
    *value = real >= 0x1p62 ? INT64_MAX : (int64_t)fmax(real, -0x1p62);
    return true;
}
