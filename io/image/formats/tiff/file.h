/* One libtiff handle, kept from printing. */
#ifndef SVX_IO_IMAGE_FORMATS_TIFF_FILE_H
#define SVX_IO_IMAGE_FORMATS_TIFF_FILE_H

#include <tiffio.h>

#include "io/image/layout.h"

/* A file to read. libtiff asks for a page's tags a few bytes at a time, so a window of them is
 * kept. It is not mapped, since a file that shrinks would raise SIGBUS. */
typedef struct svx_tiff_source {
    int descriptor;
    uint64_t position, window_begin, window_end;
    uint8_t window[1024];
} svx_tiff_source;

/* Borrows the source, whose descriptor must be set and stays open. NULL on failure. */
TIFF *svx_tiff_open_source(svx_tiff_source *source, const char *path);
/* For writing. Takes over the file descriptor, also on failure, which gives NULL. */
TIFF *svx_tiff_open(int descriptor, const char *path, const char *mode);

/* The first error that libtiff has raised on this thread since the last svx_tiff_forget, or failing
 * that its first warning; otherwise empty. */
const char *svx_tiff_complaint(void);
void svx_tiff_forget(void);

bool svx_tiff_read_number(int descriptor, uint64_t at, size_t bytes, bool is_big_endian,
                          uint64_t *number);

/* Where the tags of a page lie, and after them its link to the next. */
typedef struct svx_tiff_directory {
    uint64_t entries, link;
    size_t word_bytes; /* of a count or an offset */
    bool is_big_endian;
} svx_tiff_directory;

svx_tiff_directory svx_tiff_locate_directory(TIFF *tiff, int descriptor);

/* How the current page is stored. A strip is a piece as wide as the page. */
typedef struct svx_tiff_page {
    svx_sample_type type; /* of 0 bits if it is neither an integer nor a float */
    int64_t depth, height, width, piece_depth, piece_height, piece_width;
    int samples;    /* in a pixel */
    bool is_planar; /* there are several, and each has its own pieces */
    bool has_alpha; /* the last is the opacity */
    bool is_ycbcr;
    uint16_t compression;
    size_t row_bytes;  /* of a piece */
    double band_bytes; /* of the pieces that lie side by side; a header can claim past 2^64 */
} svx_tiff_page;

svx_tiff_page svx_tiff_describe_page(TIFF *tiff);
svx_meaning svx_tiff_describe_meaning(TIFF *tiff, svx_tiff_page page);
/* Whether svx_tiff_coding says all about pages with this compression. JPEG has tables, for one. */
bool svx_tiff_is_plain_codec(uint16_t compression);
svx_tiff_coding svx_tiff_describe_coding(TIFF *tiff, svx_tiff_page page);

/* For a current page that holds a whole volume (ImageDepth). False if a list is missing, or has not
 * one entry for each piece. */
bool svx_tiff_find_piece_lists(TIFF *tiff, int descriptor, svx_tiff_page page,
                               svx_tiff_piece_lists *lists);
/* The number of the piece that holds a voxel. */
uint64_t svx_tiff_piece_at(const svx_tiff_page *page, int plane, int64_t z, int64_t y, int64_t x);
bool svx_tiff_look_up_piece(int descriptor, const svx_tiff_piece_lists *lists, uint64_t piece,
                            uint64_t *offset, uint64_t *bytes);

#endif
