/* Pictures in host memory, and their PNG bytes. Local to the rank. */
#ifndef SVX_IO_PNG_H
#define SVX_IO_PNG_H

#include "src/core/context.h"

typedef struct svx_picture {
    size_t height, width;
    size_t channels; /* 1 for grey; 3 for red, green and blue */
    uint8_t *pixels; /* from the top row down */
} svx_picture;

/* `*bytes` belongs to `arena`. */
svx_status svx_png_encode(svx_arena *arena, svx_picture picture, uint8_t **bytes, size_t *count);

#endif
