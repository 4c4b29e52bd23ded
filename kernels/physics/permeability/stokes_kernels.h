/* The staggered grid of Stokes flow. A face is stored at the voxel above it, so the outlet's faces
 * lie in a layer of padding past the box. Items are mask words, unless a kernel says otherwise. */
#ifndef SVX_KERNELS_PHYSICS_PERMEABILITY_STOKES_KERNELS_H
#define SVX_KERNELS_PHYSICS_PERMEABILITY_STOKES_KERNELS_H

#include <math.h>

#include <sparvox/detail/search.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/window_shared.h"
#include "kernels/grid/word_part_shared.h"

/* Per block: a record of the padding behind its voxels in the last layer, with the key of the block
 * that holds that padding. */
SVX_MAP(pad_outlet, svx_blocks_view blocks; const uint64_t *masks; int axis;
        uint64_t * keys, *records;)
{
    int dir = 2 * a.axis + 1;
    bool overflows = a.blocks.shape[a.axis] % SVX_BLOCK_EDGE == 0;
    uint64_t *record = a.records + i * SVX_BLOCK_WORDS, any = 0;
    for (size_t z = 0; z < SVX_BLOCK_WORDS; z++) record[z] = 0;
    for (size_t z = 0; z < SVX_BLOCK_WORDS; z++) {
        size_t word = i * SVX_BLOCK_WORDS + z;
        uint64_t last = a.masks[word] & svx_on_face(a.blocks, word, dir);
        any |= last;
        if (a.axis == 0)
            record[(z + 1) % SVX_BLOCK_WORDS] = last;
        else
            record[z] = overflows ? svx_facing_across(last, dir - 1, SVX_BLOCK_EDGE - 1)
                                  : svx_facing_within(last, dir - 1);
    }
    int64_t at[3];
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        at[axis] = svx_block_origin(a.blocks.keys[i], axis) / SVX_BLOCK_EDGE +
                   (any && overflows && axis == a.axis);
    }
    a.keys[i] = svx_block_key(at[0], at[1], at[2]);
}

/* From the words of a grid to those of the padded one, whose owned blocks include its own. */
typedef struct svx_padding {
    const uint64_t *keys, *padded_keys;
    size_t padded_blocks;
} svx_padding;

SVX_FN size_t svx_padded_word(svx_padding padding, size_t word)
{
    uint64_t key = padding.keys[word / SVX_BLOCK_WORDS];
    return svx_lower_bound(padding.padded_keys, padding.padded_blocks, key) * SVX_BLOCK_WORDS +
           word % SVX_BLOCK_WORDS;
}

SVX_MAP(pad_masks, svx_padding padding; const uint64_t *masks; uint64_t * padded;)
{
    a.padded[svx_padded_word(a.padding, i)] = a.masks[i];
}

/* Copies values from `some` voxels of the padded grid to `all` of the other. */
SVX_MAP(unpad_values, svx_padding padding; svx_numbering_view all, some; const double *from;
        double *to;)
{
    size_t word = svx_padded_word(a.padding, i), next = a.some.offsets[word];
    for (uint64_t rest = a.some.masks[word]; rest; rest &= rest - 1)
        a.to[svx_number_of(a.all, i, svx_lowest_bit(rest))] = a.from[next++];
}

/* The inlet and the outlet, among the faces across the axis of the flow. */
SVX_FN uint64_t svx_end_places(svx_blocks_view padded, size_t word, int axis)
{
    return svx_on_face(padded, word, 2 * axis) | svx_on_face(padded, word, 2 * axis + 1);
}

/* The faces across `axis` with fluid on both sides. The inlet and outlet need it on only one. */
SVX_MAP(find_open_faces, svx_blocks_view padded; const uint64_t *fluid; int axis; bool has_ends;
        uint64_t * faces;)
{
    uint64_t above = a.fluid[i], below = svx_facing(a.padded, a.fluid, i, 2 * a.axis);
    uint64_t ends = a.has_ends ? svx_end_places(a.padded, i, a.axis) : 0;
    a.faces[i] = (above & below) | ((above | below) & ends);
}

SVX_MAP(mark_ends, svx_blocks_view padded; svx_numbering_view faces; int axis; bool has_ends;
        uint8_t * is_end;)
{
    uint64_t ends = a.has_ends ? svx_end_places(a.padded, i, a.axis) : 0;
    size_t next = a.faces.offsets[i];
    for (uint64_t rest = a.faces.masks[i]; rest; rest &= rest - 1)
        a.is_end[next++] = ends >> svx_lowest_bit(rest) & 1;
}

/* Lists the inlet's faces, whose rows are counted from `first`. Without a `list` it counts in
 * `offsets`. */
SVX_MAP(list_inlet, svx_blocks_view padded; svx_numbering_view faces; int axis; uint32_t first;
        uint32_t * offsets, *list;)
{
    uint64_t inlet = a.faces.masks[i] & svx_on_face(a.padded, i, 2 * a.axis);
    if (!a.list) a.offsets[i] = svx_popcount(inlet);
    for (uint32_t next = a.offsets[i]; a.list && inlet; inlet &= inlet - 1)
        a.list[next++] = a.first + svx_number_of(a.faces, i, svx_lowest_bit(inlet));
}

/* With smooth walls, the flux that a face carries for each unit of its velocity. `buried` has the
 * count of find_drag for each face, and is NULL with voxel walls. */
SVX_FN double svx_face_flux(const uint8_t *buried, size_t face, double velocity)
{
    return buried ? velocity * (1 - buried[face] * (1.0 / 6)) : velocity;
}

/* Per face. */
SVX_MAP(take_fluxes, const uint8_t *buried; double *values;)
{
    a.values[i] = svx_face_flux(a.buried, i, a.values[i]);
}

/* Per face of the inlet. */
SVX_MAP(set_inlet_values, const uint32_t *inlet; const uint8_t *buried; double value;
        double *values;)
{
    a.values[i] = svx_face_flux(a.buried, a.inlet[i], a.value);
}

/* Values on some voxels or faces, and 0 on all others, times a factor. */
typedef struct svx_term {
    svx_numbering_view where;
    const void *values;
    double factor;
    const uint8_t *buried; /* if given, the values become fluxes */
} svx_term;

SVX_FN double svx_term_at(svx_type type, svx_term term, uint32_t place)
{
    return svx_face_flux(term.buried, place, svx_value_load(type, term.values, place));
}

/* Per part of a word: adds to each row the term `here`, and the term `beside` from one step in
 * direction `dir`. That makes gradients on faces, and divergences and means in voxels. `buried` is
 * that of the rows. */
SVX_REAL_MAP(add_pairs, svx_blocks_view padded; svx_numbering_view rows; svx_term here, beside;
             int dir; const uint8_t *buried; void *sums;)
{
    svx_word_part part = svx_word_part_of(a.rows, i);
    size_t word = part.word;
    if (!part.rest) return;
    const int seam = SVX_BLOCK_EDGE - 1;
    size_t other = svx_word_beside(a.padded, word, a.dir);
    uint64_t leaving = svx_facing_across(UINT64_MAX, a.dir, seam), here = a.here.where.masks[word];
    uint64_t within = a.beside.where.masks[word], across = a.beside.where.masks[other];
    uint64_t linked = svx_facing_within(within, a.dir) | svx_facing_across(across, a.dir, seam);
    uint32_t of_here = a.here.where.offsets[word];
    uint32_t of_within = a.beside.where.offsets[word], of_across = a.beside.where.offsets[other];
    SVX_EACH_IN_PART (part) {
        size_t row = part.number;
        int bit = svx_lowest_bit(part.rest);
        bool leaves = leaving >> bit & 1;
        uint32_t there = svx_bits_below(leaves ? across : within, svx_bit_beside(bit, a.dir, seam));
        double one =
            here >> bit & 1 ? svx_term_at(a.type, a.here, of_here + svx_bits_below(here, bit)) : 0;
        double two = linked >> bit & 1
                         ? svx_term_at(a.type, a.beside, (leaves ? of_across : of_within) + there)
                         : 0;
        double pair = svx_face_flux(a.buried, row, a.here.factor * one + a.beside.factor * two);
        SVX_SET(a.sums, row, SVX_GET(a.sums, row) + pair);
    }
}

/* Per entry. */
SVX_REAL_MAP(take_roots, const void *values; void *roots;)
{
    double value = SVX_GET(a.values, i);
    SVX_SET(a.roots, i, sqrt(value > 0 ? value : 0));
}

/* Per face: caps the mobility at `share` v / (A v), for the trial flow v. */
SVX_REAL_MAP(cap_mobility, double share; const void *speed, *viscous_force; void *mobility;)
{
    double cap = a.share * SVX_GET(a.speed, i), force = SVX_GET(a.viscous_force, i),
           mobility = SVX_GET(a.mobility, i);
    SVX_SET(a.mobility, i, force > 0 && mobility * force > cap ? cap / force : mobility);
}

/* A voxel's mobility, its speed under a unit force, is stored as one of these logarithmic bins. */
enum { SVX_MOBILITY_BINS = 64, SVX_BINS_PER_OCTAVE = 2, SVX_BIN_OF_ONE = 8 };

/* Per voxel, from the sum over its open faces and their number. */
SVX_REAL_MAP(bin_mobility, const void *sums, *counts; uint8_t * bins;)
{
    double mean = SVX_GET(a.sums, i) / SVX_GET(a.counts, i);
    double bin = SVX_BIN_OF_ONE + SVX_BINS_PER_OCTAVE * log2(mean) + 0.5;
    a.bins[i] = (uint8_t)(bin > 0 ? (bin < SVX_MOBILITY_BINS ? bin : SVX_MOBILITY_BINS - 1) : 0);
}

/* The places of a `plane` that balls cover. A ball is a voxel and the 18 that share a face or an
 * edge with it, and the planes from one below to one above hold the balls' centres. */
SVX_FN svx_plane svx_covered_by_balls(svx_plane below, svx_plane plane, svx_plane above)
{
    return svx_either(svx_grown_to_square(plane), svx_grown_to_cross(svx_either(below, above)));
}

/* Per word of the windows' blocks: the `fluid` that no ball within the fluid reaches. There the gap
 * is less than three of the scan's voxels wide, whichever way it lies. */
SVX_MAP(mark_narrows, svx_windows_view windows; const uint64_t *fluid; uint64_t * narrows;)
{
    size_t window = i / SVX_BLOCK_WORDS, word = a.windows.first * SVX_BLOCK_WORDS + i;
    const svx_plane *plane = a.windows.planes + svx_plane_of_word(a.windows, i);
    svx_plane centres[3];
    SVX_UNROLL for (int k = -1; k <= 1; k++)
    {
        centres[k + 1] = svx_not(
            svx_covered_by_balls(svx_not(plane[k - 1]), svx_not(plane[k]), svx_not(plane[k + 1])));
    }
    svx_plane wide = svx_covered_by_balls(centres[0], centres[1], centres[2]);
    a.narrows[word] = a.fluid[word] & ~svx_window_word(a.windows, window, &wide);
}

/* Sums the viscous dissipation u . A u on the faces of narrow voxels, and on all faces. */
SVX_TOTAL(sum_dissipation, svx_blocks_view padded; svx_numbering_view faces;
          const uint64_t *narrows; int axis; const double *velocity, *viscous_force;)
{
    uint64_t narrow = a.narrows[i] | svx_facing(a.padded, a.narrows, i, 2 * a.axis);
    double in_narrows = 0, in_all = 0;
    size_t next = a.faces.offsets[i];
    for (uint64_t rest = a.faces.masks[i]; rest; rest &= rest - 1, next++) {
        double power = a.velocity[next] * a.viscous_force[next];
        in_narrows += narrow >> svx_lowest_bit(rest) & 1 ? power : 0;
        in_all += power;
    }
    return svx_terms(in_narrows, in_all, 0);
}

#endif
