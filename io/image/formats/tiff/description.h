/* What ImageJ, OME and tifffile write about a stack in its first page. */
#ifndef SVX_IO_IMAGE_FORMATS_TIFF_DESCRIPTION_H
#define SVX_IO_IMAGE_FORMATS_TIFF_DESCRIPTION_H

#include "io/image/formats/tiff/file.h"
#include "io/image/layout.h"

/* The numbers are doubles because a file can claim any. */
typedef struct svx_tiff_claim {
    double images;           /* 1 if the description does not say */
    double channels;         /* that have pages of their own */
    bool channels_alternate; /* from page to page, rather than following each other as stacks */
    bool has_more_axes;      /* besides z and the channels */
    bool may_be_packed; /* they may follow the first page's pixels, with no pages of their own */
    bool is_reshaped;   /* the array's last two axes are not the page's */
    bool samples_are_slices; /* tifffile took a volume of three or four slices for a colour image */

    bool begins_series; /* it is tifffile's, which describes each array that it adds to a file */
    bool may_be_piece;  /* that array is a plain stack, and may be part of a longer one */
    uint64_t label;     /* a hash of the array's name, if it has one */
    char names[3];      /* of the slices, rows and columns, as in svx_array */

    const char *ome;   /* the description, if it is OME-XML; it lasts until the next page */
    const char *fault; /* why the description cannot be understood; NULL if it can */
} svx_tiff_claim;

/* These two are of the current page. */
svx_tiff_claim svx_tiff_read_claim(TIFF *tiff, svx_tiff_page page);
svx_calibration svx_tiff_read_calibration(TIFF *tiff);

#endif
