/* Reads slices that are PNG or BMP files. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "io/image/formats/picture/picture.h"

static svx_status open_pictures(svx_reading *reading)
{
    reading->state =
        svx_arena_take(reading->arena, SVX_MEMORY_HOST, (size_t)reading->arena->ctx->threads,
                       svx_picture_thread_bytes(reading));
    return reading->arena->status;
}

static bool read_picture(const svx_reading *reading, int thread, int64_t z, svx_words *message)
{
    const char *file = svx_slice_file(reading->path, reading->layout, z);
    svx_decoding d = {reading, thread, z, open(file, O_RDONLY | O_CLOEXEC),
                      .buffer = (uint8_t *)reading->state +
                                (size_t)thread * svx_picture_thread_bytes(reading)};
    if (d.descriptor < 0) {
        svx_words_add(message, "%s cannot be opened on rank %d: %s", file,
                      reading->arena->ctx->rank, strerror(errno));
        return false;
    }
    svx_words cause = {""};
    bool is_png = strncmp(reading->layout->format, "png", 3) == 0;
    bool ok = is_png ? svx_decode_png(&d, &cause) : svx_decode_bmp(&d);
    close(d.descriptor);
    if (!ok)
        svx_words_add(message, "%s is damaged (%s); copy or save it again", file,
                      cause.text[0] ? cause.text : "it has changed, or lacks pixels");
    else if (d.is_coloured)
        svx_complain_of_colours(file, reading->layout->pages.compared, message);
    return ok && !d.is_coloured;
}

const svx_reader svx_picture_reader = {open_pictures, NULL, read_picture, NULL};
