/* Building a gather table from two numberings. Whether neighbours lie in the window or the rim is
 * settled for a word of them at a time, so the rim is counted with masks alone. */
#ifndef SVX_KERNELS_GRID_GATHER_TABLE_GATHER_TABLE_KERNELS_H
#define SVX_KERNELS_GRID_GATHER_TABLE_GATHER_TABLE_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/choose.h"
#include "kernels/backend/launch/launch.h"
#include "kernels/grid/gather_table/gather_table_shared.h"
#include "kernels/grid/word_part_shared.h"

typedef struct svx_gather_draft {
    svx_gather_table gather;
    svx_blocks_view blocks;
    size_t words; /* of the owned blocks */
    svx_numbering_view rows, sources;
    uint32_t *rim_offsets; /* per word */
} svx_gather_draft;

/* Per chunk. Keeps its first and last word in `rim` and `rim_size`, until place_rims. */
SVX_MAP(open_windows, svx_gather_draft draft;)
{
    size_t end = svx_min_size((i + 1) * SVX_CHUNK_ROWS, a.draft.gather.rows);
    size_t first = svx_range_holding(a.draft.rows.offsets, a.draft.words, i * SVX_CHUNK_ROWS);
    size_t last = svx_range_holding(a.draft.rows.offsets, a.draft.words, end - 1);
    uint32_t from = a.draft.sources.offsets[first - first % SVX_BLOCK_WORDS];
    uint32_t to = a.draft.sources.offsets[last - last % SVX_BLOCK_WORDS + SVX_BLOCK_WORDS];
    svx_chunk chunk = {from, (uint32_t)svx_min_size(to - from, SVX_MAX_WINDOW), (uint32_t)first,
                       (uint32_t)last};
    a.draft.gather.chunks[i] = chunk;
}

/* The sources that the windows of all of a word's rows have in common. */
typedef struct svx_source_range {
    uint32_t begin, end;
} svx_source_range;

SVX_FN svx_source_range svx_common_window(svx_gather_draft draft, size_t word)
{
    svx_chunk first = draft.gather.chunks[draft.rows.offsets[word] / SVX_CHUNK_ROWS];
    svx_chunk last = draft.gather.chunks[(draft.rows.offsets[word + 1] - 1) / SVX_CHUNK_ROWS];
    svx_source_range range = {last.window, first.window + first.window_size};
    return range;
}

SVX_FN bool svx_in_window(svx_source_range window, svx_numbering_view sources, size_t word)
{
    return sources.offsets[word] >= window.begin && sources.offsets[word + 1] <= window.end;
}

/* Per word. */
SVX_MAP(count_rim, svx_gather_draft draft;)
{
    svx_numbering_view sources = a.draft.sources;
    uint64_t rows = a.draft.rows.masks[i];
    uint32_t count = 0;
    if (rows) {
        svx_source_range window = svx_common_window(a.draft, i);
        uint64_t far_within = svx_in_window(window, sources, i) ? 0 : sources.masks[i];
        SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
        {
            size_t beside = svx_word_beside(a.draft.blocks, i, dir);
            uint64_t far_across =
                svx_in_window(window, sources, beside) ? 0 : sources.masks[beside];
            int seam = svx_seam(a.draft.blocks, i / SVX_BLOCK_WORDS, dir);
            count += svx_popcount(rows & (svx_facing_within(far_within, dir) |
                                          svx_facing_across(far_across, dir, seam)));
        }
    }
    a.draft.rim_offsets[i] = count;
}

/* Per chunk. */
SVX_MAP(place_rims, svx_gather_draft draft; uint32_t * most_slots;)
{
    svx_chunk *chunk = &a.draft.gather.chunks[i];
    uint32_t from = a.draft.rim_offsets[chunk->rim], to = a.draft.rim_offsets[chunk->rim_size + 1];
    chunk->rim = from;
    chunk->rim_size = to - from;
    svx_atomic_max(a.most_slots, SVX_SLOT_WINDOW + chunk->window_size + chunk->rim_size);
}

/* Per owned block: marks its chunks if it shares a face with a ghost. */
SVX_MAP(mark_border_chunks, svx_gather_draft draft; size_t ghost_blocks; uint32_t * is_border;)
{
    size_t owned = a.draft.words / SVX_BLOCK_WORDS;
    bool borders = false;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        borders |=
            a.draft.blocks.neighbours[i * SVX_DIRECTIONS + (size_t)dir] - owned < a.ghost_blocks;
    }
    const uint32_t *offsets = a.draft.rows.offsets + i * SVX_BLOCK_WORDS;
    if (!borders || offsets[0] == offsets[SVX_BLOCK_WORDS]) return;
    svx_atomic_store(&a.is_border[offsets[0] / SVX_CHUNK_ROWS], 1);
    svx_atomic_store(&a.is_border[(offsets[SVX_BLOCK_WORDS] - 1) / SVX_CHUNK_ROWS], 1);
}

/* Where most of a word's neighbours in one direction lie: along z in the word beside, and otherwise
 * in its own. */
typedef struct svx_outlook {
    uint64_t sources,
        near; /* in that word; the rows with a neighbour there, if it is in the window */
    uint32_t offset;
} svx_outlook;

SVX_FN svx_outlook svx_look(svx_gather_draft draft, svx_source_range window, size_t word, int dir)
{
    size_t there = dir <= SVX_UP_Z ? svx_word_beside(draft.blocks, word, dir) : word;
    uint64_t sources = draft.sources.masks[there];
    uint64_t linked = dir <= SVX_UP_Z ? sources : svx_facing_within(sources, dir);
    svx_outlook outlook = {sources,
                           svx_only_if(svx_in_window(window, draft.sources, there), linked),
                           SVX_SLOT_WINDOW + draft.sources.offsets[there]};
    return outlook;
}

/* For the row whose bit is `one`. SVX_SLOT_CLOSED unless its neighbour is near. */
SVX_FN uint32_t svx_near_slot(svx_outlook outlook, uint64_t one, int dir, uint32_t window)
{
    int step = dir <= SVX_UP_Z ? 0 : dir <= SVX_UP_Y ? 8 : 1;
    uint64_t neighbour = dir % 2 ? one << step : one >> step;
    uint32_t slot = outlook.offset + svx_popcount(outlook.sources & (neighbour - 1)) - window;
    return (uint32_t)svx_only_if((outlook.near & one) != 0, slot);
}

/* Fills in the slots of the word's rows in `part` that are neither near nor closed, in one
 * direction. `rim` is where the word's rim begins for that direction, and it returns the same for
 * the next. */
SVX_FN uint32_t svx_assign_others(svx_gather_draft draft, svx_source_range window, size_t word,
                                  uint64_t part, int dir, uint64_t near, uint32_t rim)
{
    svx_numbering_view sources = draft.sources;
    size_t beside = svx_word_beside(draft.blocks, word, dir);
    int seam = svx_seam(draft.blocks, word / SVX_BLOCK_WORDS, dir), shift = dir % 2 * 16;
    uint64_t rows = draft.rows.masks[word] & ~near;
    uint64_t across = svx_facing_across(sources.masks[beside], dir, seam);
    uint64_t linked = across | svx_facing_within(sources.masks[word], dir);
    uint64_t far = svx_in_window(window, sources, beside) ? ~across : UINT64_MAX;
    uint32_t *pairs = draft.gather.slots[dir / 2];
    uint64_t on_rim = rows & linked & far;

    for (uint64_t rest = rows & linked & part; rest; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        size_t row = svx_number_of(draft.rows, word, bit);
        svx_chunk chunk = draft.gather.chunks[row / SVX_CHUNK_ROWS];
        uint32_t source = svx_number_of(sources, across >> bit & 1 ? beside : word,
                                        svx_bit_beside(bit, dir, seam));
        uint32_t at = source - chunk.window;
        if (far >> bit & 1) {
            uint32_t place = rim + svx_bits_below(on_rim, bit);
            at = chunk.window_size + (place - chunk.rim);
            draft.gather.rim[place] = source;
        }
        pairs[row] |= (SVX_SLOT_WINDOW + at) << shift;
    }
    return rim + svx_popcount(on_rim);
}

/* Per part of a word. */
SVX_MAP(assign_slots, svx_gather_draft draft;)
{
    svx_gather_table gather = a.draft.gather;
    svx_word_part part = svx_word_part_of(a.draft.rows, i);
    if (!part.rest) return;
    svx_source_range window = svx_common_window(a.draft, part.word);
    svx_outlook outlook[SVX_DIRECTIONS];
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        outlook[dir] = svx_look(a.draft, window, part.word, dir);
    }

    uint64_t rows = 0;
    SVX_EACH_IN_PART (part) {
        size_t row = part.number;
        uint64_t one = part.rest & (~part.rest + 1);
        rows |= one;
        uint32_t first = gather.chunks[row / SVX_CHUNK_ROWS].window;
        SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir += 2)
        {
            gather.slots[dir / 2][row] = svx_near_slot(outlook[dir], one, dir, first) |
                                         svx_near_slot(outlook[dir + 1], one, dir + 1, first) << 16;
        }
    }
    uint32_t rim = a.draft.rim_offsets[part.word];
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        rim = svx_assign_others(a.draft, window, part.word, rows, dir, outlook[dir].near, rim);
    }
}

#endif
