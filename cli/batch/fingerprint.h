/* A hash that changes when an image does. */
#ifndef SVX_CLI_BATCH_FINGERPRINT_H
#define SVX_CLI_BATCH_FINGERPRINT_H

#include <sparvox/image.h>

/* Of a file or, with the `header` of the image that it is, also of those that hold its samples. */
uint64_t cli_fingerprint(const char *path, const svx_image_header *header);

#endif
