/* A CSV file that grows by whole rows, and may be shared between ranks or jobs. Nothing here is
 * collective. A call that returns false has said why and set the exit status of this rank. */
#ifndef SVX_CLI_CSV_H
#define SVX_CLI_CSV_H

#include <jansson.h>

#include "src/cli/session.h"

typedef struct cli_csv {
    const char *path, *line_end;
    json_t *header; /* the file's columns, which the user may have reordered or added to */
    json_t *rows;   /* those found on opening, as objects from column to text */
    json_t *starts; /* the offset of each in the file */
} cli_csv;

/* Makes the file, or reads one that has at least the `columns`, which end in NULL. A last row that
 * lacks its line end and the last of those was cut short by a kill, and is removed. */
bool cli_csv_open(cli_session *session, const char *path, const char *const *columns, cli_csv *csv);
/* Puts those of the `columns` that the file lacks after all others, with empty cells in its rows.
 * The file is replaced in one step. */
bool cli_csv_add_columns(cli_session *session, cli_csv *csv, const char *const *columns);
/* Returns once the row is on disk. `row` is an object from column to number or text, and any other
 * cell stays empty. Text that a spreadsheet would run as a formula gets an apostrophe in front. */
bool cli_csv_append(cli_session *session, cli_csv *csv, const json_t *row);
/* Removes all but the first `count` of the rows found on opening, before any other change. */
bool cli_csv_keep(cli_session *session, cli_csv *csv, size_t count);
void cli_csv_close(cli_csv *csv); /* accepts one that is cleared or failed to open */

#endif
