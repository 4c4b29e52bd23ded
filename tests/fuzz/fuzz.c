#include "fuzz/fuzz.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VOXELS = 1 << 14 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static svx_context *ctx;
    if (!ctx && svx_context_create(&ctx) != SVX_OK) abort();
    fuzz_one(ctx, data, size);
    assert(ctx->allocations == 0);
    return 0;
}

void fuzz_write(const char *start, const uint8_t *data, size_t size)
{
    FILE *file = fopen(FUZZ_PATH, "wb");
    if (!file || fputs(start, file) < 0 || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

bool fuzz_accepted(const svx_context *ctx, svx_status status)
{
    if (status == SVX_OK) return true;
    if ((status == SVX_ERR_INPUT || status == SVX_ERR_LIMIT) && strstr(ctx->message, FUZZ_PATH))
        return false;
    fprintf(stderr, "status %d: %s\n", status, ctx->message);
    abort();
}

static void read_voxels(svx_context *ctx, const svx_image *image, int64_t voxels)
{
    svx_image_values values;
    const svx_selection all = {0};
    if (!fuzz_accepted(ctx, svx_image_count_values(image, &all, &values))) return;
    int64_t counted = values.not_finite;
    for (size_t i = 0; i < values.labels; i++) counted += values.label[i].voxels;
    assert(values.labels == 0 || counted == voxels);
}

void fuzz_read_image(svx_context *ctx, int channel)
{
    fuzz_read_with(ctx, (svx_image_options){.has_channel = channel >= 0, .channel = channel});
}

void fuzz_read_with(svx_context *ctx, svx_image_options options)
{
    svx_image *image = NULL;
    if (!fuzz_accepted(ctx, svx_image_open(ctx, FUZZ_PATH, &options, &image))) return;
    const svx_image_header *header = svx_image_describe(image);
    int64_t voxels = 1;
    for (int axis = 0; axis < 3; axis++) {
        assert(header->shape[axis] >= 1 && header->shape[axis] <= SVX_MAX_EDGE);
        assert(header->spacing[axis] >= 0 && isfinite(header->spacing[axis]));
        voxels *= header->shape[axis];
    }
    if (voxels <= MOST_VOXELS) read_voxels(ctx, image, voxels);
    svx_image_close(image);
}
