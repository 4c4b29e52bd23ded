/* From voxels to the first coarse level: one row for each connected piece of a cell. A piece is
 * recorded as 256 times its cell, plus its corners. */
#ifndef SVX_KERNELS_CELLS_KERNELS_H
#define SVX_KERNELS_CELLS_KERNELS_H

#include "kernels/launch/launch.h"
#include "kernels/multigrid/graph_shared.h"
#include "kernels/network/cells_shared.h"

SVX_MAP(find_strongest_voxel_links, svx_side side; float *strongest;)
{
    svx_chunk chunk = a.side.stencil.chunks[i / SVX_CHUNK_ROWS];
    svx_slots slots = svx_slots_of(a.side.stencil, i);
    float strongest = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        if (svx_slot(slots, dir) < SVX_SLOT_WINDOW) continue;
        uint32_t source = svx_source_in(a.side.stencil, chunk, svx_slot(slots, dir));
        float weight =
            (float)(a.side.form == SVX_STORED
                        ? a.side.stored[(size_t)dir * a.side.stencil.rows + i]
                        : svx_conductance(a.side.conductances, a.side.material[i],
                                          SVX_TO_MATERIAL + a.side.their_material[source], dir));
        strongest = weight > strongest ? weight : strongest;
    }
    a.strongest[i] = strongest;
}

/* The corners with a strong link along `axis` inside the cell. */
SVX_FN unsigned svx_corners_joined(svx_cells cells, size_t cell, unsigned present, int axis)
{
    unsigned joined = present & svx_mirror_corners(present, axis);
    if (cells.form == SVX_PLAIN) return joined;
    for (unsigned rest = joined & SVX_RED_CORNERS; rest; rest &= rest - 1) {
        int corner = svx_lowest_bit(rest), other = corner ^ svx_corner_step(axis);
        uint32_t red = svx_corner_row(cells, cell, corner),
                 black = svx_corner_row(cells, cell, other);
        float weight =
            svx_corner_link(cells, corner, red, svx_corner_direction(corner, axis, false), black);
        if (!svx_is_strong(weight, cells.theta, cells.red.strongest[red],
                           cells.black.strongest[black]))
            joined &= ~(1U << corner | 1U << other);
    }
    return joined;
}

/* Per cell. Without `pieces` it only counts them, into `first`. */
SVX_MAP(split_cells, svx_cells cells; uint32_t * first; uint64_t * pieces;)
{
    unsigned rest = svx_corners_present(a.cells, i), joined[3];
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        joined[axis] = svx_corners_joined(a.cells, i, rest, axis);
    }
    uint32_t next = a.pieces ? a.first[i] : 0;
    for (; rest; next++) {
        unsigned piece = rest & (~rest + 1);
        for (unsigned before = 0; piece != before && piece != rest;) {
            before = piece;
            SVX_UNROLL for (int axis = 0; axis < 3; axis++)
            {
                piece |= svx_mirror_corners(piece & joined[axis], axis);
            }
        }
        rest ^= piece;
        if (a.pieces) a.pieces[next] = (uint64_t)i << 8 | piece;
    }
    if (!a.pieces) a.first[i] = next;
}

/* Per piece: becomes its voxels' parent, and counts the red ones. */
SVX_MAP(adopt_voxels, svx_cells cells; const uint64_t *pieces; uint32_t * member_counts;)
{
    uint64_t piece = a.pieces[i];
    SVX_UNROLL for (int corner = 0; corner < SVX_CORNERS; corner++)
    {
        uint32_t *parent = svx_colour_of(a.cells, corner).parent;
        if (piece >> corner & 1) parent[svx_corner_row(a.cells, piece >> 8, corner)] = (uint32_t)i;
    }
    a.member_counts[i] = svx_popcount(piece & SVX_RED_CORNERS);
}

/* The links from a piece into one cell, summed by the piece that they reach, of which there are at
 * most four. Its arrays are indexed by constants alone, so they stay in registers. */
typedef struct svx_bundle {
    uint32_t from, length, column[4];
    float weight[4];
} svx_bundle;

/* Leaves out links that carry nothing: those between spacers, and those round a ring of two. */
SVX_FN void svx_bundle_add(svx_bundle *bundle, uint32_t column, float weight)
{
    bool placed = column == bundle->from || weight == 0;
    SVX_UNROLL for (uint32_t k = 0; k < 4; k++)
    {
        if (placed || (k < bundle->length && bundle->column[k] != column)) continue;
        bundle->weight[k] += weight;
        bundle->column[k] = column;
        bundle->length += k == bundle->length;
        placed = true;
    }
}

/* Adds the links along `axis` from the corners `contacts` of `cell` into the cell `there`. With one
 * material, two contacts side by side reach the same piece, so all but a diagonal pair go as one.
 */
SVX_FN void svx_bundle_links(svx_bundle *bundle, svx_cells cells, size_t cell, unsigned contacts,
                             int axis, bool outward, size_t there)
{
    bool plain = cells.form == SVX_PLAIN;
    bool as_one = plain && (contacts & SVX_RED_CORNERS) && (contacts & ~SVX_RED_CORNERS);
    for (unsigned rest = contacts; rest; rest = as_one ? 0 : rest & (rest - 1)) {
        int corner = svx_lowest_bit(rest), other = corner ^ svx_corner_step(axis);
        uint32_t source = svx_corner_row(cells, there, other);
        float weight = as_one ? (float)svx_popcount(contacts) : 1;
        if (!plain)
            weight = svx_corner_link(cells, corner, svx_corner_row(cells, cell, corner),
                                     svx_corner_direction(corner, axis, outward), source);
        svx_bundle_add(bundle, svx_colour_of(cells, other).parent[source], weight);
    }
}

/* Returns the slot after the last one used. Writes nothing if the links have no arrays yet. */
SVX_FN uint32_t svx_bundle_store(svx_bundle bundle, svx_links links, uint32_t next)
{
    SVX_UNROLL for (uint32_t k = 0; k < 4; k++)
    {
        if (!links.column || k >= bundle.length) break;
        links.column[next + k] = bundle.column[k];
        links.weight[next + k] = bundle.weight[k];
    }
    return next + bundle.length;
}

/* Stores the links of the piece `row` from slot `next` on, and returns the slot after them. */
SVX_FN uint32_t svx_link_piece(svx_cells cells, uint32_t row, uint64_t piece, svx_links links,
                               uint32_t next)
{
    size_t cell = piece >> 8;
    unsigned corners = piece & 0xff;
    if (cells.form != SVX_PLAIN) {
        svx_bundle weak = {row, 0, {0}, {0}};
        unsigned others = svx_corners_present(cells, cell) & ~corners;
        for (int axis = 0; others && axis < 3; axis++)
            svx_bundle_links(&weak, cells, cell, corners & svx_mirror_corners(others, axis), axis,
                             false, cell);
        next = svx_bundle_store(weak, links, next);
    }
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        size_t there = svx_cell_beside(cells.blocks, cell, dir);
        unsigned contacts = corners & svx_corners_facing(dir) &
                            svx_mirror_corners(svx_corners_present(cells, there), dir / 2);
        if (!links.column && cells.form == SVX_PLAIN) {
            /* Room for a diagonal pair to reach two pieces saves looking at any. */
            bool one_colour = !(contacts & SVX_RED_CORNERS) | !(contacts & ~SVX_RED_CORNERS);
            next += one_colour ? svx_popcount(contacts) : 1;
            continue;
        }
        svx_bundle bundle = {row, 0, {0}, {0}};
        svx_bundle_links(&bundle, cells, cell, contacts, dir / 2, true, there);
        next = svx_bundle_store(bundle, links, next);
    }
    return next;
}

SVX_FN float svx_piece_leak(svx_cells cells, uint64_t piece)
{
    size_t cell = piece >> 8, word = svx_corner_word(cell, 0);
    float leak = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        if (!(cells.held_faces >> dir & 1)) continue;
        unsigned held = svx_corners_in(cell, svx_on_face(cells.blocks, word, dir),
                                       svx_on_face(cells.blocks, word + 1, dir));
        for (held &= (unsigned)piece; held; held &= held - 1) {
            int corner = svx_lowest_bit(held);
            leak += cells.form == SVX_PLAIN
                        ? SVX_PLAIN_HELD
                        : svx_corner_link(cells, corner, svx_corner_row(cells, cell, corner), dir,
                                          SVX_NONE);
        }
    }
    for (unsigned rest = cells.red.leak ? piece & 0xff : 0; rest; rest &= rest - 1) {
        int corner = svx_lowest_bit(rest);
        leak += (float)svx_colour_of(cells, corner).leak[svx_corner_row(cells, cell, corner)];
    }
    return leak;
}

SVX_MAP(count_piece_links, svx_cells cells; const uint64_t *pieces; uint32_t * room;)
{
    svx_links none = {NULL, NULL, NULL, NULL, NULL, NULL};
    a.room[i] = svx_link_piece(a.cells, (uint32_t)i, a.pieces[i], none, 0);
}

SVX_MAP(link_pieces, svx_cells cells; const uint64_t *pieces; svx_links coarse;
        svx_aggregates reds;)
{
    uint64_t piece = a.pieces[i], cell = piece >> 8,
             key = a.cells.blocks.keys[cell / SVX_BLOCK_CELLS];
    uint32_t start = a.coarse.start[i];
    a.coarse.length[i] = svx_link_piece(a.cells, (uint32_t)i, piece, a.coarse, start) - start;
    a.coarse.leak[i] = svx_piece_leak(a.cells, piece);
    a.coarse.cell[i] = key << 6 | svx_morton(cell / 16 % 4, cell / 4 % 4, cell % 4);

    uint32_t *member = a.reds.member + a.reds.start[i];
    SVX_UNROLL for (int corner = 0; corner < SVX_CORNERS; corner++)
    {
        if ((piece & SVX_RED_CORNERS) >> corner & 1)
            *member++ = svx_corner_row(a.cells, cell, corner);
    }
}

#endif
