/* A page that holds a whole volume (ImageDepth). libtiff sees only the strips of its first slice,
 * so the lists of pieces are read here, and it merely decodes them. */
#ifndef SVX_IO_IMAGE_FORMATS_TIFF_VOLUME_H
#define SVX_IO_IMAGE_FORMATS_TIFF_VOLUME_H

#include "io/image/formats/tiff/file.h"

/* Of the current page. False if a list is missing, or has not one entry for each piece. */
bool svx_tiff_find_piece_lists(TIFF *tiff, int descriptor, svx_tiff_page page,
                               svx_tiff_piece_lists *lists);
/* The number of the piece that holds a voxel. */
uint64_t svx_tiff_piece_at(const svx_tiff_page *page, int plane, int64_t z, int64_t y, int64_t x);
bool svx_tiff_look_up_piece(int descriptor, const svx_tiff_piece_lists *lists, uint64_t piece,
                            uint64_t *offset, uint64_t *bytes);

#endif
