/* A block's reach is the cube of 10 x 10 x 10 bits that it wants active (see detail/requests.h).
 * These kernels set each of those bits in the block that holds its voxel. */
#ifndef SVX_KERNELS_REACH_KERNELS_H
#define SVX_KERNELS_REACH_KERNELS_H

#include <sparvox/detail/requests.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/point_shared.h"

/* The inserts of `requests`; or if that is NULL, the `neighbourhood` of every voxel in `masks`. */
typedef struct svx_reach {
    const svx_block_requests *requests;
    const uint64_t *masks;
    svx_neighbourhood neighbourhood;
} svx_reach;

SVX_FN uint32_t svx_requested_row(const svx_block_requests *requests, int z, int y)
{
    uint32_t first = svx_reach_bit(z, y, -1), shift = first % 64;
    uint64_t bits = requests->inserts[first / 64] >> shift;
    if (shift > 64 - SVX_REACH_EDGE) bits |= requests->inserts[first / 64 + 1] << (64 - shift);
    return (uint32_t)bits & ((1U << SVX_REACH_EDGE) - 1);
}

SVX_FN uint32_t svx_active_row(const uint64_t *mask, int z, int y)
{
    if (z < 0 || z >= SVX_BLOCK_EDGE || y < 0 || y >= SVX_BLOCK_EDGE) return 0;
    return (uint32_t)(mask[z] >> SVX_BLOCK_EDGE * y & SVX_FIRST_ROW) << 1;
}

SVX_FN uint32_t svx_dilated_row(const uint64_t *mask, svx_neighbourhood neighbourhood, int z, int y)
{
    uint32_t row = 0;
    SVX_UNROLL for (int place = 0; place < 9; place++)
    {
        int dz = place / 3 - 1, dy = place % 3 - 1;
        uint32_t near = svx_active_row(mask, z + dz, y + dy);
        if (neighbourhood == SVX_BOX || dz * dy == 0) row |= near;
        if (neighbourhood == SVX_BOX || (dz == 0 && dy == 0)) row |= near << 1 | near >> 1;
    }
    return row;
}

/* Along one axis, the part of a reach that lies before (`step` -1), in or after its block. */
typedef struct svx_reach_part {
    int first, count; /* among the reach's ten layers */
    int64_t lands;    /* the coordinate of the first, after wrapping */
    bool dropped, escapes;
} svx_reach_part;

SVX_FN svx_reach_part svx_part_of_reach(svx_blocks_view blocks, uint64_t key, int axis, int step)
{
    int64_t origin = svx_block_origin(key, axis), edge = blocks.shape[axis];
    int layers = edge > 0 && edge - origin < SVX_BLOCK_EDGE ? (int)(edge - origin) : SVX_BLOCK_EDGE;
    int first = step < 0 ? 0 : step == 0 ? 1 : layers + 1;
    svx_reach_part part = {first, step == 0 ? layers : 1, origin + first - 1, false, false};
    if (!svx_bring_inside(edge, blocks.periodic[axis], &part.lands))
        part.dropped = edge > 0, part.escapes = edge == 0;
    return part;
}

SVX_FN uint64_t svx_landed_word(const uint32_t rows[SVX_REACH_EDGE], svx_reach_part y,
                                svx_reach_part x)
{
    uint64_t word = 0;
    SVX_UNROLL for (int row = 0; row < SVX_REACH_EDGE; row++)
    {
        if (row < y.first || row >= y.first + y.count) continue;
        uint64_t bits = rows[row] >> x.first & ((1U << x.count) - 1);
        word |= bits << SVX_BLOCK_EDGE * (row - y.first);
    }
    return word << (SVX_BLOCK_EDGE * (y.lands & 7) + (x.lands & 7));
}

/* The owned block with `key`, or SVX_NONE. Walking over faces nearly always spares the search. */
SVX_FN uint32_t svx_owned_block_at(svx_blocks_view blocks, size_t owned, size_t block,
                                   const int steps[3], uint64_t key)
{
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        if (steps[axis] != 0 && block < owned)
            block =
                blocks.neighbours[block * SVX_DIRECTIONS + (size_t)(2 * axis) + (steps[axis] > 0)];
    }
    return block < owned ? (uint32_t)block : svx_find_block(blocks.keys, owned, key);
}

/* Per owned block and plane of its reach. A stray is a word for a block that this rank lacks.
 * Without `stray_keys`, this sets all else in `masks` and counts the strays into `strays`. With
 * them it writes each stray as a block of its own, into cleared masks, at the offsets `strays`. */
SVX_MAP(land_reach, svx_reach reach; svx_blocks_view blocks; size_t owned; uint64_t * masks;
        uint32_t * strays, *escaped; uint64_t * stray_keys, *stray_masks;)
{
    if (a.stray_keys && a.strays[i] == a.strays[i + 1]) return;
    size_t block = i / SVX_REACH_EDGE, next = a.stray_keys ? a.strays[i] : 0;
    int plane = (int)(i % SVX_REACH_EDGE);
    uint32_t rows[SVX_REACH_EDGE], columns = 0;
    SVX_UNROLL for (int row = 0; row < SVX_REACH_EDGE; row++)
    {
        rows[row] = a.reach.requests
                        ? svx_requested_row(&a.reach.requests[block], plane - 1, row - 1)
                        : svx_dilated_row(a.reach.masks + block * SVX_BLOCK_WORDS,
                                          a.reach.neighbourhood, plane - 1, row - 1);
        columns |= rows[row];
    }

    uint64_t own_key = a.blocks.keys[block];
    for (int dx = -1; columns && dx <= 1; dx++) {
        svx_reach_part x = svx_part_of_reach(a.blocks, own_key, SVX_X, dx);
        if (x.dropped || !(columns >> x.first & ((1U << x.count) - 1))) continue;
        int dz = plane == 0 ? -1 : plane > svx_part_of_reach(a.blocks, own_key, SVX_Z, 0).count;
        svx_reach_part z = svx_part_of_reach(a.blocks, own_key, SVX_Z, dz);
        for (int dy = -1; !z.dropped && dy <= 1; dy++) {
            svx_reach_part y = svx_part_of_reach(a.blocks, own_key, SVX_Y, dy);
            uint64_t word = svx_landed_word(rows, y, x);
            if (y.dropped || !word) continue;
            if (z.escapes || y.escapes || x.escapes) {
                svx_atomic_store(a.escaped, 1);
                continue;
            }
            const int steps[] = {dz, dy, dx};
            uint64_t key = svx_key_holding(z.lands, y.lands, x.lands);
            size_t target = svx_owned_block_at(a.blocks, a.owned, block, steps, key);
            size_t layer = (size_t)((z.lands + plane - z.first) & 7);
            if (target != SVX_NONE) {
                svx_atomic_or_64(&a.masks[target * SVX_BLOCK_WORDS + layer], word);
                continue;
            }
            if (a.stray_keys)
                a.stray_keys[next] = key, a.stray_masks[next * SVX_BLOCK_WORDS + layer] = word;
            next++;
        }
    }
    if (!a.stray_keys) a.strays[i] = (uint32_t)next;
}

#endif
