/* Squared Euclidean distances on dense tiles, one for each block. See src/grid/openings.c. Lengths
 * are counted in the shortest edge of a voxel. */
#ifndef SVX_KERNELS_GRID_OPENING_KERNELS_H
#define SVX_KERNELS_GRID_OPENING_KERNELS_H

#include <math.h>
#include <string.h>

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_shared.h"

enum { SVX_TILE_ROWS = SVX_BLOCK_EDGE * SVX_BLOCK_EDGE };
#define SVX_FAR 1e30F

/* Precedes a loop over a row. GCC makes one instruction of it only if it is not unrolled first. */
#ifdef __CUDACC__
#define SVX_LANES SVX_UNROLL
#else
#define SVX_LANES SVX_PRAGMA(GCC unroll 1)
#endif

/* Eight voxels along x: one register of a CPU, or two loads of a GPU's thread. A float holds the
 * square of any whole distance up to 4096 exactly. */
typedef struct __attribute__((aligned(32))) svx_tile_row {
    float of[SVX_BLOCK_EDGE];
} svx_tile_row;

/* After those of the blocks come two tiles that never change: that of absent blocks, and one that
 * is all SVX_FAR. */
typedef struct svx_tiles {
    svx_tile_row *rows;
    /* Per block, or NULL for all: whether its tile holds anything. If not, it counts as far. */
    uint32_t *is_live;
} svx_tiles;

SVX_FN unsigned svx_row_bits(const uint64_t *masks, size_t row)
{
    return (unsigned)(masks[row / SVX_BLOCK_EDGE] >> SVX_BLOCK_EDGE * (row % SVX_BLOCK_EDGE)) & 255;
}

SVX_FN svx_tile_row svx_row_choose(unsigned bits, float if_set, float if_clear)
{
    svx_tile_row row;
    for (int x = 0; x < SVX_BLOCK_EDGE; x++) row.of[x] = bits & 1U << x ? if_set : if_clear;
    return row;
}

SVX_MAP(fill_tile_rows, float value; svx_tile_row * rows;)
{
    a.rows[i] = svx_row_choose(0, 0, a.value);
}

SVX_MAP(number_tile_rows, uint32_t *first;)
{
    a.first[i] = (uint32_t)(i * SVX_TILE_ROWS);
}

/* Per owned row: 0 at the places in the box that `masks` leaves out. */
SVX_MAP(seed_walls, svx_blocks_view blocks; const uint64_t *masks; svx_tile_row * rows;)
{
    size_t word = i / SVX_BLOCK_EDGE;
    int first_bit = SVX_BLOCK_EDGE * (int)(i % SVX_BLOCK_EDGE);
    int64_t room = a.blocks.shape[2] - svx_coordinate_of(a.blocks, word, first_bit, 2);
    if (svx_coordinate_of(a.blocks, word, first_bit, 0) >= a.blocks.shape[0] ||
        svx_coordinate_of(a.blocks, word, first_bit, 1) >= a.blocks.shape[1])
        room = 0;
    unsigned beyond = room < SVX_BLOCK_EDGE ? 255U << room : 0;
    a.rows[i] = svx_row_choose(svx_row_bits(a.masks, i) | beyond, SVX_FAR, 0);
}

/* Per owned block. */
SVX_MAP(mark_seeded_tiles, const uint64_t *centres; uint8_t * is_listed; uint32_t * is_live;)
{
    uint64_t any = 0;
    for (size_t z = 0; z < SVX_BLOCK_WORDS; z++) any |= a.centres[i * SVX_BLOCK_WORDS + z];
    a.is_live[i] = a.is_listed[i] = any != 0;
}

/* Per row of the listed blocks. */
SVX_MAP(seed_centres, const uint32_t *list; const uint64_t *centres; svx_tile_row * rows;)
{
    size_t row = (size_t)a.list[i / SVX_TILE_ROWS] * SVX_TILE_ROWS + i % SVX_TILE_ROWS;
    a.rows[row] = svx_row_choose(svx_row_bits(a.centres, row), 0, SVX_FAR);
}

/* Per owned block: lists it if a pass along `axis` can reach it. */
SVX_MAP(mark_reached_tiles, svx_blocks_view blocks; int axis; const uint32_t *was_live;
        uint8_t * is_listed; uint32_t * is_live;)
{
    const uint32_t *beside = a.blocks.neighbours + i * SVX_DIRECTIONS + 2 * (size_t)a.axis;
    a.is_listed[i] = (a.was_live[i] | a.was_live[beside[0]] | a.was_live[beside[1]]) != 0;
    a.is_live[i] = 0;
}

/* One pass: a voxel takes the least of its own value, and of those up to `steps` voxels away along
 * the axis plus the cost of the way. */
typedef struct svx_distance_pass {
    svx_blocks_view blocks;
    size_t absent; /* the empty block */
    const uint64_t *masks;
    const uint32_t *list; /* of the blocks to work on; NULL for all */
    svx_tiles from, to;
    int steps;
    float cost[SVX_BLOCK_EDGE + 1];
    float settled; /* no value up to this can fall any more */
    float limit;   /* a value below this keeps its tile live */
} svx_distance_pass;

SVX_FN const svx_tile_row *svx_tile_beside(const svx_distance_pass *p, size_t block, int dir)
{
    size_t beside = p->blocks.neighbours[block * SVX_DIRECTIONS + (size_t)dir];
    bool is_far = p->from.is_live && !p->from.is_live[beside];
    if (!p->from.is_live && beside == p->absent) { /* the box's faces are no walls */
        int64_t origin = svx_block_origin(p->blocks.keys[block], dir / 2);
        is_far = dir % 2 ? origin + SVX_BLOCK_EDGE >= p->blocks.shape[dir / 2] : origin == 0;
    }
    return p->from.rows + (is_far ? p->absent + 1 : beside) * SVX_TILE_ROWS;
}

/* GCC would copy a struct in two halves, and a whole load that follows those stalls. Adding 0 keeps
 * it from making this loop such a copy. */
SVX_FN void svx_row_copy(svx_tile_row *to, const svx_tile_row *from)
{
#ifdef __CUDACC__
    *to = *from;
#else
    SVX_LANES for (int x = 0; x < SVX_BLOCK_EDGE; x++) to->of[x] = from->of[x] + 0.0F;
#endif
}

SVX_FN void svx_row_lower(float *best, const float *one, const float *other, float cost)
{
    SVX_LANES for (int x = 0; x < SVX_BLOCK_EDGE; x++)
    {
        float offer = (one[x] < other[x] ? one[x] : other[x]) + cost;
        best[x] = offer < best[x] ? offer : best[x];
    }
}

SVX_FN bool svx_row_has_below(const svx_tile_row *row, float bound)
{
    int any = 0;
    SVX_LANES for (int x = 0; x < SVX_BLOCK_EDGE; x++) any |= row->of[x] < bound;
    return any;
}

SVX_FN bool svx_row_has_above(const svx_tile_row *row, float bound)
{
    int any = 0;
    SVX_LANES for (int x = 0; x < SVX_BLOCK_EDGE; x++) any |= row->of[x] > bound;
    return any;
}

SVX_FN void svx_pass_over_row(const svx_distance_pass *p, size_t item, int axis)
{
    size_t block = p->list ? p->list[item / SVX_TILE_ROWS] : item / SVX_TILE_ROWS;
    int row = (int)(item % SVX_TILE_ROWS);
    size_t at = block * SVX_TILE_ROWS + (size_t)row;
    bool is_far = p->from.is_live && !p->from.is_live[block];
    const svx_tile_row *own = p->from.rows + (is_far ? p->absent + 1 : block) * SVX_TILE_ROWS;
    svx_tile_row best;
    svx_row_copy(&best, own + row);
    if (!svx_row_bits(p->masks, at) || (p->settled > 0 && !svx_row_has_above(&best, p->settled))) {
        svx_row_copy(p->to.rows + at, &best);
        return;
    }
    const svx_tile_row *low = svx_tile_beside(p, block, 2 * axis);
    const svx_tile_row *high = svx_tile_beside(p, block, 2 * axis + 1);
    if (axis == 2) {
        svx_tile_row parts[3] = {low[row], best, high[row]};
        float line[3 * SVX_BLOCK_EDGE];
        memcpy(line, parts, sizeof line);
        SVX_UNROLL for (int j = 1; j <= SVX_BLOCK_EDGE; j++)
        {
            if (j > p->steps) break;
            svx_row_lower(best.of, line + SVX_BLOCK_EDGE - j, line + SVX_BLOCK_EDGE + j,
                          p->cost[j]);
        }
    } else {
        int stride = axis == 0 ? SVX_BLOCK_EDGE : 1, layer = row / stride % SVX_BLOCK_EDGE;
        int wrap = SVX_BLOCK_EDGE * stride;
        SVX_UNROLL for (int j = 1; j <= SVX_BLOCK_EDGE; j++)
        {
            if (j > p->steps) break;
            svx_tile_row down, up;
            svx_row_copy(&down, (layer >= j ? own : low + wrap) + row - (ptrdiff_t)j * stride);
            svx_row_copy(&up, layer + j < SVX_BLOCK_EDGE ? own + (row + j * stride)
                                                         : high + (row + j * stride - wrap));
            svx_row_lower(best.of, down.of, up.of, p->cost[j]);
        }
    }
    svx_row_copy(p->to.rows + at, &best);
    if (p->to.is_live && !svx_atomic_load(&p->to.is_live[block]) &&
        svx_row_has_below(&best, p->limit))
        svx_atomic_store(&p->to.is_live[block], 1);
}

/* Per row. A kernel for each axis lets the compilers fix every stride. */
SVX_MAP(pass_along_z, svx_distance_pass pass;)
{
    svx_pass_over_row(&a.pass, i, 0);
}

SVX_MAP(pass_along_y, svx_distance_pass pass;)
{
    svx_pass_over_row(&a.pass, i, 1);
}

SVX_MAP(pass_along_x, svx_distance_pass pass;)
{
    svx_pass_over_row(&a.pass, i, 2);
}

/* Per owned word: rounds the distances down, and counts those whose squares are above `settled`.
 * `largest` gets the word's largest, and `of_rank` that of all. */
SVX_TOTAL(take_distances, svx_numbering_view voxels; const uint64_t *masks;
          const svx_tile_row *rows; float settled; uint16_t * distances, *largest;
          uint32_t * of_rank;)
{
    uint32_t largest = 0, unsettled = 0;
    for (uint64_t rest = a.masks[i]; rest; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        float square = a.rows[i * SVX_BLOCK_EDGE + (size_t)bit / 8].of[bit % 8];
        uint32_t distance = square > a.settled ? 0 : (uint32_t)sqrtf(square);
        unsettled += square > a.settled;
        a.distances[svx_number_of(a.voxels, i, bit)] = (uint16_t)distance;
        largest = distance > largest ? distance : largest;
    }
    a.largest[i] = (uint16_t)largest;
    if (largest > svx_atomic_load(a.of_rank)) svx_atomic_max(a.of_rank, largest);
    return svx_terms(unsettled, 0, 0);
}

/* Per owned word. */
SVX_MAP(choose_centres, svx_numbering_view voxels; const uint64_t *masks;
        const uint16_t *distances, *largest; int radius; uint64_t * centres;)
{
    uint64_t centres = 0;
    for (uint64_t rest = a.largest[i] >= a.radius ? a.masks[i] : 0; rest; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        centres |= (uint64_t)(a.distances[svx_number_of(a.voxels, i, bit)] >= a.radius) << bit;
    }
    a.centres[i] = centres;
}

/* Per owned word: adds the voxels whose values are below `limit`. */
SVX_MAP(cover_voxels, svx_tiles tiles; const uint64_t *masks; float limit; uint64_t * covered;)
{
    if (!a.tiles.is_live[i / SVX_BLOCK_WORDS]) return;
    uint64_t covered = a.covered[i];
    for (uint64_t rest = a.masks[i] & ~covered; rest; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        float square = a.tiles.rows[i * SVX_BLOCK_EDGE + (size_t)bit / 8].of[bit % 8];
        covered |= (uint64_t)(square < a.limit) << bit;
    }
    a.covered[i] = covered;
}

#endif
