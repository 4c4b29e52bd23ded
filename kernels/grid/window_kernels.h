/* Filling windows; see window_shared.h. */
#ifndef SVX_KERNELS_WINDOW_KERNELS_H
#define SVX_KERNELS_WINDOW_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/point_shared.h"
#include "kernels/grid/window_shared.h"

/* Per block of a refined grid: its part of a block of the scan. A voxel's first part stands for it.
 */
SVX_MAP(undo_refining, const uint64_t *keys, *masks; int refine; uint64_t * scan_keys, *scan_masks;)
{
    int64_t origin[3];
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        origin[axis] = svx_block_origin(a.keys[i], axis);
    }
    uint64_t *scan = a.scan_masks + i * SVX_BLOCK_WORDS;
    for (int z = 0; z < SVX_BLOCK_WORDS; z++) scan[z] = 0;
    for (int z = 0; z < SVX_BLOCK_WORDS; z++) {
        if ((origin[0] + z) % a.refine) continue;
        for (uint64_t rest = a.masks[i * SVX_BLOCK_WORDS + (size_t)z]; rest; rest &= rest - 1) {
            int bit = svx_lowest_bit(rest);
            int y = (int)origin[1] + bit / 8, x = (int)origin[2] + bit % 8;
            if (y % a.refine || x % a.refine) continue;
            scan[(origin[0] + z) / a.refine % 8] |= UINT64_C(1)
                                                    << (y / a.refine % 8 * 8 + x / a.refine % 8);
        }
    }
    a.scan_keys[i] =
        svx_key_holding(origin[0] / a.refine, origin[1] / a.refine, origin[2] / a.refine);
}

/* The voxel that a coordinate past the box shows. */
SVX_FN int svx_fold_into(int edge, bool periodic, int coordinate)
{
    if (edge == 0 || (coordinate >= 0 && coordinate < edge)) return coordinate;
    int period = periodic ? edge : 2 * edge, folded = (coordinate % period + period) % period;
    return folded < edge ? folded : period - 1 - folded;
}

SVX_FN void svx_span_window(svx_blocks_view blocks, size_t block, int refine, int axis,
                            svx_window_span *span)
{
    int first = (int)svx_block_origin(blocks.keys[block], axis) / refine - SVX_WINDOW_MARGIN;
    int edge = (int)blocks.shape[axis] / refine, touched[SVX_WINDOW_BLOCKS], count = 0;
    for (int place = 0; place < SVX_WINDOW_EDGE; place++) {
        int at = svx_fold_into(edge, blocks.periodic[axis], first + place), index = 0;
        while (index < count && touched[index] != at >> 3) index++;
        if (index == count) touched[count++] = at >> 3;
        span->source[place] = (uint8_t)(SVX_BLOCK_EDGE * index + (at & 7));
    }
    span->count = count;
    for (int k = 0; k < count; k++)
        span->key_part[k] = svx_morton_spread((uint64_t)touched[k] + SVX_KEY_BIAS) << (2 - axis);
}

SVX_FN uint64_t svx_key_in_spans(const svx_window_span *spans, int z, int y, int x)
{
    return spans[0].key_part[z] + spans[1].key_part[y] + spans[2].key_part[x];
}

/* Per block: the keys that its window needs from outside the range `low` up to `high`. Without
 * `keys` it counts them in `offsets`. */
SVX_MAP(name_distant_blocks, svx_blocks_view blocks; int refine; uint64_t low, high;
        uint32_t * offsets; uint64_t * keys;)
{
    svx_window_span spans[3];
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        svx_span_window(a.blocks, i, a.refine, axis, &spans[axis]);
    }
    uint32_t count = 0;
    for (int z = 0; z < spans[0].count; z++)
        for (int y = 0; y < spans[1].count; y++)
            for (int x = 0; x < spans[2].count; x++) {
                uint64_t key = svx_key_in_spans(spans, z, y, x);
                if (key >= a.low && key < a.high) continue;
                if (a.keys) a.keys[a.offsets[i] + count] = key;
                count++;
            }
    if (!a.keys) a.offsets[i] = count;
}

/* Per word of the `wanted` blocks. */
SVX_MAP(look_up_masks, const uint64_t *wanted; size_t count; const uint64_t *keys, *masks;
        uint64_t * found;)
{
    uint32_t block = svx_find_block(a.keys, a.count, a.wanted[i / SVX_BLOCK_WORDS]);
    a.found[i] =
        block == SVX_NONE ? 0 : a.masks[(size_t)block * SVX_BLOCK_WORDS + i % SVX_BLOCK_WORDS];
}

/* Per window. */
SVX_MAP(span_windows, svx_blocks_view blocks; size_t first; int refine; svx_window_plan * plans;)
{
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        svx_span_window(a.blocks, a.first + i, a.refine, axis, &a.plans[i].spans[axis]);
    }
}

/* Per row along x of a plan's blocks. The scan has `count` blocks. */
SVX_MAP(plan_windows, size_t count; const uint64_t *keys; svx_window_plan * plans;)
{
    svx_window_plan *plan = &a.plans[i / SVX_WINDOW_BLOCKS / SVX_WINDOW_BLOCKS];
    int z = (int)(i / SVX_WINDOW_BLOCKS % SVX_WINDOW_BLOCKS), y = (int)(i % SVX_WINDOW_BLOCKS);
    if (z >= plan->spans[0].count || y >= plan->spans[1].count) return;
    for (int x = 0; x < SVX_WINDOW_BLOCKS; x++)
        plan->block[z][y][x] =
            x < plan->spans[2].count
                ? svx_find_block(a.keys, a.count, svx_key_in_spans(plan->spans, z, y, x))
                : SVX_NONE;
}

/* Per plane of a window. */
SVX_MAP(fill_windows, const svx_window_plan *plans; const uint64_t *masks; svx_plane * planes;)
{
    const svx_window_plan *plan = &a.plans[i / SVX_WINDOW_EDGE];
    const uint8_t *columns = plan->spans[2].source;
    int z = plan->spans[0].source[i % SVX_WINDOW_EDGE], loaded = -1;
    bool is_straight = true;
    for (int x = 1; x < SVX_WINDOW_EDGE; x++) is_straight &= columns[x] == columns[0] + x;

    uint64_t words[SVX_WINDOW_BLOCKS] = {0};
    svx_plane plane = {{0}};
    SVX_UNROLL for (int row = 0; row < SVX_WINDOW_EDGE; row++)
    {
        int y = plan->spans[1].source[row];
        uint32_t line = 0; /* this row of all the blocks along x */
        SVX_UNROLL for (int k = 0; k < SVX_WINDOW_BLOCKS; k++)
        {
            if (y / 8 != loaded) {
                size_t block = plan->block[z / 8][y / 8][k];
                words[k] = block == SVX_NONE ? 0 : a.masks[block * SVX_BLOCK_WORDS + z % 8];
            }
            line |= (uint32_t)(words[k] >> y % 8 * 8 & SVX_FIRST_ROW) << 8 * k;
        }
        loaded = y / 8;
        uint64_t bits = is_straight ? line >> columns[0] & 0xffff : 0;
        for (int x = 0; x < SVX_WINDOW_EDGE && !is_straight; x++)
            bits |= (line >> columns[x] & 1) << x;
        plane.words[row / 4] |= bits << row % 4 * SVX_WINDOW_EDGE;
    }
    a.planes[i] = plane;
}

#endif
