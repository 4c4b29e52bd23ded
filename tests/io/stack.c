#include "tests/io/stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/context.h"

static char path[64];

static void remove_file(void)
{
    unlink(path);
}

uint64_t *stack_draw(const int64_t shape[3], size_t count, const uint64_t *choices)
{
    int64_t n = shape[0] * shape[1] * shape[2];
    uint64_t *samples = test_host((size_t)n * sizeof *samples), seed = (uint64_t)n;
    for (int64_t i = 0; i < n; i++) {
        bool in_a_gap = i % shape[2] / 11 == 1;
        samples[i] = choices[in_a_gap ? 0 : test_random(&seed) % count];
    }
    return samples;
}

/* Whole bytes are in the host's order, as libtiff wants them; other widths go top bit first. */
static void put_sample(uint8_t *row, int64_t x, int bits, uint64_t sample)
{
    if (bits % 8 == 0) {
        memcpy(row + x * bits / 8, &sample, (size_t)bits / 8);
        return;
    }
    for (int64_t k = 0, at = x * bits; k < bits; k++, at++)
        row[at / 8] |= (uint8_t)((sample >> (bits - 1 - k) & 1) << (7 - at % 8));
}

static void set_tags(TIFF *tiff, const stack *s)
{
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)s->shape[1]);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)s->shape[2]);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, s->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, s->channels ? s->channels : 1);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, s->photometric);
    if (s->format) TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, s->format);
    if (s->compression) TIFFSetField(tiff, TIFFTAG_COMPRESSION, s->compression);
    if (s->predictor) TIFFSetField(tiff, TIFFTAG_PREDICTOR, s->predictor);
    if (s->photometric == PHOTOMETRIC_PALETTE) {
        uint16_t *colours = memset(test_host(512), 0x80, 512);
        TIFFSetField(tiff, TIFFTAG_COLORMAP, colours, colours, colours);
    }
    if (s->tile) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, s->tile);
    TIFFSetField(tiff, s->tile ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, s->tile ? 16 : 5);
}

static void write_pixels(TIFF *tiff, const stack *s, int64_t z)
{
    int64_t height = s->shape[1], width = s->shape[2];
    int64_t down = s->tile ? 16 : 5, across = s->tile ? s->tile : width;
    tmsize_t row_bytes = s->tile ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    uint32_t number = 0;
    for (int64_t top = 0; top < height; top += down) {
        for (int64_t left = 0; left < width; left += across) {
            uint8_t *piece = test_host((size_t)(down * row_bytes));
            int64_t rows = s->tile || top + down < height ? down : height - top;
            for (int64_t y = top; y < top + down && y < height && s->samples; y++)
                for (int64_t x = left; x < left + across && x < width; x++)
                    put_sample(piece + (y - top) * row_bytes, x - left, s->bits,
                               s->samples[(z * height + y) * width + x]);
            assert_true((s->tile ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
                            tiff, number++, piece, rows * row_bytes) > 0);
        }
    }
}

static void append_raw_slices(TIFF *tiff, const stack *s)
{
    int64_t slice = s->shape[1] * s->shape[2];
    size_t bytes = (size_t)s->bits / 8;
    for (int64_t i = slice; i < s->shape[0] * slice; i++) {
        uint64_t sample = s->samples[i];
        if (TIFFIsBigEndian(tiff)) sample = __builtin_bswap64(sample) >> (64 - s->bits);
        assert_int_equal(write(TIFFFileno(tiff), &sample, bytes), bytes);
    }
}

void stack_add_page(TIFF *tiff, uint32_t height, uint32_t width, int bits, uint32_t role)
{
    stack page = {{1, height, width}, .bits = bits};
    set_tags(tiff, &page);
    TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, role);
    write_pixels(tiff, &page, 0);
    assert_true(TIFFWriteDirectory(tiff));
}

static void write_file(stack s)
{
    if (!s.bits) s.bits = 8;
    TIFF *tiff = TIFFOpen(path, s.mode ? s.mode : "w");
    assert_non_null(tiff);
    for (int64_t z = 0; z < (s.one_page ? 1 : s.shape[0]); z++) {
        if (s.before_page) s.before_page(tiff, z);
        set_tags(tiff, &s);
        if (z == 0 && s.description) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, s.description);
        write_pixels(tiff, &s, z);
        if (s.one_page) append_raw_slices(tiff, &s);
        assert_true(TIFFWriteDirectory(tiff));
    }
    if (s.before_page) s.before_page(tiff, s.shape[0]);
    TIFFClose(tiff);
}

static void write_fortran_array(stack s)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    char header[118];
    snprintf(header, sizeof header,
             "{'descr': '|u1', 'fortran_order': True, 'shape': (%d, %d, %d), }", (int)s.shape[0],
             (int)s.shape[1], (int)s.shape[2]);
    fprintf(file, "\x93NUMPY%c%c%c%c%-117s\n", 1, 0, 118, 0, header);
    for (int64_t x = 0; x < s.shape[2]; x++)
        for (int64_t y = 0; y < s.shape[1]; y++)
            for (int64_t z = 0; z < s.shape[0]; z++)
                fputc((int)s.samples[(z * s.shape[1] + y) * s.shape[2] + x], file);
    fclose(file);
}

const char *stack_write(svx_context *ctx, stack s)
{
    int32_t process = getpid();
    test_all_reduce(ctx, SVX_MAX, SVX_I32, 1, &process);
    if (!path[0] && ctx->rank == 0) assert_int_equal(atexit(remove_file), 0);
    snprintf(path, sizeof path, "stack_%d.tif", process);
    if (ctx->rank == 0) (s.fortran ? write_fortran_array : write_file)(s);
    test_barrier(ctx);
    return path;
}
