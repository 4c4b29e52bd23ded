/* What the files of checkpoints share. docs/checkpoint-format.md is the specification. */
#ifndef SVX_IO_CHECKPOINT_FORMAT_H
#define SVX_IO_CHECKPOINT_FORMAT_H

#include <sparvox/checkpoint.h>

#include "src/grid/grid.h"

#define SVX_CHECKPOINT_FORMAT "sparvox checkpoint"
enum { SVX_CHECKPOINT_VERSION = 1 };

/* svx_checkpoint_save, for a caller that has the file's lock. */
svx_status svx_checkpoint_write(const svx_grid *grid, const char *path, size_t count,
                                const svx_attribute *attributes);

/* Whether a signal has asked the run to save and stop since the last call. */
bool svx_take_stop_signal(void);

/* The path of a field or attribute in the file. */
typedef struct svx_member_path {
    char text[sizeof "attributes/" + SVX_MAX_NAME];
} svx_member_path;
svx_member_path svx_member_of(const char *group, const char *name);

/* The rows of a dataset that belong to a run of blocks. No block is ever split between ranks, so a
 * sum of hashes over blocks does not depend on the partition. */
typedef struct svx_block_rows {
    int64_t first_block, first_row;
    size_t blocks;
    const size_t *starts; /* each block's first row in the run, then the end; NULL: one row each */
} svx_block_rows;

/* Some of those blocks, which pass through memory together. */
typedef struct svx_row_batch {
    size_t block, blocks, row, rows; /* counted from the start of the run */
} svx_row_batch;

static inline size_t svx_block_rows_start(svx_block_rows run, size_t block)
{
    return run.starts ? run.starts[block] : block;
}

/* The rank's own blocks, with a row each, and with a row for each voxel. */
svx_status svx_block_rows_of_grid(svx_arena *arena, const svx_grid *grid, svx_block_rows *blocks,
                                  svx_block_rows *voxels);

/* The rows that a buffer needs in order to hold any batch. */
size_t svx_row_batch_capacity(svx_block_rows run, size_t row_bytes);
/* Moves on from a batch, at first all zeros, to the next. False if there is none. */
bool svx_row_batch_advance(svx_block_rows run, size_t row_bytes, svx_row_batch *batch);
/* What the batch, whose `values` are in host memory, adds to its dataset's checksum. */
uint64_t svx_row_batch_checksum(svx_block_rows run, size_t row_bytes, svx_row_batch batch,
                                const void *values);
/* That of a dataset which is not divided into blocks. */
uint64_t svx_whole_checksum(const void *values, size_t bytes);
/* A group's checksum is the sum of this over its members' names. It is needed because HDF5 1.10 may
 * list only part of a damaged group, without an error. */
uint64_t svx_member_checksum(const char *name, size_t index);

#endif
