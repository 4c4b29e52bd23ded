/* A hash that changes when an image does. */
#ifndef SVX_CLI_FINGERPRINT_H
#define SVX_CLI_FINGERPRINT_H

#include <stdint.h>

/* Of a file, or of the TIFF files in a folder. */
uint64_t cli_fingerprint(const char *path);

#endif
