/* Greys and palettes. */
#include "io/image/layout.h"

static uint32_t grey_of(uint32_t value, int bits)
{
    return value * 255 / ((1U << bits) - 1) * 0x010101;
}

svx_meaning svx_meaning_of_palette(const uint32_t *colours, size_t count, int bits)
{
    svx_meaning meaning = {.kind = SVX_PALETTE_INDEX};
    bool is_grey = true;
    for (uint32_t i = 0; i < count; i++) {
        meaning.palette[i] = colours[i];
        is_grey &= colours[i] == grey_of(i, bits);
    }
    return is_grey ? (svx_meaning){0} : meaning;
}

void svx_look_up_colours(const svx_meaning *meaning, int bits, const uint8_t *values, size_t count,
                         uint32_t *colours)
{
    uint32_t inversion = meaning->kind == SVX_ZERO_IS_WHITE ? 0xffffff : 0;
    for (size_t i = 0; i < count; i++)
        colours[i] = meaning->kind == SVX_PALETTE_INDEX ? meaning->palette[values[i]]
                                                        : grey_of(values[i], bits) ^ inversion;
}
