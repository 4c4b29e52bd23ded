/* What the fuzzers share. Each runs on one rank, and keeps its input in the working folder. */
#ifndef SVX_TESTS_FUZZ_H
#define SVX_TESTS_FUZZ_H

#include <assert.h>

#include <sparvox/image.h>

#include "core/context.h"

#define FUZZ_PATH "input"

/* Each fuzzer defines this. Afterwards the context must hold no memory. */
void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size);

/* Makes FUZZ_PATH hold `start` and then the data. */
void fuzz_write(const char *start, const uint8_t *data, size_t size);
/* Whether a call went well. If not, it must have blamed FUZZ_PATH. */
bool fuzz_accepted(const svx_context *ctx, svx_status status);
/* Opens FUZZ_PATH as an image. If that is accepted and small, every voxel is read. */
void fuzz_read_image(svx_context *ctx, int channel);
void fuzz_read_with(svx_context *ctx, svx_image_options options);

#endif
