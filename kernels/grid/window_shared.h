/* A window is a dense copy of one block and its surroundings, as 16 x 16 x 16 bits, for work that
 * looks further than a grid's ghosts reach. The box's faces are mirrors, and periodic axes wrap. In
 * a refined grid it shows the voxels of the scan, so the block's own fill less than eight places
 * along each axis. */
#ifndef SVX_KERNELS_WINDOW_SHARED_H
#define SVX_KERNELS_WINDOW_SHARED_H

#include "kernels/grid/word_shared.h"

enum { SVX_WINDOW_EDGE = 16, SVX_WINDOW_MARGIN = 4, SVX_PLANE_WORDS = 4 };

/* One of a window's 16 planes across z. The voxel (y, x) is bit 16 y + x. */
typedef struct svx_plane {
    uint64_t words[SVX_PLANE_WORDS];
} svx_plane;

/* Defines an operation that goes word by word. */
#define SVX_PLANE_OPERATION(name, expression)                                                      \
    SVX_FN svx_plane name(svx_plane a, svx_plane b)                                                \
    {                                                                                              \
        SVX_UNROLL for (int k = 0; k < SVX_PLANE_WORDS; k++) a.words[k] = (expression);            \
        return a;                                                                                  \
    }
SVX_PLANE_OPERATION(svx_both, a.words[k] & b.words[k])
SVX_PLANE_OPERATION(svx_either, a.words[k] | b.words[k])
SVX_PLANE_OPERATION(svx_without, a.words[k] & ~b.words[k])

SVX_FN svx_plane svx_not(svx_plane plane)
{
    SVX_UNROLL for (int k = 0; k < SVX_PLANE_WORDS; k++) plane.words[k] = ~plane.words[k];
    return plane;
}

/* At each place, the bit that lies (dy, dx) from it; not both are 0. Each such step spoils one more
 * row and column at the plane's border. */
SVX_FN svx_plane svx_seen_at(svx_plane plane, int dy, int dx)
{
    int shift = SVX_WINDOW_EDGE * dy + dx;
    svx_plane seen;
    SVX_UNROLL for (int k = 0; k < SVX_PLANE_WORDS; k++)
    {
        uint64_t before = plane.words[(k + SVX_PLANE_WORDS - 1) % SVX_PLANE_WORDS];
        uint64_t after = plane.words[(k + 1) % SVX_PLANE_WORDS];
        seen.words[k] = shift > 0 ? plane.words[k] >> shift | after << (64 - shift)
                                  : plane.words[k] << -shift | before >> (64 + shift);
    }
    return seen;
}

/* The places with a bit set one step of (dy, dx) from them, forwards or backwards. */
SVX_FN svx_plane svx_on_either_side(svx_plane plane, int dy, int dx)
{
    return svx_either(svx_seen_at(plane, dy, dx), svx_seen_at(plane, -dy, -dx));
}

/* Each bit becomes a cross of five, or a square of nine. */
SVX_FN svx_plane svx_grown_to_cross(svx_plane plane)
{
    return svx_either(plane,
                      svx_either(svx_on_either_side(plane, 1, 0), svx_on_either_side(plane, 0, 1)));
}

SVX_FN svx_plane svx_grown_to_square(svx_plane plane)
{
    svx_plane rows = svx_either(plane, svx_on_either_side(plane, 0, 1));
    return svx_either(rows, svx_on_either_side(rows, 1, 0));
}

/* Row `y` from column `x` on, in the lowest bits. Other rows follow it. */
SVX_FN uint32_t svx_plane_bits(const svx_plane *plane, int y, int x)
{
    return (uint32_t)(plane->words[y >> 2] >> (SVX_WINDOW_EDGE * (y & 3) + x));
}

/* The windows of the owned blocks from `first` on. */
typedef struct svx_windows_view {
    const svx_plane *planes;
    const uint64_t *keys; /* of all the owned blocks */
    size_t first;
    int refine;
} svx_windows_view;

/* Along one axis, the first voxel of a block is `lead` parts into a voxel of the scan. */
SVX_FN int svx_window_lead(svx_windows_view windows, size_t window, int axis)
{
    if (windows.refine == 1) return 0;
    return (int)(svx_block_origin(windows.keys[windows.first + window], axis) % windows.refine);
}

/* The place in its window of the block's voxel `within`. */
SVX_FN int svx_window_place(svx_windows_view windows, int lead, int within)
{
    return SVX_WINDOW_MARGIN + (windows.refine == 1 ? within : (lead + within) / windows.refine);
}

/* The plane that shows a `word` of the windows' blocks. */
SVX_FN size_t svx_plane_of_word(svx_windows_view windows, size_t word)
{
    size_t window = word / SVX_BLOCK_WORDS;
    int lead = svx_window_lead(windows, window, 0), z = (int)(word % SVX_BLOCK_WORDS);
    return window * SVX_WINDOW_EDGE + (size_t)svx_window_place(windows, lead, z);
}

/* The voxels of a block's word that a `plane` of its window shows as set. */
SVX_FN uint64_t svx_window_word(svx_windows_view windows, size_t window, const svx_plane *plane)
{
    uint64_t word = 0;
    if (windows.refine == 1) {
        SVX_UNROLL for (int y = 0; y < SVX_BLOCK_EDGE; y++)
        {
            uint64_t row = svx_plane_bits(plane, SVX_WINDOW_MARGIN + y, SVX_WINDOW_MARGIN);
            word |= (row & SVX_FIRST_ROW) << SVX_BLOCK_EDGE * y;
        }
        return word;
    }
    svx_plane copy = *plane; /* indexed at run time, which keeps it out of a GPU's registers */
    int lead_y = svx_window_lead(windows, window, 1), lead_x = svx_window_lead(windows, window, 2);
    for (int y = 0; y < SVX_BLOCK_EDGE; y++) {
        uint64_t row = svx_plane_bits(&copy, svx_window_place(windows, lead_y, y), 0);
        for (int x = 0; x < SVX_BLOCK_EDGE; x++)
            word |= (row >> svx_window_place(windows, lead_x, x) & 1) << (SVX_BLOCK_EDGE * y + x);
    }
    return word;
}

/* Sixteen places touch three blocks, or four where a periodic axis ends in a thin one. */
enum { SVX_WINDOW_BLOCKS = 4 };

/* The scan's blocks that a window touches along one axis. */
typedef struct svx_window_span {
    uint64_t key_part[SVX_WINDOW_BLOCKS]; /* a key is the sum of one for each axis */
    uint8_t source[SVX_WINDOW_EDGE];      /* 8 times a place's block, plus its place in that */
    int count;
} svx_window_span;

/* Where a window's bits come from. */
typedef struct svx_window_plan {
    svx_window_span spans[3];
    uint32_t block[SVX_WINDOW_BLOCKS][SVX_WINDOW_BLOCKS][SVX_WINDOW_BLOCKS]; /* or SVX_NONE */
} svx_window_plan;

#endif
