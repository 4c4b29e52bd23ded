#include "src/cli/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sparvox/output.h>

#include "src/cli/numbers.h"

static bool cannot_write(cli_session *session, const cli_csv *csv)
{
    return cli_stop(session, CLI_FAILED, "cannot write %s: %s", csv->path, strerror(errno));
}

/* Whoever held the lock before may have replaced the file. */
static int lock_current(const char *path, struct stat *facts)
{
    for (;;) {
        int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
        if (file < 0) return file;
        struct flock whole = {.l_type = F_WRLCK};
        while (fcntl(file, F_SETLKW, &whole) != 0 && errno == EINTR) continue;
        struct stat named;
        bool is_known = fstat(file, facts) == 0;
        if (is_known && (stat(path, &named) != 0 || named.st_ino == facts->st_ino)) return file;
        close(file);
        if (!is_known) return -1;
    }
}

/* The file is opened anew for each change, since a spreadsheet saves by replacing it. Closing it
 * ends the lock. Where a file system has no locks, appending in one write is all that we can do. */
static int open_locked(cli_session *session, const cli_csv *csv, off_t *size)
{
    struct stat facts;
    int file = lock_current(csv->path, &facts);
    if (file < 0) {
        cannot_write(session, csv);
    } else if (!S_ISREG(facts.st_mode)) {
        (void)cli_stop(session, CLI_FAILED, "cannot write %s: it is not a regular file", csv->path);
    } else {
        *size = facts.st_size;
        return file;
    }
    if (file >= 0) close(file);
    return -1;
}

static void print_cell(FILE *line, const json_t *cell)
{
    const char *text = json_string_value(cell);
    if (json_is_integer(cell)) fprintf(line, "%" JSON_INTEGER_FORMAT, json_integer_value(cell));
    if (json_is_real(cell)) fputs(cli_exactly(json_real_value(cell)).text, line);
    if (!text) return;
    fputs(*text && strchr("=+-@\t\r\n", *text) ? "\"'" : "\"", line);
    for (; *text; text++) fprintf(line, *text == '"' ? "\"%c" : "%c", *text);
    fputc('"', line);
}

/* The header if there is no `row`. */
static void print_line(FILE *line, const cli_csv *csv, const json_t *row)
{
    for (size_t i = 0; i < json_array_size(csv->header); i++) {
        const char *column = json_string_value(json_array_get(csv->header, i));
        if (i > 0) fputc(',', line);
        if (row || strpbrk(column, ",\"\r\n"))
            print_cell(line, row ? json_object_get(row, column) : json_array_get(csv->header, i));
        else
            fputs(column, line);
    }
    fputs(csv->line_end, line);
}

/* Adds whatever the file lacks of a header and a final line end, and `row` if there is one. */
static bool extend(const cli_csv *csv, int file, off_t size, const json_t *row)
{
    char *text = NULL, last = '\n';
    size_t length = 0;
    if (size > 0 && pread(file, &last, 1, size - 1) != 1) return false;
    FILE *line = open_memstream(&text, &length);
    if (!line) return false;
    if (size == 0) print_line(line, csv, NULL);
    if (last != '\n' && last != '\r') fputs(csv->line_end, line);
    if (row) print_line(line, csv, row);
    bool ok = fclose(line) == 0;
    for (size_t done = 0; ok && done < length;) {
        ssize_t count = write(file, text + done, length - done);
        ok = count >= 0 || errno == EINTR;
        if (count > 0) done += (size_t)count;
    }
    ok = ok && (length == 0 || fdatasync(file) == 0);
    int error = errno;
    if (!ok) (void)!ftruncate(file, size);
    free(text);
    errno = error;
    return ok;
}

typedef struct reader {
    char *begin, *next, *end; /* cells are unquoted in place */
    bool in_quotes;           /* when the text ran out */
    const char *line_end;     /* of the latest line; NULL if it had none */
} reader;

static bool ends_cell(const reader *r)
{
    return r->next == r->end || *r->next == ',' || *r->next == '\r' || *r->next == '\n';
}

static json_t *read_cell(reader *r)
{
    char *first = r->next, *last = first;
    r->in_quotes = r->next < r->end && *r->next == '"';
    if (!r->in_quotes)
        while (!ends_cell(r)) last = ++r->next;
    else
        for (r->next++; r->in_quotes && r->next < r->end;) {
            char c = *r->next++;
            r->in_quotes = c != '"' || (r->next < r->end && *r->next == '"');
            if (r->in_quotes) *last++ = c;
            if (r->in_quotes && c == '"') r->next++;
        }
    return json_stringn_nocheck(first, (size_t)(last - first));
}

/* The cells of the next line. It stops short, without a line end, at a quote that is out of place.
 */
static json_t *read_line(reader *r)
{
    json_t *cells = json_array();
    json_array_append_new(cells, read_cell(r));
    while (r->next < r->end && *r->next == ',') {
        r->next++;
        json_array_append_new(cells, read_cell(r));
    }
    r->line_end = NULL;
    if (r->next < r->end && ends_cell(r))
        r->line_end = *r->next == '\n' ? "\n" : r->next[1] == '\n' ? "\r\n" : "\r";
    if (r->line_end) r->next += strlen(r->line_end);
    return cells;
}

static bool has_text(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (strcmp(json_string_value(json_array_get(array, i)), text) == 0) return true;
    return false;
}

static bool refuse_quote(cli_session *session, const cli_csv *csv, size_t row)
{
    return cli_stop(
        session, CLI_BAD_USAGE,
        "cannot add to %s: row %zu has a quotation mark out of place; mend or remove it", csv->path,
        row);
}

static size_t byte_order_mark(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static bool read_header(cli_session *session, cli_csv *csv, const char *const *columns, reader *r)
{
    r->next += byte_order_mark(r->next);
    json_decref(csv->header);
    csv->header = read_line(r);
    if (r->line_end) csv->line_end = r->line_end;
    for (; *columns; columns++)
        if (!has_text(csv->header, *columns))
            return cli_stop(
                session, CLI_BAD_USAGE,
                "cannot add to %s: its first line lacks the column '%s'; choose another "
                "name or, if Sparvox wrote it, put its header back in the first line and save it "
                "in UTF-8 with commas",
                csv->path, *columns);
    return r->line_end || (r->next == r->end && !r->in_quotes) || refuse_quote(session, csv, 1);
}

/* Returns false, and adds nothing, for a line that stops before the last of the `columns` does. */
static bool add_row(cli_csv *csv, const char *const *columns, reader *r)
{
    json_int_t start = r->next - r->begin;
    json_t *cells = read_line(r), *row = json_object();
    size_t filled = 0;
    for (size_t i = 0; i < json_array_size(csv->header) && i < json_array_size(cells); i++) {
        json_t *cell = json_array_get(cells, i);
        json_object_set_nocheck(row, json_string_value(json_array_get(csv->header, i)), cell);
        filled += json_string_length(cell) > 0;
    }
    while (columns[1]) columns++;
    bool whole = !r->in_quotes && json_array_size(cells) >= json_array_size(csv->header) &&
                 json_string_length(json_object_get(row, *columns)) > 0;
    if (filled > 0 && (whole || r->line_end)) {
        json_array_append(csv->rows, row);
        json_array_append_new(csv->starts, json_integer(start));
    }
    json_decref(cells);
    json_decref(row);
    return whole || r->line_end;
}

/* Lowers `*size` to leave out a row that was cut short. */
static bool read_rows(cli_session *session, cli_csv *csv, const char *const *columns, reader *r,
                      off_t *size)
{
    while (r->next < r->end) {
        char *start = r->next;
        bool is_last_line = start + strcspn(start, "\r\n") == r->end;
        bool whole = add_row(csv, columns, r);
        if (whole && (r->line_end || r->next == r->end)) continue;
        if (r->next < r->end || (r->in_quotes && !is_last_line))
            return refuse_quote(session, csv, json_array_size(csv->rows) + (whole ? 1 : 2));
        cli_say(session, "the last row of %s was cut short, and is removed", csv->path);
        *size = start - r->begin;
    }
    return true;
}

static bool read_file(cli_session *session, cli_csv *csv, const char *const *columns, int file,
                      off_t *size)
{
    char *text = calloc((size_t)*size + 1, 1);
    if (!text) return cannot_write(session, csv);
    reader r = {text, text, text + *size, false, NULL};
    bool ok = pread(file, text, (size_t)*size, 0) == *size || cannot_write(session, csv);
    ok = ok && read_header(session, csv, columns, &r) && read_rows(session, csv, columns, &r, size);
    free(text);
    return ok;
}

bool cli_csv_open(cli_session *session, const char *path, const char *const *columns, cli_csv *csv)
{
    *csv = (cli_csv){path, "\n", json_array(), json_array(), json_array()};
    for (const char *const *column = columns; *column; column++)
        json_array_append_new(csv->header, json_string(*column));
    off_t size = 0;
    int file = open_locked(session, csv, &size);
    if (file < 0) return false;
    off_t kept = size;
    bool ok = size == 0 || read_file(session, csv, columns, file, &kept);
    if (ok && ((kept < size && ftruncate(file, kept) != 0) || !extend(csv, file, kept, NULL)))
        ok = cannot_write(session, csv);
    close(file);
    return ok;
}

static bool has_all(const json_t *header, const char *const *columns)
{
    while (*columns && has_text(header, *columns)) columns++;
    return !*columns;
}

/* A user's notes may lie past the header's end. */
static size_t count_widest_line(reader r)
{
    size_t widest = 0;
    do {
        json_t *cells = read_line(&r);
        if (json_array_size(cells) > widest) widest = json_array_size(cells);
        json_decref(cells);
    } while (r.line_end && r.next < r.end);
    return widest;
}

/* Copies the `original` text, which `r` is about to read, with every line as wide as `header`. */
static void print_widened(FILE *out, const json_t *header, const char *original, reader r)
{
    const char *start = original;
    do {
        bool is_header = start == original;
        json_t *cells = read_line(&r);
        const char *next = original + (r.next - r.begin);
        const char *end = next - (r.line_end ? strlen(r.line_end) : 0);
        fwrite(start, 1, (size_t)(end - start), out);
        for (size_t i = json_array_size(cells); i < json_array_size(header) && end > start; i++)
            fprintf(out, ",%s", is_header ? json_string_value(json_array_get(header, i)) : "");
        fputs(r.line_end ? r.line_end : "", out);
        json_decref(cells);
        start = next;
    } while (r.line_end && r.next < r.end);
    fwrite(start, 1, (size_t)(r.end - r.next), out);
}

/* Reading spoils its text, so each pass gets a fresh `copy`. */
static reader read_afresh(const char *original, size_t size, char *copy)
{
    memcpy(copy, original, size + 1);
    return (reader){copy, copy + byte_order_mark(copy), copy + size, false, NULL};
}

static bool widen(cli_session *session, cli_csv *csv, const char *const *columns,
                  const char *original, size_t size, char *copy)
{
    reader r = read_afresh(original, size, copy);
    json_decref(csv->header);
    csv->header = read_line(&r);
    if (has_all(csv->header, columns)) return true; /* another job has just added them */
    size_t widest = count_widest_line(r), length = 0;
    while (json_array_size(csv->header) < widest)
        json_array_append_new(csv->header, json_string(""));
    for (; *columns; columns++)
        if (!has_text(csv->header, *columns))
            json_array_append_new(csv->header, json_string(*columns));

    char *text = NULL;
    FILE *out = open_memstream(&text, &length);
    if (!out) return cannot_write(session, csv);
    print_widened(out, csv->header, original, read_afresh(original, size, copy));
    bool ok = (fclose(out) == 0 || cannot_write(session, csv)) &&
              cli_ok(session, svx_file_write(session->ctx, csv->path, text, length));
    free(text);
    return ok;
}

bool cli_csv_add_columns(cli_session *session, cli_csv *csv, const char *const *columns)
{
    if (has_all(csv->header, columns)) return true;
    off_t size = 0;
    int file = open_locked(session, csv, &size);
    if (file < 0) return false;
    struct stat old;
    char *text = calloc((size_t)size + 1, 2);
    bool is_read = text && pread(file, text, (size_t)size, 0) == size && fstat(file, &old) == 0;
    bool ok = is_read ? widen(session, csv, columns, text, (size_t)size, text + size + 1)
                      : cannot_write(session, csv);
    if (ok) chmod(csv->path, old.st_mode & ALLPERMS); /* a group may share the file */
    free(text);
    close(file);
    return ok;
}

bool cli_csv_append(cli_session *session, cli_csv *csv, const json_t *row)
{
    off_t size = 0;
    int file = open_locked(session, csv, &size);
    if (file < 0) return false;
    bool ok = extend(csv, file, size, row) || cannot_write(session, csv);
    close(file);
    return ok;
}

bool cli_csv_keep(cli_session *session, cli_csv *csv, size_t count)
{
    const json_t *start = json_array_get(csv->starts, count);
    if (start && truncate(csv->path, json_integer_value(start)) != 0)
        return cannot_write(session, csv);
    for (size_t row = json_array_size(csv->rows); row-- > count;) {
        json_array_remove(csv->rows, row);
        json_array_remove(csv->starts, row);
    }
    return true;
}

void cli_csv_close(cli_csv *csv)
{
    json_decref(csv->header);
    json_decref(csv->rows);
    json_decref(csv->starts);
    *csv = (cli_csv){0};
}
