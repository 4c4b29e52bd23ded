/* One picture of an image's three central slices, side by side and named. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/output.h>

#include "io/image/image.h"
#include "mpi/collective.h"

enum { MOST_PIXELS = 512, MARGIN = 24, DOT = 3, LETTER_DOTS = 5, PAPER = 225 };

static uint8_t *pixel_at(svx_slice picture, size_t row, size_t column)
{
    return picture.pixels + 3 * (row * picture.width + column);
}

static void write_axis_name(svx_slice sheet, int axis, size_t row, size_t column)
{
    static const uint8_t letters[3][LETTER_DOTS] = {{0x1f, 0x02, 0x04, 0x08, 0x1f},
                                                    {0x11, 0x0a, 0x04, 0x04, 0x04},
                                                    {0x11, 0x0a, 0x04, 0x0a, 0x11}};
    for (size_t y = 0; y < LETTER_DOTS * DOT; y++)
        for (size_t x = 0; x < LETTER_DOTS * DOT; x++)
            if (letters[axis][y / DOT] << x / DOT & 0x10)
                memset(pixel_at(sheet, row + y, column + x), 0, 3);
}

static svx_status lay_out(svx_arena *arena, const svx_slice sections[3], svx_slice *sheet)
{
    size_t height = 0, lefts[4] = {MARGIN}, gap = (MARGIN - LETTER_DOTS * DOT) / 2;
    for (int axis = 0; axis < 3; axis++) {
        if (sections[axis].height > height) height = sections[axis].height;
        lefts[axis + 1] = lefts[axis] + sections[axis].width + 2 * MARGIN;
    }
    *sheet = (svx_slice){height + 2 * MARGIN, lefts[3] - MARGIN, NULL};
    sheet->pixels = SVX_NEW_HOST(arena, uint8_t, sheet->height * sheet->width * 3);
    SVX_TRY(arena->status);
    memset(sheet->pixels, PAPER, sheet->height * sheet->width * 3);
    for (int axis = 0; axis < 3; axis++) {
        svx_slice section = sections[axis];
        for (size_t row = 0; row < section.height; row++)
            memcpy(pixel_at(*sheet, MARGIN + row, lefts[axis]), pixel_at(section, row, 0),
                   3 * section.width);
        size_t half = LETTER_DOTS * DOT / 2;
        write_axis_name(*sheet, axis == SVX_X ? SVX_Y : SVX_X, gap,
                        lefts[axis] + section.width / 2 - half);
        write_axis_name(*sheet, axis == SVX_Z ? SVX_Y : SVX_Z, MARGIN + section.height / 2 - half,
                        lefts[axis] - MARGIN + gap);
    }
    return SVX_OK;
}

uint8_t *svx_slice_encode_png(svx_slice slice, size_t *bytes)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)slice.width,
                     .height = (png_uint_32)slice.height,
                     .format = PNG_FORMAT_RGB};
    *bytes = PNG_IMAGE_PNG_SIZE_MAX(png);
    uint8_t *file = malloc(*bytes);
    if (file && png_image_write_to_memory(&png, file, bytes, 0, slice.pixels, 0, NULL)) return file;
    free(file);
    *bytes = 0;
    return NULL;
}

static svx_status write_preview(const svx_image *image, const svx_selection *selection,
                                const char *path)
{
    svx_context *ctx = image->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_slice sections[3] = {{0}}, sheet;
    for (int axis = 0; axis < 3 && ctx->rank == 0; axis++)
        sections[axis].pixels = SVX_NEW_HOST(&scratch, uint8_t, 3 * MOST_PIXELS * MOST_PIXELS);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_image_draw_slices(image, selection, MOST_PIXELS, sections));
    if (ctx->rank > 0) return SVX_OK;
    SVX_TRY(lay_out(&scratch, sections, &sheet));
    size_t bytes = 0;
    uint8_t *file = svx_slice_encode_png(sheet, &bytes);
    svx_status status = file ? svx_file_write(ctx, path, file, bytes)
                             : svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory for %s", path);
    free(file);
    return status;
}

svx_status svx_image_write_preview(const svx_image *image, const svx_selection *selection,
                                   const char *path)
{
    return svx_agree(image->memory.ctx, write_preview(image, selection, path));
}
