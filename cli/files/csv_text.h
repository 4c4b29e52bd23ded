/* The text of a CSV file, as Sparvox writes it or as a spreadsheet saves it again. */
#ifndef SVX_CLI_FILES_CSV_TEXT_H
#define SVX_CLI_FILES_CSV_TEXT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct cli_csv_dialect {
    char separator, decimal_mark;
    const char *line_end;
} cli_csv_dialect;

typedef struct cli_csv_reader {
    const char *begin, *next, *end; /* a NUL follows the end */
    char *cell;                     /* room for the whole text */
    char separator;
    bool in_quotes;       /* when the text ran out */
    const char *line_end; /* of the latest line; NULL if it had none */
} cli_csv_reader;

/* Passes any byte order mark, and takes the separator that finds most of the `columns`. */
cli_csv_reader cli_csv_reader_of(const char *text, size_t size, char *cell, const json_t *columns);
/* The cells of the next line. It stops short, without a line end, at a quote that is out of place.
 */
json_t *cli_csv_read_line(cli_csv_reader *r);
/* Its place, which is past the end if there is none. */
size_t cli_csv_find_column(const json_t *header, const char *name);
/* The first of the `columns` that `header` lacks, or NULL. */
const char *cli_csv_missing_column(const json_t *header, const json_t *columns);

/* A cell's number, with either decimal mark, and the worth of its last digit. NaN if it is none. */
double cli_csv_number(const json_t *cell, double *last_digit);
/* That of most numbers under the `columns`. Each row is an object from column to text. */
char cli_csv_find_decimal_mark(const json_t *rows, const json_t *columns);

/* The header itself if there is no `row`. */
void cli_csv_print_line(FILE *out, cli_csv_dialect dialect, const json_t *header,
                        const json_t *row);
/* Copies all that `r` has yet to read, with the `columns` that its header lacks after all
 * others. */
void cli_csv_print_widened(FILE *out, cli_csv_reader r, const json_t *columns);

#endif
