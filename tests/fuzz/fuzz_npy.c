/* A NumPy file, from its version on. */
#include "fuzz/fuzz.h"

void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size)
{
    fuzz_write("\x93NUMPY", data, size);
    fuzz_read_image(ctx, -1);
    fuzz_read_image(ctx, 1);
}
