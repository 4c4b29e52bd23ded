/* How a kernel finds a voxel's neighbours and its coordinates. Not part of the API.
 *
 * A rank's voxels, in order, are its rows. Opposite neighbours form a line: 3 for the faces, and
 * more for a larger reach. Each line gives a row one byte per side. Most neighbours are a few
 * rows away, and the byte is that distance; the others are listed, and the byte says where. */
#ifndef SVX_DETAIL_LINKS_H
#define SVX_DETAIL_LINKS_H

#include <sparvox/detail/block.h>
#include <sparvox/detail/reach.h>

enum {
    SVX_GROUP_ROWS = 32,  /* share a list */
    SVX_BATCH_ROWS = 512, /* are the smallest unit of work */
    SVX_LINK_ABSENT = 0,
    SVX_LINK_FAR = 256 - 2 * SVX_GROUP_ROWS /* plus the place in the group's list */
};

typedef struct svx_line {
    const uint16_t *codes; /* per row of whole groups: down in the low byte, up in the high one */
    const uint32_t *lists; /* per group: where its list begins in `far` */
    const uint32_t *far;
    /* On the CPU, for each entry of `far`: the row within the batch whose neighbour it is, plus
     * SVX_BATCH_ROWS for the upward side. */
    const uint16_t *seekers;
} svx_line;

typedef struct svx_links_view {
    uint32_t rows;
    uint32_t absent; /* where every field keeps its background */
    svx_line line[SVX_LINES];
    const svx_line *outer; /* SVX_OUTER_LINES more, in back-end memory, for the wide box */
    const uint32_t *words; /* per group: the mask word of its first row */
    const uint64_t *keys, *masks;
    const uint32_t *offsets;
} svx_links_view;

/* Tells the GPU that the kernel writes nothing there, so that it may load ahead of its stores. */
#ifdef __CUDA_ARCH__
#define SVX_READ(address) __ldg(address)
#else
#define SVX_READ(address) (*(address))
#endif

/* Keeps nvcc from spreading one multiply-add for an address over several 64-bit additions. Wide
 * stencils are bound by such instructions. */
#ifdef __CUDA_ARCH__
#define SVX_KEEP_WHOLE(constraint, value) asm("" : constraint(value))
#else
#define SVX_KEEP_WHOLE(constraint, value)
#endif

/* What a line holds for one row. */
typedef struct svx_link {
    uint32_t codes, list;
} svx_link;

SVX_FN svx_line svx_line_for(const svx_links_view *links, int step)
{
    int line = svx_line_of(step);
    return line < SVX_LINES ? links->line[line] : links->outer[line - SVX_LINES];
}

SVX_FN svx_link svx_link_of(const svx_links_view *links, uint32_t row, int step)
{
    svx_line line = svx_line_for(links, step);
    uint32_t group = row / SVX_GROUP_ROWS;
    SVX_KEEP_WHOLE("+r", group);
    svx_link link = {SVX_READ(line.codes + row), SVX_READ(line.lists + group)};
    return link;
}

SVX_FN uint32_t svx_decode(const svx_links_view *links, uint32_t row, int step, svx_link link)
{
    const uint32_t *list = svx_line_for(links, step).far + link.list;
    SVX_KEEP_WHOLE("+l", list);
    uint32_t code = step < 0 ? link.codes & 0xff : link.codes >> 8;
    uint32_t found = code == SVX_LINK_ABSENT ? links->absent : step < 0 ? row - code : row + code;
    if (code >= SVX_LINK_FAR) found = SVX_READ(list + ((size_t)code - SVX_LINK_FAR));
    return found;
}

/* The row, ghost or `absent` at a `step` other than 0 from `row`. */
SVX_FN uint32_t svx_follow(const svx_links_view *links, uint32_t row, int step)
{
    return svx_decode(links, row, step, svx_link_of(links, row, step));
}

/* Voxel (z, y, x) of block b is bit 8 y + x of word 8 b + z. */
typedef struct svx_spot {
    uint32_t word;
    int bit;
} svx_spot;

/* The position of the set bit that has `below` others below it. */
SVX_FN int svx_select_bit(uint64_t bits, uint32_t below)
{
    int bit = 0;
    SVX_UNROLL for (int width = 32; width > 0; width /= 2)
    {
        uint32_t count = svx_popcount(bits >> bit & ((UINT64_C(1) << width) - 1));
        bit += count <= below ? width : 0;
        below -= count <= below ? count : 0;
    }
    return bit;
}

SVX_FN svx_spot svx_spot_of(const svx_links_view *links, uint32_t row)
{
    uint32_t word = SVX_READ(links->words + row / SVX_GROUP_ROWS);
    while (SVX_READ(links->offsets + word + 1) <= row) word++;
    svx_spot spot = {
        word, svx_select_bit(SVX_READ(links->masks + word), row - SVX_READ(links->offsets + word))};
    return spot;
}

#endif
