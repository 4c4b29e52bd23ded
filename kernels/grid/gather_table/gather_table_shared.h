/* A gather table tells each voxel of one set, the rows, where its six neighbours are in another
 * set, the sources.
 *
 * Rows are cut into chunks. A chunk's neighbours are a window of consecutive sources, those of its
 * own blocks, and a rim of scattered ones. A kernel copies both into one small buffer, so a
 * neighbour is a 16-bit index into that: a slot. */
#ifndef SVX_KERNELS_GRID_GATHER_TABLE_GATHER_TABLE_SHARED_H
#define SVX_KERNELS_GRID_GATHER_TABLE_GATHER_TABLE_SHARED_H

#include "kernels/backend/split_shared.h"
#include "kernels/grid/word_shared.h"

enum {
    SVX_CHUNK_ROWS = 512,
    SVX_SLOT_CLOSED = 0, /* there is no neighbour */
    SVX_SLOT_WINDOW = 8, /* the slots between these two are left to the table's user */
    SVX_MAX_WINDOW = 1280,
    /* A chunk's rim is that of whole words, so it may take in a part of one more at either end. */
    SVX_MAX_SLOTS = SVX_SLOT_WINDOW + SVX_MAX_WINDOW + SVX_DIRECTIONS * (SVX_CHUNK_ROWS + 2 * 64)
};

typedef struct __attribute__((aligned(16))) svx_chunk {
    uint32_t window, window_size; /* a range of sources */
    uint32_t rim, rim_size;       /* a range of the table's `rim` */
} svx_chunk;

typedef struct svx_gather_table {
    size_t rows;
    svx_chunk *chunks;
    uint32_t *slots[3]; /* per axis and row: down in the low half, up in the high half */
    uint32_t *rim;      /* sources */
    uint32_t most_slots;
    svx_split split; /* of the chunks */
} svx_gather_table;

typedef struct svx_slots {
    uint32_t pair[3];
} svx_slots;

SVX_FN size_t svx_gather_chunks(svx_gather_table gather)
{
    return svx_divide_up(gather.rows, SVX_CHUNK_ROWS);
}

SVX_FN svx_tile_list svx_chunks_of(svx_gather_table gather, svx_part part)
{
    return svx_tiles_of(gather.split, svx_gather_chunks(gather), part);
}

SVX_FN svx_slots svx_slots_of(svx_gather_table gather, size_t row)
{
    svx_slots slots = {{gather.slots[0][row], gather.slots[1][row], gather.slots[2][row]}};
    return slots;
}

SVX_FN uint32_t svx_slot(svx_slots slots, int dir)
{
    return dir % 2 ? slots.pair[dir / 2] >> 16 : slots.pair[dir / 2] & 0xffff;
}

/* The source in a slot from SVX_SLOT_WINDOW up, for kernels that stage nothing. */
SVX_FN uint32_t svx_source_in(svx_gather_table gather, svx_chunk chunk, uint32_t slot)
{
    uint32_t at = slot - SVX_SLOT_WINDOW;
    return at < chunk.window_size ? chunk.window + at
                                  : gather.rim[chunk.rim + (at - chunk.window_size)];
}

#endif
