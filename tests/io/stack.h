/* TIFF stacks that the tests write for themselves. Every call is collective. */
#ifndef SVX_TESTS_STACK_H
#define SVX_TESTS_STACK_H

#include <tiffio.h>

#include <sparvox/image.h>

#include "support/ranks.h"

/* Zero means 8-bit unsigned samples in uncompressed strips of five rows. */
typedef struct stack {
    int64_t shape[3];
    const uint64_t *samples; /* the bits of each, as they are stored */
    int bits, format, compression, predictor, photometric, channels, tile;
    const char *mode, *description;
    bool one_page;                              /* the other slices follow as raw pixels */
    bool fortran;                               /* a NumPy file of bytes in that order, instead */
    void (*before_page)(TIFF *tiff, int64_t z); /* also called after the last page */
} stack;

/* Samples drawn from `choices`, the first so often that some blocks hold nothing else. */
uint64_t *stack_draw(const int64_t shape[3], size_t count, const uint64_t *choices);
/* Writes the file and returns its path, which is the same every time. */
const char *stack_write(svx_context *ctx, stack s);
/* Adds a page of zeros. */
void stack_add_page(TIFF *tiff, uint32_t height, uint32_t width, int bits, uint32_t role);

#endif
