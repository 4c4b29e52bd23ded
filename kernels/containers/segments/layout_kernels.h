/* Laying out segments from row lengths, and filling their slots. */
#ifndef SVX_KERNELS_CONTAINERS_SEGMENTS_LAYOUT_KERNELS_H
#define SVX_KERNELS_CONTAINERS_SEGMENTS_LAYOUT_KERNELS_H

#include <sparvox/detail/atomic.h>
#include <sparvox/segments.h>

#include "kernels/backend/device/bits_shared.h"
#include "kernels/backend/launch/launch.h"
#include "kernels/containers/segments/strips.h"

typedef struct svx_strip_summary {
    uint32_t overlong_row; /* the greatest length past the limit, or 0 */
    uint32_t long_strips;
} svx_strip_summary;

/* How many of `count` rows come before row `me` when they are sorted stably by falling length. */
SVX_FN uint32_t svx_rank_among(const uint32_t *lengths, uint32_t count, uint32_t me)
{
    uint32_t rank = 0, mine = lengths[me];
    for (uint32_t k = 0; k < count; k++) rank += lengths[k] + (k < me) > mine;
    return rank;
}

/* A group extends to the length of the longest row in its lower half, and the last group to that of
 * the longest row of all. Those lengths are left in `end`, which starts out as zeros. */
SVX_MAP(rank_rows, const uint32_t *lengths; size_t rows; uint32_t strip_shift; uint8_t * ranks;
        svx_strip * strips; svx_strip_summary * summary;)
{
    size_t strip = i >> a.strip_shift, first = strip << a.strip_shift;
    uint32_t count = (uint32_t)svx_min_size(a.rows - first, (size_t)1 << a.strip_shift);
    uint32_t me = (uint32_t)(i - first), length = a.lengths[i];
    uint32_t rank = count == SVX_STRIP_ROWS ? svx_rank_among(a.lengths + first, SVX_STRIP_ROWS, me)
                                            : svx_rank_among(a.lengths + first, count, me);
    a.ranks[i] = (uint8_t)rank;
    if (length > SVX_MAX_ROW_LENGTH) svx_atomic_max(&a.summary->overlong_row, length);
    if ((rank & (rank - 1)) == 0)
        a.strips[strip].end[SVX_STRIP_GROUPS - 1 - svx_lowest_bit(rank ? 2 * rank : 1)] = length;
}

SVX_MAP(size_strips, svx_strip *strips; uint32_t * sizes; svx_strip_summary * summary;)
{
    svx_strip strip = a.strips[i];
    uint32_t size = 0, previous_cut = 0;
    SVX_UNROLL for (int g = 0; g < SVX_STRIP_GROUPS; g++)
    {
        uint32_t cut = strip.end[g];
        size += (cut - previous_cut) * ((uint32_t)SVX_STRIP_ROWS >> g);
        strip.end[g] = size;
        previous_cut = cut;
    }
    a.strips[i] = strip;
    a.sizes[i] = size;
    if (size > SVX_SHORT_STRIP) svx_atomic_add(&a.summary->long_strips, 1);
}

SVX_MAP(place_strips, const uint64_t *starts; svx_strip * strips; svx_strip_summary * summary;
        uint32_t * long_strips;)
{
    a.strips[i].start = a.starts[i];
    /* Counting the long strips back down deals out their places in the list. */
    if (a.starts[i + 1] - a.starts[i] > SVX_SHORT_STRIP)
        a.long_strips[svx_atomic_add(&a.summary->long_strips, UINT32_MAX) - 1] = (uint32_t)i;
}

/* Runs over whole strips: the rows that the last one lacks can have slots too, and rank last. */
SVX_MAP(pack_rows, svx_segments_view view; const uint64_t *offsets; size_t bytes; const void *items;
        uint64_t padding; void *out; uint32_t * misfit;)
{
    bool exists = i < a.view.rows;
    svx_segment segment = {a.view.strips[i >> a.view.strip_shift],
                           exists ? a.view.ranks[i] : (uint32_t)i % (1U << a.view.strip_shift),
                           a.view.order};
    uint64_t item = exists ? a.offsets[i] : 0, end = exists ? a.offsets[i + 1] : 0;
    if (end - item > svx_segment_size(segment)) {
        svx_atomic_max(a.misfit, (uint32_t)i + 1);
        return;
    }
    SVX_UNROLL for (int g = 0; g < SVX_STRIP_GROUPS; g++)
    {
        svx_slot_run run = svx_segment_run(segment, g);
        for (size_t j = 0; j < run.count; j++, item++) {
            uint64_t bits = item < end ? svx_bits_load(a.bytes, a.items, item) : a.padding;
            svx_bits_store(a.bytes, a.out, run.first + j * run.step, bits);
        }
    }
}

#endif
