/* Building a stencil from two numberings. Whether neighbours lie in the window or the rim is
 * settled for a word of them at a time, so the rim is counted with masks alone. */
#ifndef SVX_KERNELS_STENCIL_KERNELS_H
#define SVX_KERNELS_STENCIL_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/launch/launch.h"
#include "kernels/stencil/stencil_shared.h"

typedef struct svx_stencil_draft {
    svx_stencil stencil;
    svx_blocks_view blocks;
    size_t words; /* of the owned blocks */
    svx_numbering_view rows, sources;
    uint32_t *rim_offsets; /* per word */
} svx_stencil_draft;

SVX_FN size_t svx_word_of_row(svx_stencil_draft draft, size_t row)
{
    size_t low = 0, high = draft.words;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (draft.rows.offsets[middle] <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Per chunk. Leaves its first and last word where the rim will go. */
SVX_MAP(open_windows, svx_stencil_draft draft;)
{
    size_t end = svx_min_size((i + 1) * SVX_CHUNK_ROWS, a.draft.stencil.rows);
    size_t first = svx_word_of_row(a.draft, i * SVX_CHUNK_ROWS);
    size_t last = svx_word_of_row(a.draft, end - 1);
    uint32_t from = a.draft.sources.offsets[first - first % SVX_BLOCK_WORDS];
    uint32_t to = a.draft.sources.offsets[last - last % SVX_BLOCK_WORDS + SVX_BLOCK_WORDS];
    svx_chunk chunk = {from, (uint32_t)svx_min_size(to - from, SVX_MAX_WINDOW), (uint32_t)first,
                       (uint32_t)last};
    a.draft.stencil.chunks[i] = chunk;
}

/* The sources that the windows of all of a word's rows have in common. */
typedef struct svx_source_range {
    uint32_t begin, end;
} svx_source_range;

SVX_FN svx_source_range svx_common_window(svx_stencil_draft draft, size_t word)
{
    svx_chunk first = draft.stencil.chunks[draft.rows.offsets[word] / SVX_CHUNK_ROWS];
    svx_chunk last = draft.stencil.chunks[(draft.rows.offsets[word + 1] - 1) / SVX_CHUNK_ROWS];
    svx_source_range range = {last.window, first.window + first.window_size};
    return range;
}

SVX_FN bool svx_in_window(svx_source_range window, svx_numbering_view sources, size_t word)
{
    return sources.offsets[word] >= window.begin && sources.offsets[word + 1] <= window.end;
}

/* Per word. */
SVX_MAP(count_rim, svx_stencil_draft draft;)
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
SVX_MAP(place_rims, svx_stencil_draft draft; uint32_t * most_slots;)
{
    svx_chunk *chunk = &a.draft.stencil.chunks[i];
    uint32_t from = a.draft.rim_offsets[chunk->rim], to = a.draft.rim_offsets[chunk->rim_size + 1];
    chunk->rim = from;
    chunk->rim_size = to - from;
    svx_atomic_max(a.most_slots, SVX_SLOT_WINDOW + chunk->window_size + chunk->rim_size);
}

/* What one word's rows find in one direction. */
typedef struct svx_outlook {
    uint64_t linked, far,
        held;        /* rows with a neighbour; with one in the rim; against a held face */
    uint64_t beside; /* the sources in the word beside */
    uint32_t beside_offset;
    int seam;
} svx_outlook;

SVX_FN svx_outlook svx_look(svx_stencil_draft draft, size_t word, int dir, unsigned held_faces)
{
    svx_numbering_view sources = draft.sources;
    svx_source_range window = svx_common_window(draft, word);
    size_t beside = svx_word_beside(draft.blocks, word, dir);
    uint64_t within = svx_facing_within(sources.masks[word], dir);
    int seam = svx_seam(draft.blocks, word / SVX_BLOCK_WORDS, dir);
    uint64_t across = svx_facing_across(sources.masks[beside], dir, seam);
    svx_outlook outlook = {within | across,
                           (svx_in_window(window, sources, word) ? 0 : within) |
                               (svx_in_window(window, sources, beside) ? 0 : across),
                           held_faces >> dir & 1 ? svx_on_face(draft.blocks, word, dir) : 0,
                           sources.masks[beside],
                           sources.offsets[beside],
                           seam};
    return outlook;
}

/* Per word. */
SVX_MAP(assign_slots, svx_stencil_draft draft; unsigned held_faces;)
{
    svx_stencil stencil = a.draft.stencil;
    uint64_t rows = a.draft.rows.masks[i], own = a.draft.sources.masks[i];
    if (!rows) return;
    svx_outlook outlook[SVX_DIRECTIONS];
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        outlook[dir] = svx_look(a.draft, i, dir, a.held_faces);
    }

    uint32_t rim = a.draft.rim_offsets[i], own_offset = a.draft.sources.offsets[i];
    for (size_t row = a.draft.rows.offsets[i]; rows; rows &= rows - 1, row++) {
        svx_chunk chunk = stencil.chunks[row / SVX_CHUNK_ROWS];
        int bit = svx_lowest_bit(rows);
        uint32_t slot[SVX_DIRECTIONS];
        SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
        {
            svx_outlook there = outlook[dir];
            bool across = svx_facing_across(UINT64_MAX, dir, there.seam) >> bit & 1;
            uint32_t source =
                (across ? there.beside_offset : own_offset) +
                svx_bits_below(across ? there.beside : own, svx_bit_beside(bit, dir, there.seam));
            uint32_t wall = there.held >> bit & 1 ? SVX_SLOT_HELD + dir : SVX_SLOT_CLOSED;
            uint32_t linked =
                0 - (uint32_t)(there.linked >> bit & 1); /* too erratic to branch on */
            slot[dir] = wall | (linked & (SVX_SLOT_WINDOW + source - chunk.window));
            if (there.far >> bit & 1) {
                slot[dir] = SVX_SLOT_WINDOW + chunk.window_size + (rim - chunk.rim);
                stencil.rim[rim++] = source;
            }
        }
        SVX_UNROLL for (size_t axis = 0; axis < 3; axis++)
        {
            stencil.slots[axis][row] = slot[2 * axis] | slot[2 * axis + 1] << 16;
        }
    }
}

#endif
