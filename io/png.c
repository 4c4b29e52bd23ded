#include "io/png.h"

#include <png.h>

svx_status svx_png_encode(svx_arena *arena, svx_picture picture, uint8_t **bytes, size_t *count)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)picture.width,
                     .height = (png_uint_32)picture.height,
                     .format = picture.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB};
    *count = PNG_IMAGE_PNG_SIZE_MAX(png);
    *bytes = SVX_NEW_HOST(arena, uint8_t, *count);
    SVX_TRY(arena->status);
    if (png_image_write_to_memory(&png, *bytes, count, 0, picture.pixels, 0, NULL)) return SVX_OK;
    return svx_fail(arena->ctx, SVX_ERR_OUTPUT, "cannot make a PNG of %zu x %zu pixels: %s",
                    picture.height, picture.width, png.message);
}
