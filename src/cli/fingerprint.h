/* A hash that changes when an image does. */
#ifndef SVX_CLI_FINGERPRINT_H
#define SVX_CLI_FINGERPRINT_H

#include <stdbool.h>
#include <stdint.h>

/* Of a file, or of the TIFF files in a folder. */
uint64_t cli_fingerprint(const char *path);
/* Whether a file of that name counts among the slices of its folder. */
bool cli_is_slice_name(const char *name);

#endif
