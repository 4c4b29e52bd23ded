/* Writes 8-bit TIFF stacks, one slice in memory at a time. Local to the rank. */
#ifndef SVX_IO_IMAGE_TIFF_WRITER_H
#define SVX_IO_IMAGE_TIFF_WRITER_H

#include "io/file/output_file.h"

/* Fills in slice `z`. The slices are asked for in order. */
typedef void svx_slice_fn(void *user, int64_t z, uint8_t *slice);

svx_status svx_tiff_write(const svx_output_file *file, const int64_t shape[3], svx_slice_fn *fill,
                          void *user);

#endif
