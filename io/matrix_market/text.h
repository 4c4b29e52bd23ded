/* The lines, words and numbers of a Matrix Market file. All of it is safe in threads. */
#ifndef SVX_IO_MATRIX_MARKET_TEXT_H
#define SVX_IO_MATRIX_MARKET_TEXT_H

#include "io/file/words.h"

enum {
    SVX_MARKET_LINE = 4096, /* bytes before any comment; the format itself allows 1024 */
    SVX_MARKET_WORDS = 6    /* one more than any line has */
};

typedef struct svx_span {
    const char *begin, *end;
} svx_span;

typedef struct svx_line_words {
    int count; /* up to SVX_MARKET_WORDS; or -1 if the line is too long */
    svx_span word[SVX_MARKET_WORDS];
} svx_line_words;

/* Takes a line off the front of `text`, and with it a CR, an LF or both. */
svx_span svx_market_line(svx_span *text);
/* Splits a line at blanks, up to any comment. */
svx_line_words svx_market_words(svx_span line);
/* Whether there are any, which is quicker to tell. */
bool svx_market_has_words(svx_span line);
/* Whether `word` is `name`, in either case. */
bool svx_market_is(svx_span word, const char *name);
/* The start of `text` as printable ASCII, for a message. */
svx_words svx_market_quote(svx_span text);

/* A number as C or Fortran writes it. It may come out infinite or NaN. */
bool svx_market_real(svx_span word, double *value);
/* A whole number however it is spelled, such as 7 or 7.0e+00. Huge ones come out as INT64_MAX. */
bool svx_market_whole(svx_span word, int64_t *value);

#endif
