/* Reading at a place in a file, from any thread. */
#ifndef SVX_IO_INPUT_FILE_H
#define SVX_IO_INPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On failure errno tells why; it is 0 if the file ends first. */
bool svx_read_fully(int descriptor, uint64_t offset, size_t bytes, void *to);
/* That errno in words. */
const char *svx_read_failure(int error);

#endif
