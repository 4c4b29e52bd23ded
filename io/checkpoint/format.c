#include "io/checkpoint/format.h"

#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL /* so that it is compiled with our vector flags: twice as fast */
#include <xxhash.h>

/* Short enough to be hashed while it is still in the core's own cache. */
enum { BATCH_BYTES = 1 << 20 };

svx_member_path svx_member_of(const char *group, const char *name)
{
    svx_member_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", group, name);
    return path;
}

svx_status svx_block_rows_of_grid(svx_arena *arena, const svx_grid *grid, svx_block_rows *blocks,
                                  svx_block_rows *voxels)
{
    SVX_SCRATCH(scratch, grid->ctx);
    size_t count = grid->halo.owned;
    uint32_t *offsets = NULL;
    size_t *starts = SVX_NEW_HOST(arena, size_t, count + 1);
    SVX_TRY(arena->status);
    SVX_TRY(SVX_DOWNLOAD(&scratch, grid->voxels.view.offsets, svx_grid_owned_words(grid) + 1,
                         &offsets));
    for (size_t block = 0; block <= count; block++)
        starts[block] = offsets[block * SVX_BLOCK_WORDS];
    *blocks = (svx_block_rows){grid->halo.first, grid->halo.first, count, NULL};
    *voxels = (svx_block_rows){grid->halo.first, grid->voxels.halo.first, count, starts};
    return SVX_OK;
}

size_t svx_row_batch_capacity(svx_block_rows run, size_t row_bytes)
{
    return svx_min_size(BATCH_BYTES / row_bytes, svx_block_rows_start(run, run.blocks));
}

bool svx_row_batch_advance(svx_block_rows run, size_t row_bytes, svx_row_batch *batch)
{
    size_t begin = batch->block + batch->blocks, end = begin;
    size_t row = svx_block_rows_start(run, begin),
           limit = row + svx_row_batch_capacity(run, row_bytes);
    while (end < run.blocks && svx_block_rows_start(run, end + 1) <= limit) end++;
    *batch = (svx_row_batch){begin, end - begin, row, svx_block_rows_start(run, end) - row};
    return end > begin;
}

uint64_t svx_row_batch_checksum(svx_block_rows run, size_t row_bytes, svx_row_batch batch,
                                const void *values)
{
    uint64_t sum = 0;
    for (size_t block = batch.block; block < batch.block + batch.blocks; block++) {
        size_t row = svx_block_rows_start(run, block);
        size_t rows = svx_block_rows_start(run, block + 1) - row;
        sum += XXH3_64bits_withSeed((const char *)values + (row - batch.row) * row_bytes,
                                    rows * row_bytes, (uint64_t)run.first_block + block);
    }
    return sum;
}

uint64_t svx_whole_checksum(const void *values, size_t bytes)
{
    return XXH3_64bits(values, bytes);
}

uint64_t svx_member_checksum(const char *name, size_t index)
{
    return XXH3_64bits_withSeed(name, strlen(name), index);
}
