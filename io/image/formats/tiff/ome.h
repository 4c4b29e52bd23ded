/* What the OME-XML in a TIFF file says of its first image. */
#ifndef SVX_IO_IMAGE_FORMATS_TIFF_OME_H
#define SVX_IO_IMAGE_FORMATS_TIFF_OME_H

#include "io/image/layout.h"

enum { SVX_OME_Z, SVX_OME_C, SVX_OME_T };

/* A TiffData element: planes that follow each other both in the image and in a file. The numbers
 * are doubles because a file can claim any. */
typedef struct svx_ome_run {
    double directory, first[3];
    double planes; /* negative if it covers all of the file */
    bool is_elsewhere;
} svx_ome_run;

typedef struct svx_ome {
    bool is_ome;       /* the text is meant as OME-XML */
    const char *fault; /* why it cannot be understood; NULL if it can */
    bool has_pixels;   /* otherwise they are described in another file */
    size_t images;
    double sizes[3]; /* along z, the channels and time */
    int order[3];    /* those axes, from the one that varies fastest */
    svx_calibration calibration;
    size_t runs;
} svx_ome;

/* No fewer than the text has runs. */
size_t svx_ome_most_runs(const char *text);
/* With no room for `runs`, it stops at the first image's sizes. */
svx_ome svx_ome_parse(const char *text, svx_ome_run *runs);

/* Writes the TIFF directory of each plane, counting by channel, then z, then time; SIZE_MAX for one
 * that is not in this file. The sizes must count planes, and `directories` be those of the file.
 * False if a run leaves the image or the file. */
bool svx_ome_map_planes(const svx_ome *ome, const svx_ome_run *runs, size_t directories,
                        size_t *of_plane);

#endif
