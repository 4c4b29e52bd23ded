/* A CSV file as a user has left it. If it can be added to, no row may be lost or changed. */
#include <string.h>

#include "cli/files/csv.h"
#include "fuzz/fuzz.h"

void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size)
{
    static const char *const columns[] = {"a", "b", NULL}, *const later[] = {NULL};
    static const char awkward[] = "x,;\t\"y\"\r\nz";
    cli_session session = {.ctx = ctx, .err = stderr};
    cli_csv before = {0}, after = {0};
    json_t *row = json_pack("{sf ss}", "a", 1.5, "b", awkward);
    fuzz_write("", data, size);
    if (cli_csv_open(&session, FUZZ_PATH, columns, later, &before)) {
        assert(cli_csv_append(&session, &before, row));
        assert(cli_csv_open(&session, FUZZ_PATH, columns, later, &after));
        size_t last = json_array_size(before.rows);
        const char *cell =
            json_string_value(json_object_get(json_array_get(after.rows, last), "b"));
        assert(cell && strcmp(cell, awkward) == 0);
        assert(cli_csv_number(json_object_get(json_array_get(after.rows, last), "a"), NULL) == 1.5);
        json_array_remove(after.rows, last);
        assert(json_equal(before.rows, after.rows));
        assert(before.dialect.separator == after.dialect.separator);
    }
    json_decref(row);
    cli_csv_close(&before);
    cli_csv_close(&after);
}
