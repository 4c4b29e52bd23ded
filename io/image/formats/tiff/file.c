#include "io/image/formats/tiff/file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sparvox/detail/portable.h>

#include "io/file/input_file.h"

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

static tmsize_t read_source(thandle_t handle, void *to, tmsize_t wanted)
{
    svx_tiff_source *s = handle;
    size_t bytes = (size_t)wanted;
    if (bytes > sizeof s->window) {
        if (!svx_read_fully(s->descriptor, s->position, bytes, to)) return 0;
    } else {
        if (s->position < s->window_begin || s->position > s->window_end ||
            bytes > s->window_end - s->position) {
            ssize_t got = pread(s->descriptor, s->window, sizeof s->window, (off_t)s->position);
            s->window_begin = s->position;
            s->window_end = s->position + (got > 0 ? (size_t)got : 0);
        }
        bytes = svx_min_size(bytes, s->window_end - s->position);
        memcpy(to, s->window + (s->position - s->window_begin), bytes);
    }
    s->position += bytes;
    return (tmsize_t)bytes;
}

static toff_t source_bytes(thandle_t handle)
{
    struct stat file;
    return fstat(((svx_tiff_source *)handle)->descriptor, &file) == 0 ? (toff_t)file.st_size : 0;
}

static toff_t seek_source(thandle_t handle, toff_t offset, int whence)
{
    svx_tiff_source *s = handle;
    s->position = offset + (whence == SEEK_CUR   ? s->position
                            : whence == SEEK_END ? source_bytes(s)
                                                 : 0);
    return s->position;
}

static int leave_open(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* libtiff wants a function to write with, but never calls it. "c" leaves the strips as they are
 * stored. */
#define SOURCE_ARGUMENTS(source)                                                                   \
    "rmc", source, read_source, read_source, seek_source, leave_open, source_bytes, NULL, NULL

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

static TIFF *open_quietly(svx_tiff_source *source, int descriptor, const char *path,
                          const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, NULL);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, NULL);
    TIFF *tiff = source ? TIFFClientOpenExt(path, SOURCE_ARGUMENTS(source), options)
                        : TIFFFdOpenExt(descriptor, path, mode, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
#else
static TIFF *open_quietly(svx_tiff_source *source, int descriptor, const char *path,
                          const char *mode)
{
    TIFFSetErrorHandler(note_error);
    TIFFSetWarningHandler(note_warning);
    return source ? TIFFClientOpen(path, SOURCE_ARGUMENTS(source))
                  : TIFFFdOpen(descriptor, path, mode);
}
#endif

TIFF *svx_tiff_open_source(svx_tiff_source *source, const char *path)
{
    svx_tiff_forget();
    source->position = source->window_begin = source->window_end = 0;
    return open_quietly(source, -1, path, NULL);
}

TIFF *svx_tiff_open(int descriptor, const char *path, const char *mode)
{
    svx_tiff_forget();
    TIFF *tiff = open_quietly(NULL, descriptor, path, mode);
    if (!tiff) close(descriptor);
    return tiff;
}

bool svx_tiff_read_number(int descriptor, uint64_t at, size_t bytes, bool is_big_endian,
                          uint64_t *number)
{
    uint8_t digits[sizeof *number];
    if (!svx_read_fully(descriptor, at, bytes, digits)) return false;
    *number = svx_number_at(digits, bytes, is_big_endian);
    return true;
}

svx_tiff_directory svx_tiff_locate_directory(TIFF *tiff, int descriptor)
{
    bool is_big_endian = TIFFIsBigEndian(tiff);
    size_t word_bytes = TIFFIsBigTIFF(tiff) ? 8 : 4, count_bytes = TIFFIsBigTIFF(tiff) ? 8 : 2;
    uint64_t at = TIFFCurrentDirOffset(tiff), count = 0;
    svx_tiff_read_number(descriptor, at, count_bytes, is_big_endian, &count); /* as libtiff has */
    at += count_bytes;
    return (svx_tiff_directory){at, at + count * (4 + 2 * word_bytes), word_bytes, is_big_endian};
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
    uint32_t depth = 1, height = 0, width = 0;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    uint32_t piece_depth = 1, piece_height = height, piece_width = width;
    if (TIFFIsTiled(tiff)) {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_TILEDEPTH, &piece_depth);
        if (piece_depth > depth) piece_depth = depth;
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
    svx_tiff_page page = {sample_type(tiff), depth,        height,      width,
                          piece_depth,       piece_height, piece_width, .samples = samples};
    page.is_planar = samples > 1 && planes == PLANARCONFIG_SEPARATE;
    page.has_alpha = samples > 1 && extras > 0 && extra[extras - 1] != EXTRASAMPLE_UNSPECIFIED;
    page.is_ycbcr = colours == PHOTOMETRIC_YCBCR;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &page.compression);

    size_t pixel_bits = (size_t)page.type.bits * (page.is_planar ? 1 : samples);
    size_t across = piece_width > 0 ? svx_divide_up(width, piece_width) : 0;
    page.row_bytes = svx_divide_up(piece_width * pixel_bits, 8);
    page.band_bytes = (double)page.row_bytes * piece_height * piece_depth * (double)across;
    return page;
}

svx_meaning svx_tiff_describe_meaning(TIFF *tiff, svx_tiff_page page)
{
    uint16_t kind = PHOTOMETRIC_MINISBLACK, *red = NULL, *green = NULL, *blue = NULL, any = 0;
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &kind);
    if (kind != PHOTOMETRIC_PALETTE || page.type.bits > 16 ||
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue))
        return (svx_meaning){.kind = kind == PHOTOMETRIC_MINISWHITE ? SVX_ZERO_IS_WHITE
                                                                    : SVX_ZERO_IS_BLACK};
    size_t count = svx_min_size((size_t)1 << page.type.bits, SVX_PALETTE_COLOURS);
    for (size_t i = 0; i < count; i++) any |= red[i] | green[i] | blue[i];
    int shift = any > UINT8_MAX ? 8 : 0; /* some writers use only 8 of an entry's 16 bits */
    uint32_t colours[SVX_PALETTE_COLOURS];
    for (size_t i = 0; i < count; i++)
        colours[i] = (uint32_t)(red[i] >> shift << 16 | green[i] >> shift << 8 | blue[i] >> shift);
    return svx_meaning_of_palette(colours, count, page.type.bits);
}

static bool takes_predictor(uint16_t compression)
{
    return compression == COMPRESSION_LZW || compression == COMPRESSION_ADOBE_DEFLATE ||
           compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ZSTD ||
           compression == COMPRESSION_LZMA;
}

bool svx_tiff_is_plain_codec(uint16_t compression)
{
    return takes_predictor(compression) || compression == COMPRESSION_NONE ||
           compression == COMPRESSION_PACKBITS;
}

svx_tiff_coding svx_tiff_describe_coding(TIFF *tiff, svx_tiff_page page)
{
    svx_tiff_coding coding = {(uint32_t)page.piece_height,
                              (uint32_t)page.piece_width,
                              page.compression,
                              .is_tiled = TIFFIsTiled(tiff) != 0,
                              .is_planar = page.is_planar,
                              .is_big_endian = TIFFIsBigEndian(tiff) != 0,
                              .samples = (uint16_t)page.samples,
                              .bits = (uint16_t)page.type.bits};
    TIFFGetFieldDefaulted(tiff, TIFFTAG_FILLORDER, &coding.fill_order);
    if (takes_predictor(page.compression))
        TIFFGetFieldDefaulted(tiff, TIFFTAG_PREDICTOR, &coding.predictor);
    return coding;
}
