/* Reading at a place in a file, and making sure that all ranks read the same bytes. */
#ifndef SVX_IO_FILE_INPUT_FILE_H
#define SVX_IO_FILE_INPUT_FILE_H

#include "core/context.h"

/* Safe in threads. On failure errno tells why; it is 0 if the file ends first. */
bool svx_read_fully(int descriptor, uint64_t offset, size_t bytes, void *to);
/* That errno in words. */
const char *svx_read_failure(int error);

/* An unsigned number of up to 8 bytes. */
static inline uint64_t svx_number_at(const uint8_t *digits, size_t bytes, bool is_big_endian)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | digits[is_big_endian ? i : bytes - 1 - i];
    return number;
}

struct svx_image_layout;

/* SVX_ERR_INPUT, naming two hosts, if the ranks differ in their `digest` of `path`. Collective. */
svx_status svx_require_same_digest(svx_context *ctx, const char *path, uint64_t digest);

/* The same for the bytes of `path`, and of the files that any `layout` names. A file that the ranks
 * share is not read. Copies are hashed, each by the ranks that see it. */
svx_status svx_require_same_input(svx_context *ctx, const char *path,
                                  const struct svx_image_layout *layout);

#endif
