/* The benchmark's matrices: those of diffusion along z through an image, and a power law. */
#ifndef SVX_BENCH_MATRICES_CUH
#define SVX_BENCH_MATRICES_CUH

#include <sparvox/image.h>

#include "src/grid/components/components.h"
#include "src/solvers/multigrid/graph.h"
#include "support/csr.cuh"
#include "support/data.cuh"

/* An `edge` of 0 takes the whole image. Borrows `value`. */
inline svx_selection selection_of(const svx_value_range &value, int64_t edge, int mirror)
{
    svx_selection selection = {};
    selection.phases = 1;
    selection.values = &value;
    selection.mirror = mirror;
    for (int64_t &end : selection.end) end = edge;
    return selection;
}

/* Writes a row's entries in the order of their columns; with no arrays, only counts them. */
struct row_writer {
    uint32_t *columns;
    double *values;
    uint32_t count;

    __device__ void operator()(uint32_t column, double value)
    {
        uint32_t k = count++;
        if (!columns) return;
        for (; k > 0 && columns[k - 1] > column; k--)
            columns[k] = columns[k - 1], values[k] = values[k - 1];
        columns[k] = column, values[k] = value;
    }
};

/* Each item that the source `has` is a `row`, whose entries it can `list`. */
template <class Source>
csr assemble(const bench &b, size_t rows, size_t items, Source source)
{
    device_array<uint32_t> lengths(b, rows);
    for_each_index(b, items, [source, lengths = lengths.data] __device__(size_t i) {
        row_writer counter = {};
        if (source.has(i)) source.list(i, counter), lengths[source.row(i)] = counter.count;
    });
    csr a(b, rows, lengths.data);
    for_each_index(b, items,
                   [source, offsets = a.offsets.data, columns = a.columns.data,
                    values = a.values.data] __device__(size_t i) {
                       if (!source.has(i)) return;
                       row_writer writer = {columns + offsets[source.row(i)],
                                            values + offsets[source.row(i)], 0};
                       source.list(i, writer);
                   });
    return a;
}

/* The items are the places in all blocks. */
struct seven_points {
    svx_blocks_view blocks;
    svx_numbering_view voxels;

    __device__ bool has(size_t i) const { return voxels.masks[i / 64] >> i % 64 & 1; }
    __device__ uint32_t row(size_t i) const { return svx_number_of(voxels, i / 64, i % 64); }
    __device__ void list(size_t i, row_writer &write) const
    {
        size_t word = i / 64;
        int bit = i % 64;
        double diagonal = 0;
        for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
            bool within = svx_facing_within(UINT64_MAX, dir) >> bit & 1;
            size_t next = 64 * (within ? word : svx_word_beside(blocks, word, dir)) +
                          svx_bit_beside(bit, dir, SVX_BLOCK_EDGE - 1);
            if (has(next)) write(row(next), -1), diagonal += 1;
            if (dir <= SVX_UP_Z && svx_on_face(blocks, word, dir)) diagonal += 2;
        }
        write(row(i), diagonal);
    }
};

struct coarse_rows {
    svx_csr links;

    __device__ bool has(size_t) const { return true; }
    __device__ uint32_t row(size_t i) const { return i; }
    __device__ void list(size_t i, row_writer &write) const
    {
        double diagonal = links.shift[i];
        for (size_t k = links.start[i]; k < links.start[i] + links.length[i]; k++)
            write(links.column[k], -links.weight[k]), diagonal += links.weight[k];
        write(i, diagonal);
    }
};

/* The 7-point matrix of the percolating voxels in grid order, and its first two coarse levels. */
inline std::vector<csr> diffusion_levels(const bench &b, const svx_image *image,
                                         const svx_selection &selection)
{
    constexpr unsigned ends = 1 << SVX_DOWN_Z | 1 << SVX_UP_Z;
    svx_voxels *voxels;
    svx_grid *grid;
    b.check(svx_image_select(image, &selection, &voxels));
    b.check(svx_grid_from_voxels(voxels, &grid));
    svx_voxels_destroy(voxels);

    svx_arena arena = svx_arena_on(b.ctx);
    device_array<uint64_t> masks(b, svx_grid_words(grid));
    svx_components components;
    svx_numbering unknowns;
    svx_network network;
    svx_graph coarse[2];
    svx_aggregates aggregates;
    b.check(svx_components_create(&arena, grid, &components));
    svx_components_select(&components, ends, masks.data);
    b.check(svx_numbering_create(&arena, svx_topology_of(grid), masks.data, &unknowns));
    svx_medium medium = {};
    medium.dirichlet_faces = ends;
    b.check(svx_units_choose(grid, 1, 1, &medium.units));
    b.check(svx_network_create(&arena, svx_topology_of(grid), masks.data, &medium, &network));
    size_t firsts[2];
    b.check(svx_graph_from_networks(&arena, &arena, 1, &network, SVX_FIRST_THETA, &coarse[0],
                                    &aggregates, firsts));
    bool stalled; /* never on one rank */
    b.check(svx_graph_coarsen(&arena, &arena, &coarse[0], &coarse[1], &aggregates, &stalled));

    std::vector<csr> levels = {assemble(b, unknowns.halo.owned, 64 * svx_grid_owned_words(grid),
                                        seven_points{grid->blocks, unknowns.view})};
    for (const svx_graph &graph : coarse)
        levels.push_back(assemble(b, graph.halo.owned, graph.halo.owned, coarse_rows{graph.csr}));
    svx_arena_release(&arena);
    svx_grid_destroy(grid);
    return levels;
}

/* Lengths from 4 to 10,000, with a density that falls as their square, and random columns. */
inline csr power_law(const bench &b, size_t rows)
{
    device_array<uint32_t> lengths(b, rows);
    bench_fill(b, rows, lengths.data, [] __device__(size_t r) {
        double uniform = 0x1p-53 * (bench_random(~r) >> 11);
        return static_cast<uint32_t>(1 / (1.0 / 4 - uniform * (1.0 / 4 - 1.0 / 10001)));
    });
    csr a(b, rows, lengths.data);
    bench_fill(b, a.entries, a.values.data,
               [] __device__(size_t k) { return 1.0 + (bench_random(k) >> 61); });
    bench_fill(b, a.entries, a.columns.data,
               [rows] __device__(size_t k) { return bench_random(k) % rows; });
    return a;
}

#endif
