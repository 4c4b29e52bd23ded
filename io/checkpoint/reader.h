/* Reading a checkpoint that may be damaged in any way. Each rank opens it on its own, so that no
 * failure leaves another waiting inside HDF5. */
#ifndef SVX_IO_CHECKPOINT_READER_H
#define SVX_IO_CHECKPOINT_READER_H

#include "io/checkpoint/format.h"
#include "io/file/hdf5_library.h"
#include "src/grid/block_accumulator.h"

/* A pair of datasets, and what they should hold. */
typedef struct svx_saved_blocks {
    const char *keys, *masks; /* NULL if the file has no such pair */
    int64_t blocks, voxels;
} svx_saved_blocks;

typedef struct svx_checkpoint_reader {
    svx_context *ctx;
    const char *path;
    hid_t file;
    svx_checkpoint_contents contents;
    svx_scan_facts scan;
    svx_saved_blocks active, outside;
    int64_t *splitters; /* of the ranks that saved it */
    int64_t *parts;     /* per field: those of the array that it begins, or 0 */
    int64_t unclaimed;  /* bytes of the file that no dataset has claimed yet */
} svx_checkpoint_reader;

#define svx_checkpoint_damaged(reader, format, ...)                                                \
    svx_fail((reader)->ctx, SVX_ERR_INPUT,                                                         \
             "%s is damaged: " format "; restore a copy of it, or remove it to start afresh",      \
             (reader)->path, __VA_ARGS__)

/* Declares a reader that is closed when the scope ends, with HDF5 quiet until then. */
#define SVX_CHECKPOINT_READER(name, context, file_path)                                            \
    SVX_HDF5_QUIET();                                                                              \
    SVX_ON_RETURN(svx_checkpoint_close)                                                            \
    svx_checkpoint_reader name = {.ctx = (context), .path = (file_path), .file = H5I_INVALID_HID}

/* Reads and checks all but the blocks and the fields' values, into `arena`. Collective. */
svx_status svx_checkpoint_open(svx_arena *arena, svx_checkpoint_reader *reader);
void svx_checkpoint_close(svx_checkpoint_reader *reader);
/* Compares the ranks' parts of a dataset's checksum with the stored one. Collective. */
svx_status svx_checkpoint_check_sum(const svx_checkpoint_reader *reader, const char *dataset,
                                    uint64_t part);

/* Checks this rank's equal share of the `saved` blocks, and says where their voxels' values lie. If
 * `kept` is not NULL, it gets them in back-end memory. Collective. */
svx_status svx_checkpoint_read_blocks(svx_arena *arena, const svx_checkpoint_reader *reader,
                                      svx_saved_blocks saved, svx_block_rows *voxels,
                                      svx_block_set *kept);
/* Checks a field, of which `values` in back-end memory, if not NULL, gets `voxels`. Collective. */
svx_status svx_checkpoint_read_field(const svx_checkpoint_reader *reader,
                                     const svx_checkpoint_field *field, svx_block_rows voxels,
                                     void *values);

#endif
