#include "io/tiff_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "io/tiff_file.h"
#include "src/core/context.h"

typedef struct decoder {
    TIFF *tiff;
    uint8_t *band; /* a strip, or the tiles that lie side by side */
    uint8_t *row;
} decoder;

struct svx_tiff_reader {
    svx_arena memory;
    const char *path;
    const svx_tiff_stack *stack;
    decoder *decoders; /* one per thread */
};

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static svx_status open_handle(svx_context *ctx, const char *path, TIFF **out)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) *out = svx_tiff_open(descriptor, path, SVX_TIFF_READ);
    if (*out) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_INPUT, "%s cannot be opened on rank %d: %s", path, ctx->rank,
                    descriptor < 0 ? strerror(errno) : svx_tiff_complaint());
}

svx_status svx_tiff_reader_open(svx_context *ctx, const char *path, const svx_tiff_stack *stack,
                                svx_tiff_reader **out)
{
    *out = NULL;
    SVX_SCRATCH(memory, ctx);
    svx_tiff_reader *reader = SVX_NEW_HOST(&memory, svx_tiff_reader, 1);
    decoder *decoders = SVX_NEW_HOST(&memory, decoder, (size_t)ctx->threads);
    SVX_TRY(memory.status);
    size_t row_bytes = (size_t)stack->shape[SVX_X] * svx_sample_bytes(stack->type);
    for (int thread = 0; thread < ctx->threads; thread++) {
        decoders[thread].band = SVX_NEW_HOST(&memory, uint8_t, stack->band_bytes);
        decoders[thread].row = SVX_NEW_HOST(&memory, uint8_t, row_bytes);
    }
    SVX_TRY(memory.status);

    *reader = (svx_tiff_reader){svx_arena_keep(&memory), path, stack, decoders};
    svx_status status = SVX_OK;
    for (int thread = 0; thread < ctx->threads && status == SVX_OK; thread++)
        status = open_handle(ctx, path, &decoders[thread].tiff);
    if (status != SVX_OK) svx_tiff_reader_close(reader);
    *out = status == SVX_OK ? reader : NULL;
    return status;
}

void svx_tiff_reader_close(svx_tiff_reader *reader)
{
    if (!reader) return;
    for (int thread = 0; thread < reader->memory.ctx->threads; thread++)
        if (reader->decoders[thread].tiff) TIFFClose(reader->decoders[thread].tiff);
    svx_arena_release(&reader->memory);
}

static bool read_bare(TIFF *tiff, uint64_t offset, size_t bytes, int bits, uint8_t *to)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(TIFFFileno(tiff), to + done, bytes - done, (off_t)(offset + done));
        if (got <= 0) return false;
        done += (size_t)got;
    }
    if (!TIFFIsByteSwapped(tiff)) return true;
    tmsize_t count = (tmsize_t)bytes / (bits / 8);
    if (bits == 16) TIFFSwabArrayOfShort((uint16_t *)to, count);
    if (bits == 24) TIFFSwabArrayOfTriples(to, count);
    if (bits == 32) TIFFSwabArrayOfLong((uint32_t *)to, count);
    if (bits == 64) TIFFSwabArrayOfLong8((uint64_t *)to, count);
    return true;
}

/* Decodes the piece whose corner is (y, x). Some codecs only warn of damage, and fill it in. */
static bool read_piece(const svx_tiff_stack *stack, TIFF *tiff, svx_tiff_page page, int64_t z,
                       int64_t y, int64_t x, uint8_t *to)
{
    bool tiled = TIFFIsTiled(tiff);
    int64_t rows = tiled ? page.piece_height : smaller(page.piece_height, page.height - y);
    tmsize_t bytes = rows * (tmsize_t)page.row_bytes;
    svx_tiff_forget();
    if (stack->is_packed)
        return read_bare(tiff, stack->offsets[z] + (size_t)y * page.row_bytes, (size_t)bytes,
                         page.type.bits, to);
    uint32_t piece = tiled ? TIFFComputeTile(tiff, (uint32_t)x, (uint32_t)y, 0, 0)
                           : TIFFComputeStrip(tiff, (uint32_t)y, 0);
    tmsize_t got = (tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, piece, to, bytes);
    return got == bytes && !svx_tiff_complaint()[0];
}

/* Widens the columns of `box` in one row of the band, whose first piece holds the first of them. */
static void gather_row(const decoder *d, svx_tiff_page page, svx_box box, int64_t row)
{
    const uint8_t *stored = d->band + (size_t)row * page.row_bytes;
    uint8_t *wide = d->row;
    for (int64_t x = box.begin[SVX_X]; x < box.end[SVX_X];) {
        int64_t first = x % page.piece_width;
        int64_t count = smaller(page.piece_width - first, box.end[SVX_X] - x);
        svx_samples_widen(page.type, stored, (size_t)first, (size_t)count, wide);
        stored += (size_t)page.piece_height * page.row_bytes;
        wide += (size_t)count * svx_sample_bytes(page.type);
        x += count;
    }
}

static bool visit_slice(const svx_tiff_reader *reader, int thread, svx_box box, int64_t z,
                        int64_t crop_top, svx_row_fn *visit, void *user)
{
    const svx_tiff_stack *stack = reader->stack;
    const decoder *d = &reader->decoders[thread];
    svx_tiff_forget();
    if (!stack->is_packed && !TIFFSetSubDirectory(d->tiff, stack->offsets[z])) return false;
    svx_tiff_page page = svx_tiff_describe_page(d->tiff);
    bool file_has_changed =
        page.height != stack->shape[SVX_Y] || page.width != stack->shape[SVX_X] ||
        page.band_bytes == 0 || page.band_bytes > (double)stack->band_bytes ||
        page.type.kind != stack->type.kind || page.type.bits != stack->type.bits;
    if (file_has_changed) return false;

    int64_t left = box.begin[SVX_X] / page.piece_width * page.piece_width;
    for (int64_t y = box.begin[SVX_Y]; y < box.end[SVX_Y];) {
        int64_t top = y / page.piece_height * page.piece_height;
        uint8_t *piece = d->band;
        for (int64_t x = left; x < box.end[SVX_X]; x += page.piece_width) {
            if (!read_piece(stack, d->tiff, page, z, top, x, piece)) return false;
            piece += (size_t)page.piece_height * page.row_bytes;
        }
        for (; y < smaller(top + page.piece_height, box.end[SVX_Y]); y++) {
            gather_row(d, page, box, y - top);
            visit(user, thread, z - crop_top, y - box.begin[SVX_Y], d->row);
        }
    }
    return true;
}

svx_status svx_tiff_reader_visit(svx_tiff_reader *reader, svx_box box, int64_t crop_top,
                                 svx_row_fn *visit, void *user)
{
    svx_context *ctx = reader->memory.ctx;
    int64_t first_damaged = box.end[SVX_Z];
#pragma omp parallel for num_threads(ctx->threads) schedule(dynamic)
    for (int64_t z = box.begin[SVX_Z]; z < box.end[SVX_Z]; z++) {
        if (visit_slice(reader, omp_get_thread_num(), box, z, crop_top, visit, user)) continue;
        const char *cause = svx_tiff_complaint();
#pragma omp critical
        if (z < first_damaged) {
            first_damaged = z;
            svx_set_message(ctx, "%s is damaged in slice %" PRId64 " (%s); copy or save it again",
                            reader->path, z, cause[0] ? cause : "its pixels cannot be read");
        }
    }
    return first_damaged < box.end[SVX_Z] ? SVX_ERR_INPUT : SVX_OK;
}
