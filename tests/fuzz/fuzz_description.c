/* What ImageJ, OME or tifffile says in a sound TIFF stack. The first bytes choose the stack. */
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "fuzz/fuzz.h"

enum { PAGES, SAMPLES, PLANAR, CHANNEL, RESOLUTION, CHOICES };
enum { HEIGHT = 2, WIDTH = 3, MOST_PAGES = 12, MOST_SAMPLES = 4 };

static void write_page(TIFF *tiff, const uint8_t *choices)
{
    int samples = 1 + choices[SAMPLES] % MOST_SAMPLES, strips = choices[PLANAR] % 2 ? samples : 1;
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, HEIGHT);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, WIDTH);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, samples);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                 strips > 1 ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, (double)choices[RESOLUTION]);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, (double)choices[RESOLUTION]);
    uint8_t pixels[HEIGHT * WIDTH * MOST_SAMPLES] = {0};
    for (int strip = 0; strip < strips; strip++)
        if (TIFFWriteEncodedStrip(tiff, strip, pixels, HEIGHT * WIDTH * samples / strips) < 0)
            abort();
    if (!TIFFWriteDirectory(tiff)) abort();
}

void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size)
{
    if (size < CHOICES) return;
    TIFF *tiff = TIFFOpen(FUZZ_PATH, "w");
    char *description = strndup((const char *)data + CHOICES, size - CHOICES);
    if (!tiff || !description) abort();
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, description);
    for (int page = 0; page <= data[PAGES] % MOST_PAGES; page++) write_page(tiff, data);
    TIFFClose(tiff);
    free(description);
    fuzz_read_image(ctx, data[CHANNEL] % MOST_SAMPLES - 1);
}
