/* One libtiff handle, kept from printing. */
#ifndef SVX_IO_TIFF_FILE_H
#define SVX_IO_TIFF_FILE_H

#include <tiffio.h>

#include "io/samples.h"

/* Not mapped, since a file that shrinks would raise SIGBUS; strips are left as they are stored. */
#define SVX_TIFF_READ "rmc"

/* Takes over the file descriptor, also on failure, which gives NULL. */
TIFF *svx_tiff_open(int descriptor, const char *path, const char *mode);

/* The first error that libtiff has raised on this thread since the last svx_tiff_forget, or failing
 * that its first warning; otherwise empty. */
const char *svx_tiff_complaint(void);
void svx_tiff_forget(void);

/* How the current page is stored. A strip is a piece as wide as the page. */
typedef struct svx_tiff_page {
    svx_sample_type type; /* of 0 bits if it is neither an integer nor a float */
    int64_t height, width, piece_height, piece_width;
    int samples;    /* in a pixel */
    bool is_planar; /* there are several, and each has its own pieces */
    bool has_alpha; /* the last is the opacity */
    bool is_ycbcr;
    uint16_t compression;
    size_t row_bytes;  /* of a piece */
    double band_bytes; /* of the pieces that lie side by side; a header can claim past 2^64 */
} svx_tiff_page;

svx_tiff_page svx_tiff_describe_page(TIFF *tiff);

#endif
