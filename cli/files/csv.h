/* A CSV file that grows by whole rows, in whatever dialect it has. Nothing here is collective. A
 * call that returns false has said why and set the exit status of this rank. */
#ifndef SVX_CLI_FILES_CSV_H
#define SVX_CLI_FILES_CSV_H

#include <limits.h>
#include <sys/types.h>

#include "cli/files/csv_text.h"
#include "cli/session.h"

typedef struct cli_csv {
    const char *path;
    char target[PATH_MAX]; /* `path` with its links followed */
    cli_csv_dialect dialect;
    json_t *columns; /* those that it must have */
    json_t *header;  /* the file's, which the user may have reordered or added to */
    json_t *rows;    /* those found on reading, as objects from column to text */
    json_t *starts;  /* the offset of each in the file */

    /* The file as this rank last saw it, for others may add to it or save it again. */
    ino_t inode;
    off_t size;
    json_t *first_line;
    json_t *keys; /* of its rows; true for those that were added since it was opened */
    bool is_open, waits_for_lock;
} cli_csv;

/* For a file that ranks and jobs may share. Makes it, or reads one that has at least the `columns`,
 * which end in NULL. A last row that lacks its line end and the last of those was cut short by a
 * kill, and is removed. The file gains any of the `later` columns that it lacks. */
bool cli_csv_open(cli_session *session, const char *path, const char *const *columns,
                  const char *const *later, cli_csv *csv);
/* For a file whose svx_lock the run holds. Reads it likewise, if it is there, but changes nothing.
 */
bool cli_csv_read(cli_session *session, const char *path, const char *const *columns, cli_csv *csv);
/* Follows cli_csv_read. Puts a new file in its place, with the first `count` rows, so that a run
 * which had the lock before and still has the old one open cannot add to it. */
bool cli_csv_keep(cli_session *session, cli_csv *csv, size_t count);

/* Puts those of the `columns` that the file lacks after all others, with empty cells in its rows.
 * The file is replaced in one step. */
bool cli_csv_add_columns(cli_session *session, cli_csv *csv, const char *const *columns);
/* Returns once the row is on disk. `row` is an object from column to number or text, and any other
 * cell stays empty. Text that a spreadsheet would run as a formula gets an apostrophe in front. A
 * row is left out if another job has just added its "key". */
bool cli_csv_append(cli_session *session, cli_csv *csv, const json_t *row);
void cli_csv_close(cli_csv *csv); /* accepts one that is cleared or failed to open */

#endif
