/* Setting up a network, and moving values between the grid's voxels and those of one colour. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_ASSEMBLY_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_ASSEMBLY_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_part_shared.h"
#include "kernels/solvers/network/network_shared.h"

#define SVX_EVEN_SQUARES UINT64_C(0xaa55aa55aa55aa55)

/* The places in a word that lie just past the end of `axis`, if that has an odd period. */
SVX_FN uint64_t svx_auxiliary_places(svx_blocks_view blocks, size_t word, int axis)
{
    if (!blocks.periodic[axis] || blocks.shape[axis] % 2 == 0) return 0;
    return svx_in_layer(blocks, word, axis, blocks.shape[axis]);
}

/* Per word. Also puts an auxiliary node after each voxel that ends an odd period. */
SVX_MAP(split_colours, svx_blocks_view blocks; const uint64_t *masks; uint64_t * red, *black;)
{
    uint64_t own = a.masks[i], below = i % 2 ? a.masks[i - 1] : 0;
    uint64_t all = own | (below & svx_auxiliary_places(a.blocks, i, 0)) |
                   (own << 8 & svx_auxiliary_places(a.blocks, i, 1)) |
                   (own << 1 & svx_auxiliary_places(a.blocks, i, 2));
    uint64_t even = i % 2 ? ~SVX_EVEN_SQUARES : SVX_EVEN_SQUARES;
    a.red[i] = all & even;
    a.black[i] = all & ~even;
}

/* Per ghost word. */
SVX_MAP(add_auxiliaries_to_rim, svx_blocks_view blocks; size_t owned_words; const uint64_t *rim;
        uint64_t * wider;)
{
    size_t word = a.owned_words + i;
    a.wider[i] = a.rim[i] | svx_auxiliary_places(a.blocks, word, 0) |
                 svx_auxiliary_places(a.blocks, word, 1) | svx_auxiliary_places(a.blocks, word, 2);
}

/* Per word. Gives the rows that lie against the box's `faces` their Dirichlet slots. */
SVX_MAP(set_dirichlet_slots, svx_blocks_view blocks; svx_numbering_view rows; unsigned faces;
        svx_gather_table gather;)
{
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        uint64_t rest = a.faces >> dir & 1 ? a.rows.masks[i] & svx_on_face(a.blocks, i, dir) : 0;
        for (; rest; rest &= rest - 1)
            a.gather.slots[dir / 2][svx_number_of(a.rows, i, svx_lowest_bit(rest))] |=
                (uint32_t)(SVX_SLOT_DIRICHLET + dir) << dir % 2 * 16;
    }
}

/* Per word. A voxel's conductivity is `values[n]`, or if `phase` is given `values[phase[n]]`, or
 * with neither 1. An auxiliary node gets the marker -1 - its axis in place of a resistivity. */
SVX_MAP(take_resistivities, svx_blocks_view blocks; svx_numbering_view all, some;
        const double *values; const uint8_t *phase; double *resistivity;)
{
    size_t next = a.some.offsets[i];
    uint64_t along_y = svx_auxiliary_places(a.blocks, i, 1),
             along_x = svx_auxiliary_places(a.blocks, i, 2);
    for (uint64_t rest = a.some.masks[i]; rest; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        size_t n = svx_number_of(a.all, i, bit);
        if (a.all.masks[i] >> bit & 1)
            a.resistivity[next++] = a.values ? 1 / a.values[a.phase ? a.phase[n] : n] : 1;
        else
            a.resistivity[next++] = along_x >> bit & 1 ? -3 : along_y >> bit & 1 ? -2 : -1;
    }
}

/* Of one colour's half voxels, by the direction of the face that they lead to. */
typedef struct svx_resistivities {
    const double *to[SVX_DIRECTIONS];
} svx_resistivities;

/* Per row. Two half voxels in series lie between neighbours, and one before a Dirichlet face. An
 * auxiliary node has no resistance along its axis, and is closed across it. */
SVX_MAP(store_conductances, svx_gather_table gather; svx_resistivities ours, theirs; double *stored;
        double along[3];)
{
    svx_gather_table gather = a.gather;
    svx_chunk chunk = gather.chunks[i / SVX_CHUNK_ROWS];
    svx_slots slots = svx_slots_of(gather, i);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        uint32_t slot = svx_slot(slots, dir);
        int axis = dir / 2;
        double here = a.ours.to[dir][i], there = 0;
        if (slot >= SVX_SLOT_WINDOW)
            there = a.theirs.to[dir ^ 1][svx_source_in(gather, chunk, slot)];
        here = here == -1 - axis ? 0 : here;
        there = there == -1 - axis ? 0 : there;
        bool closed = slot == SVX_SLOT_CLOSED || here < 0 || there < 0;
        a.stored[(size_t)dir * gather.rows + i] = closed ? 0 : 2 * a.along[axis] / (here + there);
    }
}

/* Per row. An auxiliary node has no gains of its own, so each link takes the larger of its two. */
SVX_MAP(apply_stored_gains, svx_colour ours, theirs; double *stored;)
{
    svx_gather_table gather = a.ours.gather;
    svx_chunk chunk = gather.chunks[i / SVX_CHUNK_ROWS];
    svx_slots slots = svx_slots_of(gather, i);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        uint32_t slot = svx_slot(slots, dir);
        if (slot < SVX_SLOT_WINDOW) continue;
        int here = svx_gain_of(a.ours, i, dir);
        int there = svx_gain_of(a.theirs, svx_source_in(gather, chunk, slot), dir ^ 1);
        a.stored[(size_t)dir * gather.rows + i] *=
            1 + (here > there ? here : there) * SVX_GAIN_UNIT;
    }
}

/* Per part of a word. Auxiliary nodes get 0. */
SVX_MAP(gather_colour, svx_numbering_view all, some; const double *from; double factor; double *to;)
{
    svx_word_part part = svx_word_part_of(a.some, i);
    size_t first = a.all.offsets[part.word];
    uint64_t all = a.all.masks[part.word];
    SVX_EACH_IN_PART (part) {
        int bit = svx_lowest_bit(part.rest);
        a.to[part.number] =
            all >> bit & 1 ? a.factor * a.from[first + svx_bits_below(all, bit)] : 0;
    }
}

/* Both at once, since writing every other value would take as long as writing all. */
SVX_MAP(scatter_colours, svx_numbering_view all, red, black; const double *from_red, *from_black;
        double factor; double *to;)
{
    svx_word_part part = svx_word_part_of(a.all, i);
    uint64_t reds = a.red.masks[part.word], blacks = a.black.masks[part.word];
    const double *from_red = a.from_red + a.red.offsets[part.word];
    const double *from_black = a.from_black + a.black.offsets[part.word];
    SVX_EACH_IN_PART (part) {
        int bit = svx_lowest_bit(part.rest);
        bool is_red = reds >> bit & 1;
        const double *from =
            (is_red ? from_red : from_black) + svx_bits_below(is_red ? reds : blacks, bit);
        if ((reds | blacks) >> bit & 1) a.to[part.number] = a.factor * *from;
    }
}

#endif
