#include "cli/batch/result_cache.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "cli/files/destinations.h"
#include "cli/json.h"
#include "cli/numbers.h"
#include "cli/warnings.h"

enum { MOST_COLUMNS = 2 * SVX_MAX_COLUMNS };
/* Part of every key. Raise it when a request gets other numbers than in the last release, so that
 * older rows and files stay but are not reused. */
enum { REVISION = 2 };

/* A key begins with a letter, or a spreadsheet might take it for a number and round it. */
static cli_digits as_key(uint64_t hash)
{
    cli_digits key;
    snprintf(key.text, sizeof key.text, "k%016" PRIx64, hash);
    return key;
}

void cli_cache_note_image(cli_cache *cache, const char *path, const svx_image *image)
{
    if (!cache->earlier || cache->hashed_path == path) return;
    cache->contents = cli_fingerprint(path, svx_image_describe(image));
    cache->hashed_path = path;
}

static uint64_t hash_request(const cli_cache *cache, const cli_sample *sample, int axis)
{
    const char *texts[] = {cache->study->property->name, cli_plain_path(sample->path),
                           cache->settings};
    const int64_t numbers[] = {sample->size,      sample->number,    sample->origin[0],
                               sample->origin[1], sample->origin[2], axis,
                               REVISION};
    uint64_t hash = XXH3_64bits_withSeed(numbers, sizeof numbers, cache->contents);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        hash = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), hash);
    return hash;
}

/* A hash of the file's contents and of the request, so that a change in either is noticed. */
static cli_digits key_of_file(const cli_cache *cache, const cli_sample *sample, int number,
                              const char *path)
{
    const cli_study *study = cache->study;
    const char *only = number == CLI_OUTPUT && study->only_field ? study->only_field : "";
    const uint64_t parts[] = {hash_request(cache, sample, 0), study->axes, (uint64_t)number,
                              XXH3_64bits(only, strlen(only)), cli_fingerprint(path, NULL)};
    return as_key(XXH3_64bits(parts, sizeof parts));
}

/* A file from release 0.1 lacks the `later` columns, and gains them. */
static void list_columns(const cli_study *study, const char **names, const char **later)
{
    static const char *const of_crop[] = {"size", "sample", "origin_z", "origin_y", "origin_x"};
    static const char *const last[] = {"seconds",     "shape_z",  "shape_y", "shape_x",
                                       "length_unit", "settings", "key",     NULL};
    static const char *const last_later[] = {"warnings", "exact", "version", NULL};
    *names++ = "input";
    for (size_t i = 0; i < sizeof of_crop / sizeof *of_crop && study->samples->size > 0; i++)
        *names++ = of_crop[i];
    *names++ = "axis";
    for (const svx_column *column = study->property->columns; column->key; column++)
        *(column->traits & SVX_COLUMN_APPENDED ? later++ : names++) = column->key;
    memcpy(names, last, sizeof last);
    memcpy(later, last_later, sizeof last_later);
}

/* The cell `exact` has a letter, the bits of each number in hexadecimal, and a hash of those and
 * the key. To a spreadsheet that is text, which it neither rounds nor respells. */
enum { WORD_DIGITS = 16, EXACT_BYTES = 2 + WORD_DIGITS * (SVX_MAX_COLUMNS + 1) };

static const char *cell_of(const json_t *row, const char *column)
{
    const char *text = json_string_value(json_object_get(row, column));
    return text ? text : "";
}

/* The columns of a second solve come last, and are left out if there is none. */
static size_t exact_columns(const cli_study *study)
{
    return cli_column_with(study, cli_solves_twice(study) ? 0 : CLI_OF_SECOND_SOLVE);
}

static void spell_exactly(const cli_study *study, const double *values, const char *key,
                          char text[EXACT_BYTES])
{
    char *end = stpcpy(text, "x");
    for (size_t i = 0, count = exact_columns(study); i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        end += sprintf(end, "%016" PRIx64, isfinite(values[i]) ? bits : UINT64_MAX);
    }
    uint64_t hash = XXH3_64bits_withSeed(text, (size_t)(end - text), XXH3_64bits(key, strlen(key)));
    sprintf(end, "%016" PRIx64, hash);
}

/* Reads that cell. False if it is damaged or is another row's, or if the user has cleared a number
 * in order to have it solved again. */
static bool read_values(const cli_study *study, const json_t *row, double *values)
{
    const char *exact = cell_of(row, "exact");
    size_t length = strlen(exact);
    size_t count = exact_columns(study);
    for (size_t i = count; i < SVX_MAX_COLUMNS; i++) values[i] = NAN;
    for (size_t i = 0, at = 1; i < count; i++, at += WORD_DIGITS) {
        if (at + WORD_DIGITS > length) return false;
        char word[WORD_DIGITS + 1] = "";
        memcpy(word, exact + at, WORD_DIGITS);
        uint64_t bits = strtoull(word, NULL, 16);
        memcpy(&values[i], &bits, sizeof bits);
        const svx_column *column = &study->property->columns[i];
        if (column->traits & (SVX_COLUMN_COUNT | SVX_COLUMN_MAIN) && isfinite(values[i]) &&
            !*cell_of(row, column->key))
            return false;
    }
    char expected[EXACT_BYTES];
    spell_exactly(study, values, cell_of(row, "key"), expected);
    return strcmp(exact, expected) == 0;
}

static void index_rows(cli_cache *cache)
{
    double values[SVX_MAX_COLUMNS];
    for (size_t i = 0; i < json_array_size(cache->csv.rows); i++) {
        json_t *row = json_array_get(cache->csv.rows, i);
        if (*cell_of(row, "version") && read_values(cache->study, row, values))
            json_object_set_nocheck(cache->earlier, cell_of(row, "key"), row);
    }
}

static bool open_manifest(cli_cache *cache)
{
    static const char *const columns[] = {"file", "key", NULL}, *const later[] = {NULL};
    snprintf(cache->manifest_path, PATH_MAX, "%s.files", cache->csv.path);
    if (!cli_csv_open(cache->study->input.session, cache->manifest_path, columns, later,
                      &cache->manifest))
        return false;
    for (size_t i = 0; i < json_array_size(cache->manifest.rows); i++) {
        json_t *row = json_array_get(cache->manifest.rows, i);
        json_object_set_nocheck(cache->earlier, cell_of(row, "key"), row);
    }
    return true;
}

/* The lock is named by a hash of the study. It sums over the samples, so that their order does not
 * matter, and uses real paths, since jobs in different folders may give other images the same
 * names. */
bool cli_cache_lock(const cli_study *study, svx_lock **lock)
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

bool cli_cache_open(const cli_study *study, svx_context *job, cli_cache *cache)
{
    cli_session *session = study->input.session;
    *cache = (cli_cache){.study = study, .job = job};
    if (!study->files[CLI_CSV]) return true;
    const char *columns[MOST_COLUMNS], *later[MOST_COLUMNS];
    list_columns(study, columns, later);
    cache->settings = cli_study_settings(study);
    cache->earlier = json_object();
    if (!cache->settings || !cache->earlier) return cli_stop(session, CLI_FAILED, "out of memory");
    if (!cli_csv_open(session, study->files[CLI_CSV], columns, later, &cache->csv)) return false;
    index_rows(cache);
    return !study->is_batch || !cli_has_sample_files(study) || open_manifest(cache);
}

void cli_cache_close(cli_cache *cache)
{
    cli_csv_close(&cache->csv);
    cli_csv_close(&cache->manifest);
    json_decref(cache->earlier);
    free(cache->settings);
}

bool cli_cache_find(cli_cache *cache, cli_result *result)
{
    if (!cache->earlier) return false;
    const json_t *row = json_object_get(
        cache->earlier, as_key(hash_request(cache, result->sample, result->axis)).text);
    result->is_cached = row && read_values(cache->study, row, result->solved.values);
    if (result->is_cached) result->warnings = cli_warnings_split(cell_of(row, "warnings"));
    return result->is_cached;
}

static void add_cell_for_each_axis(json_t *row, const char *name, const int64_t values[3])
{
    char column[32];
    for (int axis = 0; axis < 3; axis++) {
        snprintf(column, sizeof column, "%s_%s", name, cli_axis_name(axis));
        json_object_set_new(row, column, json_integer(values[axis]));
    }
}

bool cli_cache_has_lock(cli_cache *cache)
{
    if (!*cache->loss.text && cache->job && svx_lock_check(cache->job) != SVX_OK)
        cache->loss = cli_respell(svx_context_message(cache->job));
    return !*cache->loss.text;
}

/* Takes over the row. */
static void append(cli_cache *cache, cli_csv *csv, json_t *row)
{
    cli_session *session = cache->study->input.session;
    if (!row)
        (void)cli_stop(session, CLI_FAILED, "out of memory");
    else if (cli_cache_has_lock(cache))
        cli_csv_append(session, csv, row);
    json_decref(row);
}

/* A row of a CSV file is flat. */
static void add_smooth_cells(json_t *row, const svx_column *columns)
{
    for (const svx_column *column = columns; column->key; column++)
        if (column->traits & SVX_COLUMN_SMOOTH)
            json_object_set(row, column->key,
                            json_object_get(json_object_get(row, "smooth"),
                                            column->key + strlen(SVX_SMOOTH_PREFIX)));
}

void cli_cache_add(cli_cache *cache, const cli_result *result)
{
    if (!cache->earlier) return;
    cli_digits key = as_key(hash_request(cache, result->sample, result->axis));
    if (json_object_get(cache->earlier, key.text)) return;
    json_t *row = cli_result_as_json(cache->study, result, true);
    if (cli_solves_twice(cache->study)) add_smooth_cells(row, cache->study->property->columns);
    add_cell_for_each_axis(row, "shape", result->scan->domain.shape);
    if (result->sample->size > 0) add_cell_for_each_axis(row, "origin", result->sample->origin);
    json_object_update_new(row, json_pack("{sf ss so ss}", "seconds",
                                          round(1e4 * cli_seconds_of(result)) / 1e4, "length_unit",
                                          cli_length_unit(&cache->study->input), "settings",
                                          cli_json_text(cache->settings), "key", key.text));
    json_object_set_new(row, "warnings", cli_warnings_join(result->warnings));
    char exact[EXACT_BYTES];
    spell_exactly(cache->study, result->solved.values, key.text, exact);
    json_object_set_new(row, "exact", json_string(exact));
    json_object_set_new(row, "version", json_string(svx_version()));
    append(cache, &cache->csv, row);
}

bool cli_cache_find_files(cli_cache *cache, const cli_sample *sample)
{
    char path[PATH_MAX];
    for (int number = 0; number < CLI_NUMBERED_FILES; number++)
        if (cli_numbered_file(cache->study, sample, number, path) &&
            !(cache->manifest.path &&
              json_object_get(cache->earlier, key_of_file(cache, sample, number, path).text)))
            return false;
    return true;
}

void cli_cache_add_files(cli_cache *cache, const cli_sample *sample)
{
    char path[PATH_MAX];
    for (int number = 0; number < CLI_NUMBERED_FILES && cache->manifest.path; number++)
        if (cli_numbered_file(cache->study, sample, number, path))
            append(cache, &cache->manifest,
                   json_pack("{so ss}", "file", cli_json_text(path), "key",
                             key_of_file(cache, sample, number, path).text));
}
