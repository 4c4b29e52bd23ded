#include "io/image/formats/header.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_HEADER_BYTES = 1 << 24 };

svx_header svx_header_open(const svx_indexer *in)
{
    return (svx_header){in, .file = fopen(in->path, "rbe")};
}

void svx_header_close(svx_header *header)
{
    if (header->file) fclose(header->file);
}

bool svx_header_next(svx_header *header)
{
    char *line = header->line;
    size_t length = 0, before = header->bytes;
    for (int c = 0; header->file && c != '\n' && (c = getc_unlocked(header->file)) != EOF;) {
        if (++header->bytes > MOST_HEADER_BYTES) return false;
        if (length + 1 < sizeof header->line && (length > 0 || !isspace(c)))
            line[length++] = (char)c;
        if (header->bytes == 3 && memcmp(line, SVX_UTF_8_MARK, 3) == 0) length = 0;
    }
    while (length > 0 && isspace((unsigned char)line[length - 1])) length--;
    line[length] = '\0';
    return header->bytes > before;
}

bool svx_header_next_filled(svx_header *header)
{
    while (svx_header_next(header))
        if (header->line[0]) return true;
    return false;
}

uint64_t svx_header_place(const svx_header *header)
{
    return header->file ? (uint64_t)ftello(header->file) : 0;
}

void svx_header_seek(svx_header *header, uint64_t place)
{
    if (header->file) fseeko(header->file, (off_t)place, SEEK_SET);
}

bool svx_header_skip(svx_header *header, bool is_text, double numbers, double bytes)
{
    double end = (double)svx_header_place(header) + (is_text ? numbers : bytes);
    if (!header->file || numbers < 0 || bytes < 0 || end > (double)header->in->file_bytes)
        return false;
    if (!is_text) svx_header_seek(header, (uint64_t)end);
    for (uint64_t left = is_text ? (uint64_t)numbers : 0; left > 0; left--) {
        int c = getc_unlocked(header->file);
        while (isspace(c)) c = getc_unlocked(header->file);
        if (c == EOF) return false;
        while (c != EOF && !isspace(c)) c = getc_unlocked(header->file);
    }
    return true;
}

const char *svx_after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    if (strncasecmp(text, word, length) != 0 || (text[length] && !isspace((uint8_t)text[length])))
        return NULL;
    return text + length + strspn(text + length, " \t");
}

const char *svx_header_split(svx_header *header, char separator)
{
    char *end = strchr(header->line, separator), *key = header->line;
    if (!end) return NULL;
    for (const char *c = key; c < end; c++)
        if (!isspace((unsigned char)*c)) *key++ = (char)tolower((unsigned char)*c);
    *key = '\0';
    return end + 1 + strspn(end + 1, " \t");
}

int svx_parse_reals(const char *text, int most, double *numbers)
{
    for (int count = 0;; count++) {
        char *end = NULL;
        double number = strtod(text, &end);
        if (end == text) return count;
        if (count == most) return -1;
        numbers[count] = number;
        text = end + strspn(end, " \t,");
    }
}

int svx_parse_integers(const char *text, int most, int64_t *numbers)
{
    double reals[SVX_MOST_AXES] = {0};
    int count = svx_parse_reals(text, most, reals);
    for (int i = 0; i < count; i++) {
        if (reals[i] != floor(reals[i]) || fabs(reals[i]) > 0x1p53) return -1;
        numbers[i] = (int64_t)reals[i];
    }
    return count;
}

void svx_calibrate(const svx_indexer *in, const double edges[3], double metres, const char *source)
{
    svx_calibration *calibration = &in->layout->calibration;
    calibration->is_unitless = metres == 0;
    for (int axis = 0; axis < 3; axis++)
        calibration->spacing[axis] = svx_stored_length(fabs(edges[2 - axis]), metres ? metres : 1);
    snprintf(calibration->source, sizeof calibration->source, "%s", source);
}
