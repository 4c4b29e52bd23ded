#include "io/tiff_file.h"

#include <stdio.h>
#include <unistd.h>

#include <sparvox/detail/portable.h>

enum { COMPLAINT_BYTES = 256 };

static _Thread_local char first_error[COMPLAINT_BYTES], first_warning[COMPLAINT_BYTES];

static void note_error(const char *module, const char *format, va_list arguments)
{
    (void)module;
    if (!first_error[0]) vsnprintf(first_error, COMPLAINT_BYTES, format, arguments);
}

static void note_warning(const char *module, const char *format, va_list arguments)
{
    (void)module;
    if (!first_warning[0]) vsnprintf(first_warning, COMPLAINT_BYTES, format, arguments);
}

const char *svx_tiff_complaint(void)
{
    return first_error[0] ? first_error : first_warning;
}

void svx_tiff_forget(void)
{
    first_error[0] = first_warning[0] = '\0';
}

#if TIFFLIB_VERSION >= 20221213 /* 4.5 gave each handle its own handlers */
static int on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list list)
{
    (void)tiff, (void)user;
    note_error(module, format, list);
    return 1;
}

static int on_warning(TIFF *tiff, void *user, const char *module, const char *format, va_list list)
{
    (void)tiff, (void)user;
    note_warning(module, format, list);
    return 1;
}

static TIFF *open_quietly(int descriptor, const char *path, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, NULL);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, NULL);
    TIFF *tiff = TIFFFdOpenExt(descriptor, path, mode, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
#else
static TIFF *open_quietly(int descriptor, const char *path, const char *mode)
{
    TIFFSetErrorHandler(note_error);
    TIFFSetWarningHandler(note_warning);
    return TIFFFdOpen(descriptor, path, mode);
}
#endif

TIFF *svx_tiff_open(int descriptor, const char *path, const char *mode)
{
    svx_tiff_forget();
    TIFF *tiff = open_quietly(descriptor, path, mode);
    if (!tiff) close(descriptor);
    return tiff;
}

static svx_sample_type sample_type(TIFF *tiff)
{
    uint16_t bits = 0, format = 0;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLEFORMAT, &format);
    if (format == SAMPLEFORMAT_INT) return (svx_sample_type){SVX_SIGNED, bits};
    if (format == SAMPLEFORMAT_IEEEFP) return (svx_sample_type){SVX_FLOATING, bits};
    bool plain = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    return (svx_sample_type){SVX_UNSIGNED, plain ? bits : 0};
}

svx_tiff_page svx_tiff_describe_page(TIFF *tiff)
{
    uint32_t height = 0, width = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    uint32_t piece_height = height, piece_width = width;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &piece_height);
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &piece_width);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &piece_height);
        if (piece_height > height) piece_height = height;
    }
    uint16_t samples = 1, planes = PLANARCONFIG_CONTIG, colours = 0, extras = 0, *extra = NULL;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planes);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &colours);
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &extra);
    svx_tiff_page page = {sample_type(tiff), height,      width,
                          piece_height,      piece_width, .samples = samples};
    page.is_planar = samples > 1 && planes == PLANARCONFIG_SEPARATE;
    page.has_alpha = samples > 1 && extras > 0 && extra[extras - 1] != EXTRASAMPLE_UNSPECIFIED;
    page.is_ycbcr = colours == PHOTOMETRIC_YCBCR;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &page.compression);

    size_t pixel_bits = (size_t)page.type.bits * (page.is_planar ? 1 : samples);
    size_t across = piece_width > 0 ? svx_divide_up(width, piece_width) : 0;
    page.row_bytes = svx_divide_up(piece_width * pixel_bits, 8);
    page.band_bytes = (double)page.row_bytes * piece_height * (double)across;
    return page;
}
