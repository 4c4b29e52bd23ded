#include "cli/batch/ledger.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "cli/batch/fingerprint.h"
#include "cli/files/destinations.h"
#include "cli/json.h"
#include "cli/numbers.h"
#include "cli/ranks.h"
#include "cli/warnings.h"

enum { MOST_COLUMNS = 2 * CLI_MOST_COLUMNS };
/* Part of every key. It goes up when the same request gets other numbers than it did in the last
 * release, so that the rows and files from then are kept but not taken for today's. */
enum { REVISION = 2 };

/* It begins with a letter, or a spreadsheet might take it for a number and round it. */
static cli_digits as_key(uint64_t hash)
{
    cli_digits key;
    snprintf(key.text, sizeof key.text, "k%016" PRIx64, hash);
    return key;
}

void cli_ledger_note_image(cli_ledger *ledger, const char *path, const svx_image *image)
{
    if (!ledger->earlier || ledger->hashed_path == path) return;
    ledger->contents = cli_fingerprint(path, svx_image_describe(image));
    ledger->hashed_path = path;
}

static uint64_t hash_request(const cli_ledger *ledger, const cli_sample *sample, int axis)
{
    const char *texts[] = {ledger->study->property->command, cli_plain_path(sample->path),
                           ledger->settings};
    const int64_t numbers[] = {sample->size,      sample->number,    sample->origin[0],
                               sample->origin[1], sample->origin[2], axis,
                               REVISION};
    uint64_t hash = XXH3_64bits_withSeed(numbers, sizeof numbers, ledger->contents);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hash = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), hash);
    return hash;
}

/* It covers what the file holds now, and all that decides what it should hold. */
static cli_digits make_receipt(const cli_ledger *ledger, const cli_sample *sample, int number,
                               const char *path)
{
    const cli_study *study = ledger->study;
    const char *only = number == CLI_OUTPUT && study->only_field ? study->only_field : "";
    const uint64_t parts[] = {hash_request(ledger, sample, 0), study->axes, (uint64_t)number,
                              XXH3_64bits(only, strlen(only)), cli_fingerprint(path, NULL)};
    return as_key(XXH3_64bits(parts, sizeof parts));
}

static void list_columns(const cli_study *study, const char **names)
{
    static const char *const of_crop[] = {"size", "sample", "origin_z", "origin_y", "origin_x"};
    static const char *const last[] = {"seconds",     "shape_z",  "shape_y", "shape_x",
                                       "length_unit", "settings", "key",     NULL};
    *names++ = "input";
    for (size_t i = 0; i < sizeof of_crop / sizeof *of_crop && study->samples->size > 0; i++)
        *names++ = of_crop[i];
    *names++ = "axis";
    for (const cli_column *column = study->property->columns; column->key; column++)
        if (!(column->traits & CLI_AFTER_KEY)) *names++ = column->key;
    memcpy(names, last, sizeof last);
}

/* A file from release 0.1 lacks these, and gains them. */
static void list_later_columns(const cli_study *study, const char **names)
{
    static const char *const last[] = {"warnings", "exact", "version", NULL};
    for (const cli_column *column = study->property->columns; column->key; column++)
        if (column->traits & CLI_AFTER_KEY) *names++ = column->key;
    memcpy(names, last, sizeof last);
}

/* The cell `exact` has a letter, the bits of each number in hexadecimal, and a hash of those and
 * the key. To a spreadsheet that is text, which it neither rounds nor respells. */
enum { WORD_DIGITS = 16, EXACT_BYTES = 2 + WORD_DIGITS * (CLI_MOST_COLUMNS + 1) };

static void spell_exactly(const cli_property *property, const json_t *row, char text[EXACT_BYTES])
{
    const char *key = cli_json_word(row, "key");
    char *end = stpcpy(text, "x");
    for (const cli_column *column = property->columns; column->key; column++) {
        double value = cli_json_number(row, column->key);
        uint64_t bits = 0;
        memcpy(&bits, &value, sizeof bits);
        end += sprintf(end, "%016" PRIx64, isnan(value) ? UINT64_MAX : bits);
    }
    uint64_t hash = XXH3_64bits_withSeed(text, (size_t)(end - text), XXH3_64bits(key, strlen(key)));
    sprintf(end, "%016" PRIx64, hash);
}

/* Puts those numbers in place of the row's cells. False if they are not whole, or not this row's,
 * or if the user has cleared a cell in order to have it solved again. */
static bool restore_numbers(const cli_property *property, json_t *row)
{
    const char *exact = cli_json_word(row, "exact");
    size_t length = strlen(exact), at = 1;
    for (const cli_column *column = property->columns; column->key; column++, at += WORD_DIGITS) {
        if (at + WORD_DIGITS > length) return false;
        char word[WORD_DIGITS + 1] = "";
        memcpy(word, exact + at, WORD_DIGITS);
        uint64_t bits = strtoull(word, NULL, 16);
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        if (column->traits & (CLI_COUNT | CLI_CHIEF) && isfinite(value) &&
            !*cli_json_word(row, column->key))
            return false;
        bool is_count = column->traits & CLI_COUNT && fabs(value) < 1e18;
        json_object_set_new(row, column->key,
                            is_count ? json_integer(llround(value)) : cli_json_real(value));
    }
    char expected[EXACT_BYTES];
    spell_exactly(property, row, expected);
    return strcmp(exact, expected) == 0;
}

static void index_rows(cli_ledger *ledger)
{
    for (size_t i = 0; i < json_array_size(ledger->csv.rows); i++) {
        json_t *row = json_array_get(ledger->csv.rows, i);
        if (*cli_json_word(row, "version") && restore_numbers(ledger->study->property, row))
            json_object_set_nocheck(ledger->earlier, cli_json_word(row, "key"), row);
    }
}

static bool open_receipts(cli_ledger *ledger)
{
    static const char *const columns[] = {"file", "key", NULL}, *const later[] = {NULL};
    snprintf(ledger->receipts_path, PATH_MAX, "%s.files", ledger->csv.path);
    if (!cli_csv_open(ledger->study->input.session, ledger->receipts_path, columns, later,
                      &ledger->receipts))
        return false;
    for (size_t i = 0; i < json_array_size(ledger->receipts.rows); i++) {
        json_t *row = json_array_get(ledger->receipts.rows, i);
        json_object_set_nocheck(ledger->earlier, cli_json_word(row, "key"), row);
    }
    return true;
}

/* The order of the samples means nothing. Jobs in different folders may have other images under the
 * same names. */
bool cli_ledger_lock(const cli_study *study, svx_lock **lock)
{
    cli_session *session = study->input.session;
    if (!study->files[CLI_CSV]) return true;
    char *settings = cli_study_settings(study);
    uint64_t work = settings ? XXH3_64bits_withSeed(settings, strlen(settings), study->axes) : 0;
    bool has_memory = cli_all_have_memory(session, settings);
    free(settings);
    for (const cli_sample *s = study->samples; s < study->samples + study->count; s++) {
        const int64_t place[] = {s->size, s->number, s->origin[0], s->origin[1], s->origin[2]};
        char real[PATH_MAX];
        const char *path = cli_prints(session) && realpath(s->path, real) ? real : s->path;
        work += XXH3_64bits_withSeed(path, strlen(path), XXH3_64bits(place, sizeof place));
    }
    return has_memory &&
           cli_ok(session, svx_lock_take(session->ctx, study->files[CLI_CSV], work | 1, lock));
}

bool cli_ledger_open(const cli_study *study, svx_context *job, cli_ledger *ledger)
{
    cli_session *session = study->input.session;
    *ledger = (cli_ledger){.study = study, .job = job};
    if (!study->files[CLI_CSV]) return true;
    const char *columns[MOST_COLUMNS], *later[MOST_COLUMNS];
    list_columns(study, columns);
    list_later_columns(study, later);
    ledger->settings = cli_study_settings(study);
    ledger->earlier = json_object();
    if (!ledger->settings || !ledger->earlier)
        return cli_stop(session, CLI_FAILED, "out of memory");
    if (!cli_csv_open(session, study->files[CLI_CSV], columns, later, &ledger->csv)) return false;
    index_rows(ledger);
    return !study->is_batch || !cli_has_own_files(study) || open_receipts(ledger);
}

void cli_ledger_close(cli_ledger *ledger)
{
    cli_csv_close(&ledger->csv);
    cli_csv_close(&ledger->receipts);
    json_decref(ledger->earlier);
    free(ledger->settings);
}

bool cli_ledger_find(cli_ledger *ledger, const cli_sample *sample, int axis, json_t *result)
{
    if (!ledger->earlier) return false;
    const json_t *row =
        json_object_get(ledger->earlier, as_key(hash_request(ledger, sample, axis)).text);
    for (const cli_column *column = ledger->study->property->columns; row && column->key; column++)
        json_object_set(result, column->key, json_object_get(row, column->key));
    if (row)
        json_object_set_new(result, "warnings", cli_warnings_split(cli_json_word(row, "warnings")));
    return row;
}

static void spread_out(json_t *row, const char *name)
{
    char column[32];
    for (int axis = 0; axis < 3; axis++) {
        snprintf(column, sizeof column, "%s_%s", name, cli_axis_name(axis));
        json_object_set(row, column, json_array_get(json_object_get(row, name), (size_t)axis));
    }
}

bool cli_ledger_has_lock(cli_ledger *ledger)
{
    if (!*ledger->loss.text && ledger->job && svx_lock_check(ledger->job) != SVX_OK)
        ledger->loss = cli_respell(svx_context_message(ledger->job));
    return !*ledger->loss.text;
}

/* Takes over the row. */
static void append(cli_ledger *ledger, cli_csv *csv, json_t *row)
{
    cli_session *session = ledger->study->input.session;
    if (!row)
        (void)cli_stop(session, CLI_FAILED, "out of memory");
    else if (cli_ledger_has_lock(ledger))
        cli_csv_append(session, csv, row);
    json_decref(row);
}

void cli_ledger_add(cli_ledger *ledger, const cli_sample *sample, int axis, json_t *result)
{
    if (!ledger->earlier) return;
    cli_digits key = as_key(hash_request(ledger, sample, axis));
    if (json_object_get(ledger->earlier, key.text)) return;
    json_t *row = json_copy(result);
    spread_out(row, "shape");
    spread_out(row, "origin");
    json_object_update_new(row, json_pack("{sf ss so ss}", "seconds",
                                          round(1e4 * cli_seconds_of(result)) / 1e4, "length_unit",
                                          cli_length_unit(&ledger->study->input), "settings",
                                          cli_json_text(ledger->settings), "key", key.text));
    json_object_set_new(row, "warnings", cli_warnings_join(json_object_get(result, "warnings")));
    char exact[EXACT_BYTES];
    spell_exactly(ledger->study->property, row, exact);
    json_object_set_new(row, "exact", json_string(exact));
    json_object_set_new(row, "version", json_string(svx_version()));
    append(ledger, &ledger->csv, row);
}

bool cli_ledger_find_files(cli_ledger *ledger, const cli_sample *sample)
{
    char path[PATH_MAX];
    for (int number = 0; number < CLI_OWN_FILES; number++)
        if (cli_own_file(ledger->study, sample, number, path) &&
            !(ledger->receipts.path &&
              json_object_get(ledger->earlier, make_receipt(ledger, sample, number, path).text)))
            return false;
    return true;
}

void cli_ledger_add_files(cli_ledger *ledger, const cli_sample *sample)
{
    char path[PATH_MAX];
    for (int number = 0; number < CLI_OWN_FILES && ledger->receipts.path; number++)
        if (cli_own_file(ledger->study, sample, number, path))
            append(ledger, &ledger->receipts,
                   json_pack("{so ss}", "file", cli_json_text(path), "key",
                             make_receipt(ledger, sample, number, path).text));
}
