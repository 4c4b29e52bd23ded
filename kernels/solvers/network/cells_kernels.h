/* From voxels to the first coarse level: one row for each connected piece of a cell. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_CELLS_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_CELLS_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/solvers/multigrid/graph_shared.h"
#include "kernels/solvers/network/cells_shared.h"

SVX_MAP(find_strongest_voxel_links, svx_side side; float *strongest;)
{
    svx_chunk chunk = a.side.gather.chunks[i / SVX_CHUNK_ROWS];
    svx_slots slots = svx_slots_of(a.side.gather, i);
    float strongest = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        if (svx_slot(slots, dir) < SVX_SLOT_WINDOW) continue;
        uint32_t source = svx_source_in(a.side.gather, chunk, svx_slot(slots, dir));
        float weight =
            (float)(a.side.form == SVX_STORED
                        ? a.side.stored[(size_t)dir * a.side.gather.rows + i]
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

/* Per pair of words, which hold 16 cells. */
SVX_MAP(find_corners, const uint64_t *red, *black; uint8_t * present;)
{
    uint64_t lower = a.red[2 * i] | a.black[2 * i], upper = a.red[2 * i + 1] | a.black[2 * i + 1];
    SVX_UNROLL for (size_t cell = 0; cell < 16; cell++)
    {
        a.present[16 * i + cell] = (uint8_t)svx_corners_in(cell, lower, upper);
    }
}

/* Per owned cell. Without `pieces` it only counts them, into `first`. */
SVX_MAP(split_cells, svx_cells cells;)
{
    unsigned rest = a.cells.present[i], joined[3];
    uint32_t next = a.cells.pieces ? a.cells.first[i] : 0;
    if (rest && a.cells.pieces && a.cells.first[i + 1] == next + 1) {
        a.cells.pieces[next] = (uint64_t)i << 8 | rest;
        return;
    }
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        joined[axis] = rest ? svx_corners_joined(a.cells, i, rest, axis) : 0;
    }
    for (; rest; next++) {
        unsigned piece = rest & (~rest + 1), before = 0;
        do {
            before = piece;
            SVX_UNROLL for (int axis = 0; axis < 3; axis++)
            {
                piece |= svx_mirror_corners(piece & joined[axis], axis);
            }
        } while (piece != before && piece != rest);
        rest ^= piece;
        if (a.cells.pieces) a.cells.pieces[next] = (uint64_t)i << 8 | piece;
    }
    if (!a.cells.pieces) a.cells.first[i] = next;
}

/* Per piece: becomes its voxels' parent. */
SVX_MAP(adopt_voxels, svx_cells cells;)
{
    uint64_t piece = a.cells.pieces[i];
    SVX_UNROLL for (int corner = 0; corner < SVX_CORNERS; corner++)
    {
        uint32_t *parent = SVX_OF_COLOUR(a.cells, corner, parent);
        if (piece >> corner & 1) parent[svx_corner_row(a.cells, piece >> 8, corner)] = (uint32_t)i;
    }
}

typedef struct svx_piece {
    uint32_t row;
    unsigned corners;
} svx_piece;

/* The piece of `cell` that holds the first of `corners`, with those of them that it holds. */
SVX_FN svx_piece svx_first_piece(svx_cells cells, size_t cell, unsigned corners)
{
    svx_piece piece = {SVX_NONE, 0};
    if (cell < cells.owned) {
        piece.row = cells.first[cell];
        while (!(cells.pieces[piece.row] & corners & (~corners + 1))) piece.row++;
        piece.corners = (unsigned)cells.pieces[piece.row] & corners;
        return piece;
    }
    for (; corners; corners &= corners - 1) {
        int corner = svx_lowest_bit(corners);
        uint32_t row = SVX_OF_COLOUR(cells, corner, parent)[svx_corner_row(cells, cell, corner)];
        if (piece.row == SVX_NONE) piece.row = row;
        if (piece.row == row) piece.corners |= 1U << corner;
    }
    return piece;
}

/* The sum of the links along `axis` from `cell` to the corners `reached` of the cell `there`. */
SVX_FN float svx_links_between(svx_cells cells, size_t cell, size_t there, unsigned reached,
                               int axis, bool outward)
{
    if (cells.form == SVX_PLAIN) return (float)svx_popcount(reached);
    float weight = 0;
    for (; reached; reached &= reached - 1) {
        int other = svx_lowest_bit(reached), corner = other ^ svx_corner_step(axis);
        weight += svx_corner_link(cells, corner, svx_corner_row(cells, cell, corner),
                                  svx_corner_direction(corner, axis, outward),
                                  svx_corner_row(cells, there, other));
    }
    return weight;
}

/* Links the piece `row` to each piece of the cell `there` that its corners `from` reach, which
 * inside its own cell may be along any axis. Returns the slot after the last one used. If the links
 * have no arrays yet, it only makes room. */
SVX_FN uint32_t svx_link_to_cell(svx_cells cells, uint32_t row, size_t cell, unsigned from,
                                 size_t there, int dir, svx_links links, uint32_t next)
{
    bool inside = dir == SVX_DIRECTIONS;
    unsigned along[3], present = cells.present[there] & (inside ? ~from : ~0U);
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        along[axis] = inside || axis == dir / 2 ? svx_mirror_corners(from, axis) & present : 0;
    }
    unsigned rest = along[0] | along[1] | along[2];
    /* With one material, two corners side by side are in one piece, and a diagonal pair may not be.
     */
    if (!links.column && cells.form == SVX_PLAIN) {
        bool one_colour = !(rest & SVX_RED_CORNERS) | !(rest & ~SVX_RED_CORNERS);
        return next + (uint32_t)svx_choose(one_colour, svx_popcount(rest), 1);
    }
    while (rest) {
        svx_piece piece = svx_first_piece(cells, there, rest);
        rest ^= piece.corners;
        if (links.column) {
            float weight = 0;
            SVX_UNROLL for (int axis = 0; axis < 3; axis++)
            {
                if (inside || axis == dir / 2)
                    weight += svx_links_between(cells, cell, there, along[axis] & piece.corners,
                                                axis, !inside);
            }
            /* Links between spacers carry nothing, nor do those round a ring of two. */
            if (piece.row == row || (cells.form != SVX_PLAIN && weight == 0)) continue;
            links.column[next] = piece.row;
            links.weight[next] = weight;
        }
        next++;
    }
    return next;
}

/* Stores the links of the piece `row` from slot `next` on, and returns the slot after them. */
SVX_FN uint32_t svx_link_piece(svx_cells cells, uint32_t row, svx_links links, uint32_t next)
{
    size_t cell = cells.pieces[row] >> 8;
    unsigned corners = cells.pieces[row] & 0xff;
    if (cells.form != SVX_PLAIN)
        next = svx_link_to_cell(cells, row, cell, corners, cell, SVX_DIRECTIONS, links, next);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        next = svx_link_to_cell(cells, row, cell, corners & svx_corners_facing(dir),
                                svx_cell_beside(cells.blocks, cell, dir), dir, links, next);
    }
    return next;
}

SVX_FN float svx_piece_leak(svx_cells cells, uint64_t piece)
{
    size_t cell = piece >> 8, word = svx_corner_word(cell, 0);
    float leak = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        if (!(cells.held_faces >> dir & 1) ||
            cells.present[svx_cell_beside(cells.blocks, cell, dir)])
            continue;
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
        leak += (float)SVX_OF_COLOUR(cells, corner, leak)[svx_corner_row(cells, cell, corner)];
    }
    return leak;
}

SVX_MAP(size_pieces, svx_cells cells; uint32_t * room, *reds;)
{
    svx_links none = {NULL, NULL, NULL, NULL, NULL, NULL};
    a.room[i] = svx_link_piece(a.cells, (uint32_t)i, none, 0);
    a.reds[i] = svx_popcount(a.cells.pieces[i] & SVX_RED_CORNERS);
}

SVX_MAP(link_pieces, svx_cells cells; svx_links coarse; svx_aggregates reds;)
{
    uint64_t piece = a.cells.pieces[i], cell = piece >> 8,
             key = a.cells.blocks.keys[cell / SVX_BLOCK_CELLS];
    uint32_t start = a.coarse.start[i];
    a.coarse.length[i] = svx_link_piece(a.cells, (uint32_t)i, a.coarse, start) - start;
    a.coarse.leak[i] = svx_piece_leak(a.cells, piece);
    a.coarse.cell[i] = key << 6 | svx_morton(cell / 16 % 4, cell / 4 % 4, cell % 4);

    uint32_t *member = a.reds.member + a.reds.start[i];
    for (unsigned rest = piece & SVX_RED_CORNERS; rest; rest &= rest - 1) {
        int corner = svx_lowest_bit(rest);
        *member++ = svx_number_of(a.cells.red.voxels, svx_corner_word(cell, corner),
                                  svx_corner_bit(cell, corner));
    }
}

#endif
