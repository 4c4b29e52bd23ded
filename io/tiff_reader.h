/* Decodes a TIFF stack with a file handle and buffers for each thread. Local to the rank. */
#ifndef SVX_IO_TIFF_READER_H
#define SVX_IO_TIFF_READER_H

#include <sparvox/grid.h>

#include "io/tiff_stack.h"

/* Given one row of a box as widened samples, with z and y counted from the crop's corner. Different
 * threads get different slices. */
typedef void svx_row_fn(void *user, int thread, int64_t z, int64_t y, const void *samples);

typedef struct svx_tiff_reader svx_tiff_reader;

/* Borrows all three arguments. On failure `*out` is NULL. */
svx_status svx_tiff_reader_open(svx_context *ctx, const char *path, const svx_tiff_stack *stack,
                                svx_tiff_reader **out);
svx_status svx_tiff_reader_visit(svx_tiff_reader *reader, svx_box box, int64_t crop_top,
                                 svx_row_fn *visit, void *user);
void svx_tiff_reader_close(svx_tiff_reader *reader); /* Accepts NULL. */

#endif
