/* What every command's JSON has in common. */
#ifndef SVX_CLI_JSON_H
#define SVX_CLI_JSON_H

#include <jansson.h>

#include <sparvox/profile.h>

#include "cli/session.h"

/* If `text` is not UTF-8, its bytes past ASCII are spelled \xNN. */
json_t *cli_json_text(const char *text);
/* null unless `value` is finite. */
json_t *cli_json_real(double value);
json_t *cli_json_shape(const int64_t shape[3]);
/* NULL if the spacing is 0, which means none. */
json_t *cli_json_voxel_size(const double spacing[3]);
/* A list of `count` doubles that lie `stride` bytes apart. */
json_t *cli_json_reals(size_t count, const double *first, size_t stride);
/* The `member` of each of `count` structs. */
#define CLI_MEMBERS(structs, count, member)                                                        \
    cli_json_reals(count, &(structs)->member, sizeof *(structs))
json_t *cli_json_profile(size_t layers, const svx_layer *profile, const char *field);

/* NaN for what is not a number, and "" for what is not text. */
double cli_json_or_nan(const json_t *value);
double cli_json_number(const json_t *object, const char *key);
const char *cli_json_word(const json_t *object, const char *key);

/* Prints the version, back end, ranks and command line, then `fields`, which it takes over.
 * With --timings, that waits for cli_timings_report. */
void cli_json_print(cli_session *session, json_t *fields);
/* For a command that solves: also the times, which join any "seconds", and the peak of memory. */
void cli_json_print_run(cli_session *session, double read_seconds, size_t peak_bytes,
                        json_t *fields);
/* Prints a whole object, which it takes over. */
void cli_json_write(FILE *out, json_t *all);

#endif
