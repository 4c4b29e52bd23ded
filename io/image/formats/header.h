/* A header of text, line by line. */
#ifndef SVX_IO_IMAGE_FORMATS_HEADER_H
#define SVX_IO_IMAGE_FORMATS_HEADER_H

#include <stdio.h>

#include "io/image/layout.h"

/* Editors on Windows put this before the first line. */
#define SVX_UTF_8_MARK "\xef\xbb\xbf"

typedef struct svx_header {
    const svx_indexer *in;
    FILE *file;      /* NULL if it could not be opened; it then has no lines */
    size_t bytes;    /* in the lines so far */
    char line[4096]; /* without white space at its ends, and cut off if it is longer */
} svx_header;

svx_header svx_header_open(const svx_indexer *in);
void svx_header_close(svx_header *header);
#define SVX_HEADER(name, in) SVX_ON_RETURN(svx_header_close) svx_header name = svx_header_open(in)

/* False at the end of the file, or after 16 MiB of lines. */
bool svx_header_next(svx_header *header);
/* The same, but passes over empty lines. */
bool svx_header_next_filled(svx_header *header);
uint64_t svx_header_place(const svx_header *header);
void svx_header_seek(svx_header *header, uint64_t place);
/* Passes over an array that lies between lines: `bytes` of it, or if it is text so many `numbers`.
 * False if the file ends first. */
bool svx_header_skip(svx_header *header, bool is_text, double numbers, double bytes);

/* SVX_ERR_INPUT, for a header that lacks `what` or has it in a form that means nothing. */
#define svx_header_refuse(header, what)                                                            \
    svx_refuse((header)->in,                                                                       \
               "is cut short or damaged in its header, at %s; copy or save it again", what)

/* The same for sizes of a voxel that are too many numbers, as they are with decimal commas. */
#define svx_header_refuse_edges(header, what)                                                      \
    svx_refuse((header)->in,                                                                       \
               "has too many numbers in its header, at %s; write any decimal commas as points",    \
               what)

/* What follows a `word` of any case at the start of `text`, less spaces; NULL if it is not there.
 */
const char *svx_after_word(const char *text, const char *word);
/* Splits the line at the first `separator`, and returns the value. The key stays in the line, in
 * lower case and without spaces. NULL if there is no separator. */
const char *svx_header_split(svx_header *header, char separator);

/* These give how many numbers the text begins with, parted by spaces or commas; -1 if more than
 * `most`. */
int svx_parse_reals(const char *text, int most, double *numbers);
int svx_parse_integers(const char *text, int most, int64_t *numbers);

/* Sets the layout's calibration from edges along x, y and z, in units of so many `metres`, or in no
 * known unit if that is 0. */
void svx_calibrate(const svx_indexer *in, const double edges[3], double metres, const char *source);

#endif
