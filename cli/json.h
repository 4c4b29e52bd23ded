/* What every command's JSON has in common. */
#ifndef SVX_CLI_JSON_H
#define SVX_CLI_JSON_H

#include <jansson.h>

#include "cli/session.h"

/* If `text` is not UTF-8, its bytes past ASCII are spelled \xNN. */
json_t *cli_json_text(const char *text);
/* Prints it with the same spelling. */
void cli_print_text(FILE *out, const char *text);
/* null unless `value` is finite. */
json_t *cli_json_real(double value);
json_t *cli_json_shape(const int64_t shape[3]);
/* NULL if the spacing is 0, which means none. */
json_t *cli_json_voxel_size(const double spacing[3]);
/* A list of `count` doubles that lie `stride` bytes apart. */
json_t *cli_json_reals(size_t count, const double *first, size_t stride);

/* Prints the version, back end, ranks and command line, then `fields`, which it takes over.
 * With --timings, that waits for cli_timings_report. */
void cli_json_print(cli_session *session, json_t *fields);
/* For a command that solves: also the times, which join any "seconds", and the peak of memory. */
void cli_json_print_run(cli_session *session, double read_seconds, size_t peak_bytes,
                        json_t *fields);
/* Prints a whole object, which it takes over. */
void cli_json_write(FILE *out, json_t *all);

#endif
