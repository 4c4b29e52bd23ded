/* From voxels to the first coarse level: an aggregate for each connected component of a cell. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_CELLS_KERNELS_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_CELLS_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/solvers/multigrid/cells_shared.h"
#include "kernels/solvers/multigrid/graph_shared.h"

SVX_MAP(find_largest_conductances, svx_colour colour; float *strongest;)
{
    svx_chunk chunk = a.colour.gather.chunks[i / SVX_CHUNK_ROWS];
    svx_slots slots = svx_slots_of(a.colour.gather, i);
    float strongest = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        if (svx_slot(slots, dir) < SVX_SLOT_WINDOW) continue;
        uint32_t source = svx_source_in(a.colour.gather, chunk, svx_slot(slots, dir));
        float weight =
            (float)(a.colour.form == SVX_STORED
                        ? a.colour.stored[(size_t)dir * a.colour.gather.rows + i]
                        : svx_conductance(a.colour.conductances, a.colour.material[i],
                                          SVX_TO_MATERIAL + a.colour.their_material[source], dir));
        strongest = weight > strongest ? weight : strongest;
    }
    a.strongest[i] = strongest;
}

/* The corners with a strong connection along `axis` inside the cell. */
SVX_FN unsigned svx_corners_joined(svx_cells cells, size_t cell, unsigned present, int axis)
{
    unsigned joined = present & svx_mirror_corners(present, axis);
    if (cells.form == SVX_UNIFORM) return joined;
    for (unsigned rest = joined & SVX_RED_CORNERS; rest; rest &= rest - 1) {
        int corner = svx_lowest_bit(rest), other = corner ^ svx_corner_step(axis);
        uint32_t red = svx_corner_row(cells, cell, corner),
                 black = svx_corner_row(cells, cell, other);
        float weight = svx_corner_conductance(cells, corner, red,
                                              svx_corner_direction(corner, axis, false), black);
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

/* Per owned cell: finds its aggregates by flood fill, or without that array counts them. */
SVX_MAP(split_cells, svx_cells cells;)
{
    unsigned rest = a.cells.present[i], joined[3];
    uint32_t next = a.cells.aggregates ? a.cells.first[i] : 0;
    if (rest && a.cells.aggregates && a.cells.first[i + 1] == next + 1) {
        a.cells.aggregates[next] = (uint64_t)i << 8 | rest;
        return;
    }
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        joined[axis] = rest ? svx_corners_joined(a.cells, i, rest, axis) : 0;
    }
    for (; rest; next++) {
        unsigned aggregate = rest & (~rest + 1), before = 0;
        do {
            before = aggregate;
            SVX_UNROLL for (int axis = 0; axis < 3; axis++)
            {
                aggregate |= svx_mirror_corners(aggregate & joined[axis], axis);
            }
        } while (aggregate != before && aggregate != rest);
        rest ^= aggregate;
        if (a.cells.aggregates) a.cells.aggregates[next] = (uint64_t)i << 8 | aggregate;
    }
    if (!a.cells.aggregates) a.cells.first[i] = next;
}

/* Per aggregate: makes it the parent of its voxels. */
SVX_MAP(set_voxel_parents, svx_cells cells;)
{
    uint64_t aggregate = a.cells.aggregates[i];
    SVX_UNROLL for (int corner = 0; corner < SVX_CORNERS; corner++)
    {
        uint32_t *parent = SVX_OF_COLOUR(a.cells, corner, parent);
        if (aggregate >> corner & 1)
            parent[svx_corner_row(a.cells, aggregate >> 8, corner)] =
                a.cells.first_row + (uint32_t)i;
    }
}

typedef struct svx_cell_aggregate {
    uint32_t row;
    unsigned corners;
} svx_cell_aggregate;

/* The aggregate of `cell` that holds the first of `corners`, with those of them that it holds. */
SVX_FN svx_cell_aggregate svx_first_aggregate(svx_cells cells, size_t cell, unsigned corners)
{
    svx_cell_aggregate aggregate = {SVX_NONE, 0};
    if (cell < cells.owned) {
        aggregate.row = cells.first[cell];
        while (!(cells.aggregates[aggregate.row] & corners & (~corners + 1))) aggregate.row++;
        aggregate.corners = (unsigned)cells.aggregates[aggregate.row] & corners;
        aggregate.row += cells.first_row;
        return aggregate;
    }
    for (; corners; corners &= corners - 1) {
        int corner = svx_lowest_bit(corners);
        uint32_t row = SVX_OF_COLOUR(cells, corner, parent)[svx_corner_row(cells, cell, corner)];
        if (aggregate.row == SVX_NONE) aggregate.row = row;
        if (aggregate.row == row) aggregate.corners |= 1U << corner;
    }
    return aggregate;
}

/* Sums the conductances along `axis` from `cell` to the corners `reached` of the cell `there`. */
SVX_FN float svx_weight_between(svx_cells cells, size_t cell, size_t there, unsigned reached,
                                int axis, bool outward)
{
    if (cells.form == SVX_UNIFORM) return (float)svx_popcount(reached);
    float weight = 0;
    for (; reached; reached &= reached - 1) {
        int other = svx_lowest_bit(reached), corner = other ^ svx_corner_step(axis);
        weight += svx_corner_conductance(cells, corner, svx_corner_row(cells, cell, corner),
                                         svx_corner_direction(corner, axis, outward),
                                         svx_corner_row(cells, there, other));
    }
    return weight;
}

/* Connects the aggregate `row` to each one in the cell `there` that its corners `from` touch in
 * direction `dir`; SVX_DIRECTIONS means any direction within its own cell. Writes entries from
 * `next` on and returns their end. If `csr` has no arrays, it only gives a bound on that end. */
SVX_FN uint32_t svx_connect_to_cell(svx_cells cells, uint32_t row, size_t cell, unsigned from,
                                    size_t there, int dir, svx_csr csr, uint32_t next)
{
    bool inside = dir == SVX_DIRECTIONS;
    unsigned along[3], present = cells.present[there] & (inside ? ~from : ~0U);
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        along[axis] = inside || axis == dir / 2 ? svx_mirror_corners(from, axis) & present : 0;
    }
    unsigned rest = along[0] | along[1] | along[2];
    /* In a uniform network adjacent corners share an aggregate, but diagonal ones may not. */
    if (!csr.column && cells.form == SVX_UNIFORM) {
        bool one_colour = !(rest & SVX_RED_CORNERS) | !(rest & ~SVX_RED_CORNERS);
        return next + (uint32_t)svx_choose(one_colour, svx_popcount(rest), 1);
    }
    while (rest) {
        svx_cell_aggregate aggregate = svx_first_aggregate(cells, there, rest);
        rest ^= aggregate.corners;
        if (csr.column) {
            float weight = 0;
            SVX_UNROLL for (int axis = 0; axis < 3; axis++)
            {
                if (inside || axis == dir / 2)
                    weight += svx_weight_between(cells, cell, there,
                                                 along[axis] & aggregate.corners, axis, !inside);
            }
            /* Skip the zeros between auxiliary nodes, and loops around a period of two. */
            if (aggregate.row == row || (cells.form != SVX_UNIFORM && weight == 0)) continue;
            csr.column[next] = aggregate.row;
            csr.weight[next] = svx_shortened(weight);
        }
        next++;
    }
    return next;
}

/* Writes the entries of the `nth` aggregate from `next` on, and returns their end. */
SVX_FN uint32_t svx_connect_aggregate(svx_cells cells, uint32_t nth, svx_csr csr, uint32_t next)
{
    size_t cell = cells.aggregates[nth] >> 8;
    unsigned corners = cells.aggregates[nth] & 0xff;
    uint32_t row = cells.first_row + nth;
    if (cells.form != SVX_UNIFORM)
        next = svx_connect_to_cell(cells, row, cell, corners, cell, SVX_DIRECTIONS, csr, next);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        next = svx_connect_to_cell(cells, row, cell, corners & svx_corners_facing(dir),
                                   svx_cell_beside(cells.blocks, cell, dir), dir, csr, next);
    }
    return next;
}

SVX_FN float svx_aggregate_shift(svx_cells cells, uint64_t aggregate)
{
    size_t cell = aggregate >> 8, word = svx_corner_word(cell, 0);
    float shift = cells.even_shift * (float)svx_popcount(aggregate & 0xff);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        if (!(cells.dirichlet_faces >> dir & 1) ||
            cells.present[svx_cell_beside(cells.blocks, cell, dir)])
            continue;
        unsigned dirichlet = svx_corners_in(cell, svx_on_face(cells.blocks, word, dir),
                                            svx_on_face(cells.blocks, word + 1, dir));
        for (dirichlet &= (unsigned)aggregate; dirichlet; dirichlet &= dirichlet - 1) {
            int corner = svx_lowest_bit(dirichlet);
            shift += cells.form == SVX_UNIFORM
                         ? SVX_UNIFORM_DIRICHLET
                         : svx_corner_conductance(
                               cells, corner, svx_corner_row(cells, cell, corner), dir, SVX_NONE);
        }
    }
    for (unsigned rest = cells.red.shift ? aggregate & 0xff : 0; rest; rest &= rest - 1) {
        int corner = svx_lowest_bit(rest);
        shift += (float)SVX_OF_COLOUR(cells, corner, shift)[svx_corner_row(cells, cell, corner)];
    }
    return shift;
}

SVX_FN svx_packed_batch svx_pack_reds(svx_cells cells, size_t cell, unsigned corners)
{
    svx_packed_batch packed = {0, 0};
    SVX_UNROLL for (int corner = 0; corner < SVX_CORNERS; corner++)
    {
        if (!(SVX_RED_CORNERS >> corner & 1)) continue;
        uint32_t voxel = svx_corner_row(cells, cell, corner), count = packed.bytes & 255;
        bool is_member = corners >> corner & 1;
        packed.first = (uint32_t)svx_choose(is_member && count == 0, voxel, packed.first);
        packed.bytes += (uint32_t)svx_only_if(is_member, 1 + ((voxel - packed.first) << 8 * count));
    }
    return packed;
}

SVX_MAP(size_aggregates, svx_cells cells; uint32_t * capacity;)
{
    svx_csr none = {NULL, NULL, NULL, NULL, NULL, NULL};
    a.capacity[i] = svx_connect_aggregate(a.cells, (uint32_t)i, none, 0);
}

SVX_MAP(connect_aggregates, svx_cells cells; svx_csr coarse; svx_packed_batch * reds;)
{
    uint64_t aggregate = a.cells.aggregates[i], cell = aggregate >> 8,
             key = a.cells.blocks.keys[cell / SVX_BLOCK_CELLS];
    size_t row = a.cells.first_row + i;
    uint32_t start = a.coarse.start[row];
    a.coarse.length[row] = svx_connect_aggregate(a.cells, (uint32_t)i, a.coarse, start) - start;
    a.coarse.shift[row] = svx_aggregate_shift(a.cells, aggregate);
    a.coarse.cell[row] = key << 6 | svx_morton(cell / 16 % 4, cell / 4 % 4, cell % 4);
    a.reds[row] = svx_pack_reds(a.cells, cell, aggregate & SVX_RED_CORNERS);
}

#endif
