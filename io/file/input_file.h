/* Reading at a place in a file, from any thread. */
#ifndef SVX_IO_FILE_INPUT_FILE_H
#define SVX_IO_FILE_INPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On failure errno tells why; it is 0 if the file ends first. */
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

#endif
