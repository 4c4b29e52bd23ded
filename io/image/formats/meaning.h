/* What a slice's values stand for: greys, or the entries of a palette. All slices must agree in it.
 */
#ifndef SVX_IO_IMAGE_FORMATS_MEANING_H
#define SVX_IO_IMAGE_FORMATS_MEANING_H

#include <stddef.h>
#include <stdint.h>

enum { SVX_PALETTE_COLOURS = 256 };

typedef struct svx_meaning {
    enum { SVX_ZERO_IS_BLACK, SVX_ZERO_IS_WHITE, SVX_PALETTE_INDEX } kind;
    uint32_t palette[SVX_PALETTE_COLOURS];
} svx_meaning;

/* For indices of up to 8 `bits`. A palette that only runs evenly from black to white is none. */
svx_meaning svx_meaning_of_palette(const uint32_t *colours, size_t count, int bits);
/* The colours that values of up to 8 `bits` are shown in. */
void svx_look_up_colours(const svx_meaning *meaning, int bits, const uint8_t *values, size_t count,
                         uint32_t *colours);

#endif
