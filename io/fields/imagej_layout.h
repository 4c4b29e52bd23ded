/* A TIFF stack of floats, laid out as ImageJ saves its own: one directory, all pixels in a row, and
 * then the other directories, which are left out past 4 GB. ImageJ takes uncompressed pages to be
 * adjacent whatever their directories say, and libtiff cannot write them so. Local to the rank. */
#ifndef SVX_IO_FIELDS_IMAGEJ_LAYOUT_H
#define SVX_IO_FIELDS_IMAGEJ_LAYOUT_H

#include <sparvox/field.h>

#include "io/file/output_file.h"

typedef struct svx_imagej_channel {
    char label[SVX_MAX_NAME + sizeof "[127]"];
    double range[2]; /* the values shown as black and white */
} svx_imagej_channel;

typedef struct svx_imagej_stack {
    int64_t origin[3], shape[3];
    const double *spacing; /* as in svx_domain */
    bool is_unitless;
    size_t count;
    svx_imagej_channel *channels;
} svx_imagej_stack;

/* Writes all but the pixels, which belong at `*pixels_at` in the machine's byte order, by
 * slice, channel, row and column. */
svx_status svx_imagej_lay_out(const svx_output_file *file, const svx_imagej_stack *stack,
                              int64_t *pixels_at);

#endif
