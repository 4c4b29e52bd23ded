/* Whether stacks that follow each other in a file are the pieces of one volume. */
#ifndef SVX_IO_IMAGE_FORMATS_TIFF_SEAMS_H
#define SVX_IO_IMAGE_FORMATS_TIFF_SEAMS_H

#include "io/image/layout.h"

/* The layout has them joined, and a piece begins at each of the slices `seams`, which ascend. They
 * are one volume if slices differ about as little across the seams as beside them. */
svx_status svx_compare_seams(const svx_indexer *in, size_t count, const int64_t *seams,
                             bool *is_one_volume);

#endif
