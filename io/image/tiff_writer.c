#include "io/image/tiff_writer.h"

#include <errno.h>
#include <unistd.h>

#include <sparvox/detail/portable.h>

#include "io/image/formats/tiff/file.h"

enum { STRIP_BYTES = 1 << 18, PAGE_OVERHEAD = 512 };

static bool write_page(TIFF *tiff, size_t height, size_t width, uint8_t *slice)
{
    size_t rows = svx_min_size(svx_divide_up(STRIP_BYTES, width), height);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)height);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)width);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    TIFFSetField(tiff, TIFFTAG_ZIPQUALITY, 1);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)rows);
    for (size_t y = 0; y < height; y += rows) {
        tmsize_t bytes = (tmsize_t)(svx_min_size(rows, height - y) * width);
        if (TIFFWriteEncodedStrip(tiff, (uint32_t)(y / rows), slice + y * width, bytes) < 0)
            return false;
    }
    return TIFFWriteDirectory(tiff);
}

svx_status svx_tiff_write(const svx_output_file *file, const int64_t shape[3], svx_slice_fn *fill,
                          void *user)
{
    SVX_SCRATCH(scratch, file->ctx);
    size_t height = (size_t)shape[SVX_Y], width = (size_t)shape[SVX_X];
    uint8_t *slice = SVX_NEW_HOST(&scratch, uint8_t, height * width);
    SVX_TRY(scratch.status);

    /* Fiji cannot open a BigTIFF without a plug-in, so it is kept for files that may need it. */
    bool big = (double)shape[SVX_Z] * (double)(height * width + PAGE_OVERHEAD) > 4e9;
    TIFF *tiff = svx_tiff_open(dup(file->descriptor), file->path, big ? "w8" : "w");
    if (!tiff) return svx_output_file_fail(file);
    svx_status status = SVX_OK;
    for (int64_t z = 0; z < shape[SVX_Z] && status == SVX_OK; z++) {
        fill(user, z, slice);
        errno = EIO; /* unless the system knows better */
        if (!write_page(tiff, height, width, slice)) status = svx_output_file_fail(file);
        svx_progress(file->ctx, "writing", (double)(z + 1) / (double)shape[SVX_Z]);
    }
    TIFFClose(tiff);
    return status;
}
