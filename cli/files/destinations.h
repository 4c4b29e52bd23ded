/* Where a study's files go, and the checks of its files before any work is done. */
#ifndef SVX_CLI_FILES_DESTINATIONS_H
#define SVX_CLI_FILES_DESTINATIONS_H

#include <limits.h>

#include "cli/batch/study.h"

/* Whether each sample gets such a file of its own, rather than none or a share of one. */
bool cli_is_per_sample(const cli_study *study, cli_file kind);
bool cli_has_sample_files(const cli_study *study); /* of any kind */
/* Writes its name, with the image's for any {}, to `path` and returns that; or else NULL. */
const char *cli_sample_file(const cli_study *study, cli_file kind, const cli_sample *sample,
                            char path[PATH_MAX]);

/* Likewise for the matrix of an axis, or its right-hand side. */
const char *cli_system_file(const cli_study *study, const cli_sample *sample, int axis,
                            bool is_right_side, char path[PATH_MAX]);

/* Likewise for each file that a sample may have, by a number below CLI_NUMBERED_FILES. Numbers
 * below CLI_MATRIX are kinds of file, and the six from there are each axis's matrix and right-hand
 * side. */
enum { CLI_NUMBERED_FILES = CLI_MATRIX + 6 };
const char *cli_numbered_file(const cli_study *study, const cli_sample *sample, int number,
                              char path[PATH_MAX]);

/* Stops the session unless every file can be written, in a folder that all ranks see, and none is
 * an image or is named twice. Collective. */
bool cli_check_destinations(const cli_study *study);
/* Stops the session if an image of a batch differs between the ranks, or only some have it. The
 * library compares an image that all ranks open, but in a batch each opens its own. Collective. */
bool cli_check_copies(const cli_study *study);

#endif
