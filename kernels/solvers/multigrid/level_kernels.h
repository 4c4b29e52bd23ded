/* Turning a graph into a level. `place` is the permutation of its rows; ghosts stay where they are.
 */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_LEVEL_KERNELS_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_LEVEL_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/solvers/multigrid/graph_shared.h"
#include "kernels/solvers/multigrid/level_shared.h"

SVX_MAP(mark_reds, const uint64_t *cell; uint32_t * is_red, *place;)
{
    a.place[i] = a.is_red[i] = svx_popcount(a.cell[i] & 7) % 2 == 0;
}

/* On entry `place` counts the red rows before each row. */
SVX_MAP(place_rows, svx_csr csr; const uint32_t *is_red; size_t reds; uint32_t * place, *lengths;)
{
    if (!a.is_red[i]) a.place[i] = (uint32_t)(a.reds + i - a.place[i]);
    a.lengths[a.place[i]] = a.csr.length[i];
}

/* For one item. Sorting would mix the colours of the strip that holds both, so its `count` rows are
 * padded to one length. */
SVX_MAP(even_out_lengths, size_t count; uint32_t * lengths;)
{
    uint32_t longest = 0;
    for (size_t k = i; k < a.count; k++) longest = a.lengths[k] > longest ? a.lengths[k] : longest;
    for (size_t k = i; k < a.count; k++) a.lengths[k] = longest;
}

/* Stores the rows of each BiEllpack strip in their sorted order, which saves two permutations in
 * every pass. */
SVX_MAP(sort_strips, const uint8_t *ranks; uint32_t * place;)
{
    uint32_t row = a.place[i];
    a.place[i] = row - row % SVX_STRIP_ROWS + a.ranks[row];
}

/* Once they are sorted, each row's rank is its position in the strip. */
SVX_MAP(reset_ranks, uint8_t *ranks;)
{
    a.ranks[i] = (uint8_t)(i % SVX_STRIP_ROWS);
}

/* Per aggregate: lists the places of its members that lie below `end`. Without a list in `to`, it
 * counts them. */
SVX_MAP(place_members, svx_aggregates from, to; const uint32_t *place; size_t end;)
{
    uint32_t next = a.to.member ? a.to.start[i] : 0;
    for (size_t k = a.from.start[i], end = a.from.start[i + 1]; k < end; k++) {
        uint32_t place = a.place[a.from.member[k]];
        if (a.to.member && place < a.end) a.to.member[next] = place;
        next += place < a.end;
    }
    if (!a.to.member) a.to.start[i] = next;
}

/* Sets `*mixed` if a row is connected to its own colour, or to a column past the `coloured` ones.
 * Such entries count 1.5 times in the smoother's diagonal, or two strongly connected rows would
 * only swap their errors. If there is an `is_border`, it marks the tiles that read ghosts. */
SVX_MAP(fill_level, svx_csr csr; const uint32_t *place, *is_red; size_t coloured;
        svx_level_view level; uint32_t * mixed, *is_border;)
{
    uint32_t row = a.place[i];
    size_t next = a.csr.start[i], end = next + a.csr.length[i];
    svx_segment segment = svx_segments_row(a.level.segments, row);
    float diagonal = svx_shortened(a.csr.shift[i]);
    a.level.shift[row] = svx_bfloat_of(diagonal);
    bool mixed = false, borders = false;
    SVX_UNROLL for (int group = 0; group < SVX_STRIP_GROUPS; group++)
    {
        if (segment.rank >= (uint32_t)SVX_STRIP_ROWS >> group) break;
        svx_slot_run run = svx_segment_run(segment, group);
        for (size_t k = 0, slot = run.first; k < run.count; k++, next++, slot += run.step) {
            uint32_t column = next < end ? a.place[a.csr.column[next]] : row;
            float weight = next < end ? a.csr.weight[next] : 0;
            a.level.column[slot] = column;
            a.level.weight[slot] = svx_bfloat_of(weight);
            bool same_colour = next < end && (a.csr.column[next] >= a.coloured ||
                                              a.is_red[a.csr.column[next]] == a.is_red[i]);
            diagonal += same_colour ? 1.5f * weight : weight;
            mixed |= same_colour;
            borders |= column >= a.level.segments.rows;
        }
    }
    a.level.inverse_diagonal[row] = 1 / diagonal;
    if (mixed && !svx_atomic_load(a.mixed)) svx_atomic_store(a.mixed, 1);
    if (borders && a.is_border) svx_atomic_store(&a.is_border[row / SVX_LEVEL_TILE], 1);
}

/* Writes a row of the matrix into a cleared square array. The permutation is the identity. */
SVX_MAP(fill_dense, svx_csr csr; size_t rows; uint32_t * place; double *dense;)
{
    double *row = a.dense + i * a.rows, diagonal = a.csr.shift[i];
    for (size_t k = a.csr.start[i], end = k + a.csr.length[i]; k < end; k++) {
        row[a.csr.column[k]] -= a.csr.weight[k];
        diagonal += a.csr.weight[k];
    }
    row[i] = diagonal;
    a.place[i] = (uint32_t)i;
}

#endif
