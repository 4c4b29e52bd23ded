#include "cli/files/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <sparvox/output.h>

#include "cli/files/draft.h"

enum { PATIENCE_SECONDS = 30 };

/* The file is opened anew for each change, since a spreadsheet saves by replacing it. */
typedef struct visit {
    cli_session *session;
    cli_csv *csv;
    int file;
    struct stat facts;
    char *text; /* from malloc, once it is read; as much room again follows it */
} visit;

static bool cannot_write(const visit *v)
{
    return cli_stop(v->session, CLI_FAILED, "cannot write %s: %s (on %s)", v->csv->path,
                    strerror(errno), v->session->host);
}

/* Waits for the file's write lock. A job on an unreachable node may hold it for ever, so the wait
 * ends once the file has stopped growing for a while. Then, and on a file system without locks,
 * rows rely on being appended in one write. */
static void wait_for_write_lock(const visit *v)
{
    struct flock whole = {.l_type = F_WRLCK};
    struct stat facts;
    off_t size = -1;
    for (double since = 0; fcntl(v->file, F_SETLK, &whole) != 0 && v->csv->waits_for_lock;) {
        if ((errno != EAGAIN && errno != EACCES) || fstat(v->file, &facts) != 0) return;
        if (facts.st_size != size) since = cli_now();
        size = facts.st_size;
        v->csv->waits_for_lock = cli_now() - since < PATIENCE_SECONDS;
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
}

/* Whoever held the lock before may have replaced the file. */
static bool open_current(visit *v)
{
    for (;; close(v->file)) {
        v->file = open(v->csv->target, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
        if (v->file < 0) return false;
        wait_for_write_lock(v);
        struct stat named;
        if (fstat(v->file, &v->facts) != 0) return false;
        if (stat(v->csv->target, &named) != 0 || named.st_ino == v->facts.st_ino) return true;
    }
}

/* The run's own locks are checked after the file is open. A run that takes them over later also
 * replaces the file, so this one cannot write into that run's rows. */
static bool begin_visit(cli_session *session, cli_csv *csv, visit *v)
{
    *v = (visit){session, csv, .file = -1};
    if (!open_current(v)) return cannot_write(v);
    if (!S_ISREG(v->facts.st_mode))
        return cli_stop(session, CLI_FAILED, "cannot write %s: it is not a regular file",
                        csv->path);
    return cli_ok(session, svx_lock_check(session->ctx));
}

/* Closing the file releases its write lock. */
static bool end_visit(visit *v, bool ok)
{
    if (v->file >= 0) close(v->file);
    free(v->text);
    return ok;
}

/* Reads from `offset` to the end. */
static bool read_text(visit *v, off_t offset)
{
    size_t bytes = (size_t)(v->facts.st_size - offset);
    free(v->text);
    v->text = calloc(bytes + 1, 2);
    return (v->text && pread(v->file, v->text, bytes, offset) == (ssize_t)bytes) || cannot_write(v);
}

static cli_csv_reader reader_of(const visit *v)
{
    size_t size = (size_t)v->facts.st_size;
    return cli_csv_reader_of(v->text, size, v->text + size + 1, v->csv->columns);
}

static bool refuse_quote(const visit *v, size_t row)
{
    return cli_stop(
        v->session, CLI_BAD_USAGE,
        "cannot add to %s: row %zu has a quotation mark out of place; mend or remove it",
        v->csv->path, row);
}

static bool is_utf_16(const char *text, off_t size)
{
    return size >= 2 && (!text[0] != !text[1] || strncmp(text, "\xff\xfe", 2) == 0 ||
                         strncmp(text, "\xfe\xff", 2) == 0);
}

static bool read_header(const visit *v, cli_csv_reader *r)
{
    cli_csv *csv = v->csv;
    if (is_utf_16(v->text, v->facts.st_size))
        return cli_stop(v->session, CLI_BAD_USAGE,
                        "cannot add to %s: it is UTF-16 text; save it as CSV in UTF-8", csv->path);
    json_decref(csv->header);
    json_decref(csv->first_line);
    csv->header = cli_csv_read_line(r);
    csv->first_line = json_stringn_nocheck(r->begin, (size_t)(r->next - r->begin));
    csv->dialect.separator = r->separator;
    if (r->line_end) csv->dialect.line_end = r->line_end;
    const char *missing = cli_csv_missing_column(csv->header, csv->columns);
    if (missing)
        return cli_stop(v->session, CLI_BAD_USAGE,
                        "cannot add to %s: its first line lacks the column '%s'; choose another "
                        "name or, if Sparvox wrote it, put its header back in the first line",
                        csv->path, missing);
    return r->line_end || (r->next == r->end && !r->in_quotes) || refuse_quote(v, 1);
}

/* Returns false, and adds nothing, for a line that stops before the last of the columns does. */
static bool add_row(cli_csv *csv, cli_csv_reader *r)
{
    json_int_t start = r->next - r->begin;
    json_t *cells = cli_csv_read_line(r), *row = json_object();
    size_t filled = 0;
    for (size_t i = 0; i < json_array_size(csv->header) && i < json_array_size(cells); i++) {
        json_t *cell = json_array_get(cells, i);
        json_object_set_nocheck(row, json_string_value(json_array_get(csv->header, i)), cell);
        filled += json_string_length(cell) > 0;
    }
    const json_t *last = json_array_get(csv->columns, json_array_size(csv->columns) - 1);
    bool whole = !r->in_quotes && json_array_size(cells) >= json_array_size(csv->header) &&
                 json_string_length(json_object_get(row, json_string_value(last))) > 0;
    if (filled > 0 && (whole || r->line_end)) {
        json_array_append(csv->rows, row);
        json_array_append_new(csv->starts, json_integer(start));
        const char *key = json_string_value(json_object_get(row, "key"));
        if (key && !json_object_get(csv->keys, key))
            json_object_set_new_nocheck(csv->keys, key, json_boolean(csv->is_open));
    }
    json_decref(cells);
    json_decref(row);
    return whole || r->line_end;
}

/* Lowers the size to leave out a row that was cut short. */
static bool read_rows(const visit *v, cli_csv_reader *r)
{
    cli_csv *csv = v->csv;
    while (r->next < r->end) {
        const char *start = r->next;
        bool is_last_line = start + strcspn(start, "\r\n") == r->end;
        bool whole = add_row(csv, r);
        if (whole && (r->line_end || r->next == r->end)) continue;
        if (r->next < r->end || (r->in_quotes && !is_last_line))
            return refuse_quote(v, json_array_size(csv->rows) + (whole ? 1 : 2));
        csv->size = start - r->begin;
    }
    csv->dialect.decimal_mark = cli_csv_find_decimal_mark(csv->rows, csv->columns);
    return true;
}

static bool read_file(visit *v)
{
    cli_csv *csv = v->csv;
    json_array_clear(csv->rows);
    json_array_clear(csv->starts);
    csv->inode = v->facts.st_ino;
    csv->size = v->facts.st_size;
    if (!read_text(v, 0)) return false;
    cli_csv_reader r = reader_of(v);
    return csv->size == 0 || (read_header(v, &r) && read_rows(v, &r));
}

static bool remove_cut_row(visit *v)
{
    if (v->csv->size == v->facts.st_size) return true;
    cli_say(v->session, "the last row of %s was cut short, and is removed", v->csv->path);
    v->facts.st_size = v->csv->size;
    v->text[v->csv->size] = '\0';
    return ftruncate(v->file, v->csv->size) == 0 || cannot_write(v);
}

/* Adds whatever the file lacks of a header and a final line end, and `row` if there is one. */
static bool extend(const visit *v, const json_t *row)
{
    cli_csv *csv = v->csv;
    off_t size = v->facts.st_size;
    char *text = NULL, last = '\n';
    size_t length = 0;
    if (size > 0 && pread(v->file, &last, 1, size - 1) != 1) return cannot_write(v);
    FILE *line = open_memstream(&text, &length);
    if (!line) return cannot_write(v);
    if (size == 0) cli_csv_print_line(line, csv->dialect, csv->header, NULL);
    if (last != '\n' && last != '\r') fputs(csv->dialect.line_end, line);
    if (row) cli_csv_print_line(line, csv->dialect, csv->header, row);
    bool ok = fclose(line) == 0;
    for (size_t done = 0; ok && done < length;) {
        ssize_t count = write(v->file, text + done, length - done);
        ok = count >= 0 || errno == EINTR;
        if (count > 0) done += (size_t)count;
    }
    ok = (ok && (length == 0 || fdatasync(v->file) == 0)) || cannot_write(v);
    if (!ok) (void)!ftruncate(v->file, size);
    free(text);
    return ok;
}

static json_t *list_of(const char *const *columns)
{
    json_t *list = json_array();
    for (; *columns; columns++) json_array_append_new(list, json_string(*columns));
    return list;
}

/* A link such as /dev/fd/3 would keep leading to the old file once that is replaced. */
static void start_csv(const char *path, const char *const *columns, cli_csv *csv)
{
    *csv = (cli_csv){.path = path,
                     .dialect = {',', '.', "\n"},
                     .columns = list_of(columns),
                     .header = list_of(columns),
                     .rows = json_array(),
                     .starts = json_array(),
                     .keys = json_object()};
    if (!realpath(path, csv->target)) snprintf(csv->target, sizeof csv->target, "%s", path);
}

/* Reads the file, and leaves it with a header and whole rows. */
static bool refresh(cli_session *session, cli_csv *csv)
{
    visit v;
    return end_visit(&v, begin_visit(session, csv, &v) && read_file(&v) && remove_cut_row(&v) &&
                             extend(&v, NULL));
}

bool cli_csv_open(cli_session *session, const char *path, const char *const *columns,
                  const char *const *later, cli_csv *csv)
{
    start_csv(path, columns, csv);
    for (const char *const *name = later; *name; name++)
        json_array_append_new(csv->header, json_string(*name));
    csv->waits_for_lock = true;
    csv->is_open = refresh(session, csv);
    return csv->is_open && cli_csv_add_columns(session, csv, later);
}

bool cli_csv_read(cli_session *session, const char *path, const char *const *columns, cli_csv *csv)
{
    start_csv(path, columns, csv);
    visit v = {session, csv, .file = open(path, O_RDONLY | O_CLOEXEC)};
    if (v.file < 0) return errno == ENOENT || cannot_write(&v);
    return end_visit(&v, (fstat(v.file, &v.facts) == 0 || cannot_write(&v)) && read_file(&v));
}

static bool replace(const visit *v, const char *text, size_t bytes)
{
    return cli_ok(v->session, svx_file_write(v->session->ctx, v->csv->target, text, bytes));
}

bool cli_csv_keep(cli_session *session, cli_csv *csv, size_t count)
{
    const json_t *start = json_array_get(csv->starts, count);
    off_t kept = start ? json_integer_value(start) : csv->size;
    visit v;
    bool ok = begin_visit(session, csv, &v) && read_text(&v, 0);
    if (kept > v.facts.st_size) kept = v.facts.st_size;
    ok = ok && replace(&v, v.text, (size_t)kept);
    csv->inode = stat(csv->target, &v.facts) == 0 ? v.facts.st_ino : 0;
    csv->size = kept;
    return end_visit(&v, ok);
}

static bool widen(const visit *v, const json_t *columns)
{
    cli_draft draft;
    if (cli_draft_begin(&draft)) cli_csv_print_widened(draft.stream, reader_of(v), columns);
    char *text = cli_draft_end(&draft);
    bool ok = text ? replace(v, text, draft.bytes) : cannot_write(v);
    free(text);
    return ok;
}

/* Another job may have just added them. */
static bool widen_if_need_be(cli_session *session, cli_csv *csv, const json_t *columns)
{
    visit v;
    return end_visit(&v, begin_visit(session, csv, &v) && read_file(&v) &&
                             (!cli_csv_missing_column(csv->header, columns) || widen(&v, columns)));
}

/* The first reading gives an empty file its header. */
bool cli_csv_add_columns(cli_session *session, cli_csv *csv, const char *const *columns)
{
    json_t *wanted = list_of(columns);
    bool ok =
        !cli_csv_missing_column(csv->header, wanted) ||
        (refresh(session, csv) && widen_if_need_be(session, csv, wanted) && refresh(session, csv));
    json_decref(wanted);
    return ok;
}

/* Whether the file has only grown since this rank last read it. */
static bool is_as_it_was(const visit *v)
{
    const cli_csv *csv = v->csv;
    char start[4096];
    size_t bytes = json_string_length(csv->first_line);
    if (bytes > sizeof start) bytes = sizeof start;
    return csv->first_line && v->facts.st_ino == csv->inode && v->facts.st_size >= csv->size &&
           pread(v->file, start, bytes, 0) == (ssize_t)bytes &&
           memcmp(start, json_string_value(csv->first_line), bytes) == 0;
}

/* Records the keys of the rows that others have added, which are in the visit's text. */
static void note_added_keys(const visit *v, size_t bytes)
{
    cli_csv *csv = v->csv;
    cli_csv_reader r = {v->text, v->text, v->text + bytes, v->text + bytes + 1,
                        .separator = csv->dialect.separator};
    size_t column = cli_csv_find_column(csv->header, "key");
    do {
        json_t *cells = cli_csv_read_line(&r);
        const char *key = json_string_value(json_array_get(cells, column));
        if (key) json_object_set_new_nocheck(csv->keys, key, json_true());
        json_decref(cells);
    } while (r.line_end && r.next < r.end);
}

/* Mostly only the end of the file need be read. */
static bool catch_up(visit *v)
{
    if (is_as_it_was(v)) {
        size_t added = (size_t)(v->facts.st_size - v->csv->size);
        if (added == 0) return true;
        if (!read_text(v, v->csv->size)) return false;
        if (v->text[added - 1] == '\n' || v->text[added - 1] == '\r') {
            note_added_keys(v, added);
            v->csv->size = v->facts.st_size;
            return true;
        }
    }
    return read_file(v) && remove_cut_row(v);
}

bool cli_csv_append(cli_session *session, cli_csv *csv, const json_t *row)
{
    const char *key = json_string_value(json_object_get(row, "key"));
    visit v;
    return end_visit(
        &v, begin_visit(session, csv, &v) && catch_up(&v) &&
                ((key && json_is_true(json_object_get(csv->keys, key))) || extend(&v, row)));
}

void cli_csv_close(cli_csv *csv)
{
    json_decref(csv->columns);
    json_decref(csv->header);
    json_decref(csv->rows);
    json_decref(csv->starts);
    json_decref(csv->first_line);
    json_decref(csv->keys);
    *csv = (cli_csv){0};
}
