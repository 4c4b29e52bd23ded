/* Connected components. A piece is a connected part of one block, kept as a mask; union-find then
 * runs on the pieces, of which a scan has some fifty times fewer than voxels. */
#ifndef SVX_KERNELS_COMPONENTS_KERNELS_H
#define SVX_KERNELS_COMPONENTS_KERNELS_H

#include <sparvox/grid.h>
#include <sparvox/match_counter.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/backend/value_shared.h"
#include "kernels/grid/union_shared.h"
#include "kernels/grid/word_shared.h"

/* Moves the piece that holds the first voxel of `rest` into `piece`. False if `rest` is empty. */
SVX_FN bool svx_take_piece(uint64_t rest[SVX_BLOCK_WORDS], uint64_t piece[SVX_BLOCK_WORDS])
{
    uint64_t growth = 0;
    SVX_UNROLL for (int z = 0; z < SVX_BLOCK_WORDS; z++)
    {
        piece[z] = growth ? 0 : rest[z] & (~rest[z] + 1);
        rest[z] ^= piece[z];
        growth |= piece[z];
    }
    if (!growth) return false;
    while (growth) {
        growth = 0;
        SVX_UNROLL for (int z = 0; z < SVX_BLOCK_WORDS; z++)
        {
            uint64_t reached =
                piece[z > 0 ? z - 1 : z] | piece[z < SVX_BLOCK_WORDS - 1 ? z + 1 : z];
            SVX_UNROLL for (int dir = SVX_DOWN_Y; dir < SVX_DIRECTIONS; dir++)
            {
                reached |= svx_facing_within(piece[z], dir);
            }
            reached &= rest[z];
            piece[z] |= reached;
            rest[z] ^= reached;
            growth |= reached;
        }
    }
    return true;
}

/* Per block. Without `pieces` it only counts them, into `first`. */
SVX_MAP(split_blocks, const uint64_t *masks; uint32_t * first; uint64_t * pieces;)
{
    uint64_t rest[SVX_BLOCK_WORDS], piece[SVX_BLOCK_WORDS];
    for (size_t z = 0; z < SVX_BLOCK_WORDS; z++) rest[z] = a.masks[i * SVX_BLOCK_WORDS + z];
    uint32_t next = a.pieces ? a.first[i] : 0;
    for (; svx_take_piece(rest, piece); next++) {
        if (!a.pieces) continue;
        for (size_t z = 0; z < SVX_BLOCK_WORDS; z++)
            a.pieces[(size_t)next * SVX_BLOCK_WORDS + z] = piece[z];
    }
    if (!a.pieces) a.first[i] = next;
}

SVX_MAP(separate_pieces, uint32_t *parent;)
{
    a.parent[i] = (uint32_t)i;
}

/* Whether `piece` touches `beside`, a mask in the next block in direction `dir`. */
SVX_FN bool svx_touches(const uint64_t *piece, const uint64_t *beside, int dir, int seam)
{
    if (dir == SVX_DOWN_Z) return (piece[0] & beside[seam]) != 0;
    if (dir == SVX_UP_Z) return (piece[seam] & beside[0]) != 0;
    uint64_t contact = 0;
    for (int z = 0; z < SVX_BLOCK_WORDS; z++)
        contact |= piece[z] & svx_facing_across(beside[z], dir, seam);
    return contact != 0;
}

/* Per owned block and direction. */
SVX_MAP(join_pieces, svx_blocks_view blocks; size_t owned_blocks; const uint64_t *masks;
        const uint32_t *first; const uint64_t *pieces; uint32_t * parent;)
{
    size_t block = i / SVX_DIRECTIONS, beside = a.blocks.neighbours[i];
    int dir = (int)(i % SVX_DIRECTIONS), seam = svx_seam(a.blocks, block, dir);
    if (beside < a.owned_blocks && dir % 2) return; /* that block does this pair */
    for (uint32_t ours = a.first[block]; ours < a.first[block + 1]; ours++) {
        const uint64_t *piece = a.pieces + (size_t)ours * SVX_BLOCK_WORDS;
        if (!svx_touches(piece, a.masks + beside * SVX_BLOCK_WORDS, dir, seam)) continue;
        for (uint32_t theirs = a.first[beside]; theirs < a.first[beside + 1]; theirs++)
            if (svx_touches(piece, a.pieces + (size_t)theirs * SVX_BLOCK_WORDS, dir, seam))
                svx_join(a.parent, ours, theirs);
    }
}

SVX_MAP(find_roots, uint32_t *parent, *root;)
{
    a.root[i] = svx_find_root(a.parent, (uint32_t)i);
}

/* Per owned block: adds each piece's size, and the faces of the box that it touches, to its root.
 */
SVX_MAP(tally_pieces, svx_blocks_view blocks; const uint32_t *first, *root; const uint64_t *pieces;
        uint64_t * voxels, *faces;)
{
    for (size_t piece = a.first[i]; piece < a.first[i + 1]; piece++) {
        uint64_t voxels = 0, faces = 0;
        SVX_UNROLL for (size_t z = 0; z < SVX_BLOCK_WORDS; z++)
        {
            uint64_t word = a.pieces[piece * SVX_BLOCK_WORDS + z];
            voxels += svx_popcount(word);
            SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
            {
                if (word & svx_on_face(a.blocks, i * SVX_BLOCK_WORDS + z, dir)) faces |= 1u << dir;
            }
        }
        svx_atomic_add_64(&a.voxels[a.root[piece]], voxels);
        if (faces) svx_atomic_or_64(&a.faces[a.root[piece]], faces);
    }
}

/* Per owned word: the voxels of the components that touch all the `wanted` faces. */
SVX_MAP(select_pieces, const uint32_t *first, *root; const uint64_t *pieces, *faces;
        uint64_t wanted; uint64_t * masks;)
{
    size_t block = i / SVX_BLOCK_WORDS, z = i % SVX_BLOCK_WORDS;
    uint64_t word = 0;
    for (size_t piece = a.first[block]; piece < a.first[block + 1]; piece++)
        if ((a.faces[a.root[piece]] & a.wanted) == a.wanted)
            word |= a.pieces[piece * SVX_BLOCK_WORDS + z];
    a.masks[i] = word;
}

/* Per owned piece. Only a component's first piece has its size. */
SVX_MAP(mark_first_pieces, const uint64_t *sizes; uint32_t * is_first;)
{
    a.is_first[i] = a.sizes[i] > 0;
}

SVX_MAP(label_first_pieces, const uint32_t *offsets; uint64_t first_label; uint64_t * labels;)
{
    a.labels[i] = a.offsets[i + 1] > a.offsets[i] ? a.first_label + a.offsets[i] : 0;
}

/* Per owned word. */
SVX_MAP(write_labels, svx_numbering_view voxels; const uint32_t *first, *root;
        const uint64_t *pieces, *labels; svx_type type; void *values;)
{
    size_t block = i / SVX_BLOCK_WORDS, z = i % SVX_BLOCK_WORDS;
    for (size_t piece = a.first[block]; piece < a.first[block + 1]; piece++)
        for (uint64_t rest = a.pieces[piece * SVX_BLOCK_WORDS + z]; rest; rest &= rest - 1)
            svx_value_store(a.type, a.values, svx_number_of(a.voxels, i, svx_lowest_bit(rest)),
                            (double)a.labels[a.root[piece]]);
}

/* Per match, which names a component's first piece. Those of other ranks are left at 0. */
SVX_MAP(describe_components, const svx_match *matches; int64_t first_id, end_id;
        svx_blocks_view blocks; size_t owned_blocks; const uint32_t *first;
        const uint64_t *pieces, *faces; svx_component * out;)
{
    svx_match match = a.matches[i];
    svx_component component = {0, {0, 0, 0}, 0};
    if (match.object >= a.first_id && match.object < a.end_id) {
        size_t piece = (size_t)(match.object - a.first_id), z = 0;
        const uint64_t *mask = a.pieces + piece * SVX_BLOCK_WORDS;
        while (mask[z] == 0) z++;
        size_t word = svx_range_holding(a.first, a.owned_blocks, piece) * SVX_BLOCK_WORDS + z;
        for (int axis = 0; axis < 3; axis++)
            component.first[axis] =
                svx_coordinate_of(a.blocks, word, svx_lowest_bit(mask[z]), axis);
        component.voxels = (int64_t)match.count;
        component.faces = a.faces[piece];
    }
    a.out[i] = component;
}

#endif
