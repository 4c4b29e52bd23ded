/* PNG and BMP files, each of which is one slice. */
#ifndef SVX_IO_IMAGE_FORMATS_PICTURE_PICTURE_H
#define SVX_IO_IMAGE_FORMATS_PICTURE_PICTURE_H

#include "io/image/reader.h"

/* What a file's header says. */
typedef struct svx_picture {
    int64_t height, width;
    int bits, samples; /* of a sample, and in a pixel */
    bool has_alpha;    /* the last sample is no colour */
    bool is_bgr;       /* blue comes first */
    svx_meaning meaning;
    double buffer_bytes; /* that decoding takes: a row, or all if the rows come out of order */
} svx_picture;

/* Fills in the layout. */
svx_status svx_index_picture(const svx_indexer *in, const svx_picture *picture);

/* The decoding of one slice, on one thread. */
typedef struct svx_decoding {
    const svx_reading *reading;
    int thread;
    int64_t z;
    int descriptor;
    uint8_t *buffer;
    svx_picture picture;
    bool is_coloured; /* its samples were to be equal, and are not */
} svx_decoding;

/* The size of a decoding's `buffer`. */
size_t svx_picture_thread_bytes(const svx_reading *reading);
/* Whether the picture is still what it was when the layout was found, so that it fits the buffer.
 */
bool svx_picture_fits(const svx_decoding *decoding);
/* Takes row `y` of the picture, which must be in the box. Samples of 16 bits are in the host's
 * order, and small ones are packed from the top bit down. */
void svx_picture_yield(svx_decoding *decoding, int64_t y, const uint8_t *pixels);

/* These set the decoding's picture and yield the box's rows. On failure they may add a `cause`. */
bool svx_decode_png(svx_decoding *decoding, svx_words *cause);
bool svx_decode_bmp(svx_decoding *decoding);

#endif
