/* A file of any format, which the seeds choose. A header may name the data files beside it. */
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "fuzz/fuzz.h"

/* Mode "T" writes them as they are. */
static void write_samples(const char *path, const char *mode)
{
    static const uint8_t samples[24] = {1, 2, 3};
    gzFile file = gzopen(path, mode);
    if (!file || gzwrite(file, samples, sizeof samples) <= 0 || gzclose(file) != Z_OK) abort();
}

void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size)
{
    if (access(FUZZ_PATH "1", F_OK) != 0) {
        write_samples(FUZZ_PATH "1", "wT");
        write_samples(FUZZ_PATH "2", "wT");
        write_samples(FUZZ_PATH "3.gz", "w");
    }
    fuzz_write("", data, size);
    fuzz_read_image(ctx, -1);
    fuzz_read_image(ctx, 1);
    fuzz_read_with(ctx, (svx_image_options){.colours = true});
    fuzz_read_with(ctx, (svx_image_options){.dataset = "b"});
    fuzz_read_with(ctx, (svx_image_options){{9, 10, 13}, .dtype = "u8"});
}
