/* A page that holds a whole volume (ImageDepth). libtiff sees only the strips of its first slice,
 * so the lists of pieces are read here, and it merely decodes them. */
#include "io/image/formats/tiff/file.h"

#include <sparvox/detail/portable.h>

uint64_t svx_tiff_piece_at(const svx_tiff_page *page, int plane, int64_t z, int64_t y, int64_t x)
{
    const int64_t edges[] = {page->depth, page->height, page->width}, place[] = {z, y, x};
    const int64_t steps[] = {page->piece_depth, page->piece_height, page->piece_width};
    uint64_t piece = (uint64_t)plane;
    for (int axis = 0; axis < 3; axis++)
        piece = piece * svx_divide_up((size_t)edges[axis], (size_t)steps[axis]) +
                (uint64_t)(place[axis] / steps[axis]);
    return piece;
}

/* An entry of a directory is a tag, a type, a count, and either the values or their place. */
static bool find_list(int descriptor, svx_tiff_directory directory, uint64_t strip_tag,
                      uint64_t tile_tag, uint64_t pieces, svx_tiff_list *list)
{
    size_t word = directory.word_bytes;
    bool big_endian = directory.is_big_endian;
    for (uint64_t at = directory.entries; at < directory.link; at += 4 + 2 * word) {
        uint64_t tag = 0, type = 0, count = 0;
        if (!svx_tiff_read_number(descriptor, at, 2, big_endian, &tag)) return false;
        if (tag != strip_tag && tag != tile_tag) continue;
        if (!svx_tiff_read_number(descriptor, at + 2, 2, big_endian, &type) ||
            !svx_tiff_read_number(descriptor, at + 4, word, big_endian, &count) || count != pieces)
            return false;
        *list = (svx_tiff_list){at + 4 + word, (size_t)TIFFDataWidth((TIFFDataType)type)};
        return list->entry_bytes > 0 &&
               (count * list->entry_bytes <= word ||
                svx_tiff_read_number(descriptor, list->at, word, big_endian, &list->at));
    }
    return false;
}

bool svx_tiff_find_piece_lists(TIFF *tiff, int descriptor, svx_tiff_page page,
                               svx_tiff_piece_lists *lists)
{
    svx_tiff_directory directory = svx_tiff_locate_directory(tiff, descriptor);
    lists->pieces = svx_tiff_piece_at(&page, page.is_planar ? page.samples : 1, 0, 0, 0);
    lists->is_big_endian = directory.is_big_endian;
    return find_list(descriptor, directory, TIFFTAG_STRIPOFFSETS, TIFFTAG_TILEOFFSETS,
                     lists->pieces, &lists->offsets) &&
           find_list(descriptor, directory, TIFFTAG_STRIPBYTECOUNTS, TIFFTAG_TILEBYTECOUNTS,
                     lists->pieces, &lists->lengths);
}

static bool look_up(int descriptor, svx_tiff_list list, bool is_big_endian, uint64_t piece,
                    uint64_t *number)
{
    return svx_tiff_read_number(descriptor, list.at + piece * list.entry_bytes, list.entry_bytes,
                                is_big_endian, number);
}

bool svx_tiff_look_up_piece(int descriptor, const svx_tiff_piece_lists *lists, uint64_t piece,
                            uint64_t *offset, uint64_t *bytes)
{
    return look_up(descriptor, lists->offsets, lists->is_big_endian, piece, offset) &&
           look_up(descriptor, lists->lengths, lists->is_big_endian, piece, bytes);
}
