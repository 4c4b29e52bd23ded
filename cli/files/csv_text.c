#include "cli/files/csv_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/numbers.h"

static bool ends_cell(const cli_csv_reader *r)
{
    return r->next == r->end || *r->next == r->separator || *r->next == '\r' || *r->next == '\n';
}

static json_t *read_cell(cli_csv_reader *r)
{
    char *last = r->cell;
    r->in_quotes = r->next < r->end && *r->next == '"';
    if (!r->in_quotes)
        while (!ends_cell(r)) *last++ = *r->next++;
    else
        for (r->next++; r->in_quotes && r->next < r->end;) {
            char c = *r->next++;
            r->in_quotes = c != '"' || (r->next < r->end && *r->next == '"');
            if (r->in_quotes) *last++ = c;
            if (r->in_quotes && c == '"') r->next++;
        }
    return json_stringn_nocheck(r->cell, (size_t)(last - r->cell));
}

json_t *cli_csv_read_line(cli_csv_reader *r)
{
    json_t *cells = json_array();
    json_array_append_new(cells, read_cell(r));
    while (r->next < r->end && *r->next == r->separator) {
        r->next++;
        json_array_append_new(cells, read_cell(r));
    }
    r->line_end = NULL;
    if (r->next < r->end && ends_cell(r))
        r->line_end = *r->next == '\n' ? "\n" : r->next[1] == '\n' ? "\r\n" : "\r";
    if (r->line_end) r->next += strlen(r->line_end);
    return cells;
}

size_t cli_csv_find_column(const json_t *header, const char *name)
{
    size_t i = 0;
    while (i < json_array_size(header) &&
           strcmp(json_string_value(json_array_get(header, i)), name) != 0)
        i++;
    return i;
}

static bool contains(const json_t *header, const json_t *name)
{
    return cli_csv_find_column(header, json_string_value(name)) < json_array_size(header);
}

const char *cli_csv_missing_column(const json_t *header, const json_t *columns)
{
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (!contains(header, json_array_get(columns, i)))
            return json_string_value(json_array_get(columns, i));
    return NULL;
}

static size_t count_columns(cli_csv_reader reader, const json_t *columns)
{
    json_t *header = cli_csv_read_line(&reader);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(columns); i++)
        count += contains(header, json_array_get(columns, i));
    json_decref(header);
    return count;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the reader writes there
cli_csv_reader cli_csv_reader_of(const char *text, size_t size, char *cell, const json_t *columns)
{
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    cli_csv_reader best = {text, text + mark, text + size, cell, .separator = ','};
    /* Excel takes the separator from a first line such as "sep=;". */
    if (strncmp(best.next, "sep=", 4) == 0 && best.next[4] && strspn(best.next + 5, "\r\n") > 0)
        best.next += 5 + strspn(best.next + 5, "\r\n");
    for (const char *separator = ";\t"; *separator; separator++) {
        cli_csv_reader other = best;
        other.separator = *separator;
        if (count_columns(other, columns) > count_columns(best, columns)) best = other;
    }
    return best;
}

double cli_csv_number(const json_t *cell, double *last_digit)
{
    char text[64];
    double value = NAN;
    if (!cell || json_string_length(cell) >= sizeof text) return NAN;
    snprintf(text, sizeof text, "%s", json_string_value(cell));
    char *mark = strpbrk(text, ",.");
    if (mark) *mark = '.';
    if (!cli_real(cli_whole(text), &value)) return NAN;
    const char *exponent = strpbrk(text, "eE");
    double decimals = mark ? (double)strspn(mark + 1, "0123456789") : 0;
    if (last_digit) *last_digit = pow(10, (exponent ? strtod(exponent + 1, NULL) : 0) - decimals);
    return value;
}

/* The more frequent mark wins, since either may also separate thousands. */
char cli_csv_find_decimal_mark(const json_t *rows, const json_t *columns)
{
    size_t commas = 0, points = 0;
    for (size_t row = 0; row < json_array_size(rows); row++)
        for (size_t i = 0; i < json_array_size(columns); i++) {
            const json_t *cell = json_object_get(json_array_get(rows, row),
                                                 json_string_value(json_array_get(columns, i)));
            if (isnan(cli_csv_number(cell, NULL))) continue;
            commas += strchr(json_string_value(cell), ',') != NULL;
            points += strchr(json_string_value(cell), '.') != NULL;
        }
    return commas > points ? ',' : '.';
}

static void print_real(FILE *out, cli_csv_dialect dialect, double value)
{
    cli_digits digits = cli_exactly(value);
    char *mark = strchr(digits.text, '.');
    if (mark) *mark = dialect.decimal_mark;
    fprintf(out, mark && *mark == dialect.separator ? "\"%s\"" : "%s", digits.text);
}

static void print_cell(FILE *out, cli_csv_dialect dialect, const json_t *cell)
{
    const char *text = json_string_value(cell);
    if (json_is_integer(cell)) fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(cell));
    if (json_is_real(cell)) print_real(out, dialect, json_real_value(cell));
    if (!text) return;
    fputs(*text && strchr("=+-@\t\r\n", *text) ? "\"'" : "\"", out);
    for (; *text; text++) fprintf(out, *text == '"' ? "\"%c" : "%c", *text);
    fputc('"', out);
}

void cli_csv_print_line(FILE *out, cli_csv_dialect dialect, const json_t *header, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(header); i++) {
        const char *column = json_string_value(json_array_get(header, i));
        if (i > 0) fputc(dialect.separator, out);
        if (row || strpbrk(column, ",;\t\"\r\n"))
            print_cell(out, dialect,
                       row ? json_object_get(row, column) : json_array_get(header, i));
        else
            fputs(column, out);
    }
    fputs(dialect.line_end, out);
}

/* A user's notes may lie past the header's end. */
static size_t count_widest_line(cli_csv_reader r)
{
    size_t widest = 0;
    do {
        json_t *cells = cli_csv_read_line(&r);
        if (json_array_size(cells) > widest) widest = json_array_size(cells);
        json_decref(cells);
    } while (r.line_end && r.next < r.end);
    return widest;
}

static json_t *widen_header(cli_csv_reader r, const json_t *columns)
{
    size_t widest = count_widest_line(r);
    json_t *header = cli_csv_read_line(&r);
    while (json_array_size(header) < widest) json_array_append_new(header, json_string(""));
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (!contains(header, json_array_get(columns, i)))
            json_array_append(header, json_array_get(columns, i));
    return header;
}

void cli_csv_print_widened(FILE *out, cli_csv_reader r, const json_t *columns)
{
    json_t *header = widen_header(r, columns);
    const char *start = r.begin;
    do {
        bool is_header = start == r.begin;
        json_t *cells = cli_csv_read_line(&r);
        const char *end = r.next - (r.line_end ? strlen(r.line_end) : 0);
        fwrite(start, 1, (size_t)(end - start), out);
        for (size_t i = json_array_size(cells); i < json_array_size(header) && end > start; i++)
            fprintf(out, "%c%s", r.separator,
                    is_header ? json_string_value(json_array_get(header, i)) : "");
        fputs(r.line_end ? r.line_end : "", out);
        json_decref(cells);
        start = r.next;
    } while (r.line_end && r.next < r.end);
    fwrite(start, 1, (size_t)(r.end - r.next), out);
    json_decref(header);
}
