/* A checkpoint's blocks and fields, checked batch by batch as they are read. */
#include <errno.h>
#include <inttypes.h>

#include "core/types.h"
#include "io/checkpoint/reader.h"
#include "io/file/input_file.h"

enum { MASK_BYTES = SVX_BLOCK_WORDS * sizeof(uint64_t), MOST_THREADS = 8 };

static svx_status read_rows(const svx_checkpoint_reader *reader, const char *name, svx_type type,
                            int64_t first, size_t rows, void *values)
{
    SVX_HDF5_ID(dataset, H5Dopen2(reader->file, name, H5P_DEFAULT));
    if (svx_hdf5_move_rows(SVX_HDF5_READ, dataset, type, first, rows, values)) return SVX_OK;
    return svx_fail(reader->ctx, SVX_ERR_INPUT, "cannot read the dataset %s of %s: %s", name,
                    reader->path, svx_hdf5_why().text);
}

/* The block's voxels, or 0 if any lies outside the domain. */
static size_t count_inside(const svx_domain *domain, uint64_t key, const uint64_t *mask)
{
    int64_t extent[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t origin = svx_block_origin(key, axis), edge = domain->shape[axis];
        extent[axis] = (edge ? edge : SVX_MAX_EDGE) - origin;
        if (origin < (edge ? 0 : -SVX_MAX_EDGE) || extent[axis] <= 0) return 0;
    }
    uint64_t inside = UINT64_MAX;
    if (extent[SVX_X] < SVX_BLOCK_EDGE) inside = ((1U << extent[SVX_X]) - 1) * 0x0101010101010101U;
    if (extent[SVX_Y] < SVX_BLOCK_EDGE)
        inside &= (UINT64_C(1) << SVX_BLOCK_EDGE * extent[SVX_Y]) - 1;
    size_t voxels = 0;
    for (int z = 0; z < SVX_BLOCK_WORDS; z++) {
        if (mask[z] & (z < extent[SVX_Z] ? ~inside : UINT64_MAX)) return 0;
        voxels += svx_popcount(mask[z]);
    }
    return voxels;
}

/* Continues `starts` over `count` blocks, whose keys follow `*previous`. */
static svx_status check_blocks(const svx_checkpoint_reader *reader, size_t count,
                               const uint64_t *keys, const uint64_t *masks, int64_t *previous,
                               size_t *starts)
{
    for (size_t i = 0; i < count; i++) {
        if ((int64_t)keys[i] <= *previous)
            return svx_checkpoint_damaged(reader, "its %s are out of order", "keys");
        *previous = (int64_t)keys[i];
        size_t voxels =
            count_inside(&reader->contents.domain, keys[i], masks + i * SVX_BLOCK_WORDS);
        if (voxels == 0)
            return svx_checkpoint_damaged(reader, "a block is %s", "empty or outside the domain");
        starts[i + 1] = starts[i] + voxels;
    }
    return SVX_OK;
}

static svx_status stream_blocks(const svx_checkpoint_reader *reader, svx_saved_blocks saved,
                                svx_block_rows run, size_t *starts, uint64_t *kept_keys,
                                uint64_t *kept_masks)
{
    svx_context *ctx = reader->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t capacity = svx_row_batch_capacity(run, MASK_BYTES);
    uint64_t *keys = SVX_NEW_HOST(&scratch, uint64_t, capacity);
    uint64_t *masks = SVX_NEW_HOST(&scratch, uint64_t, capacity * SVX_BLOCK_WORDS);
    SVX_TRY(scratch.status);
    int64_t previous = -1;
    if (run.first_block > 0)
        SVX_TRY(read_rows(reader, saved.keys, SVX_U64, run.first_block - 1, 1, &previous));

    uint64_t key_sum = 0, mask_sum = 0;
    for (svx_row_batch batch = {0}; svx_row_batch_advance(run, MASK_BYTES, &batch);) {
        int64_t first = run.first_block + (int64_t)batch.block;
        SVX_TRY(read_rows(reader, saved.keys, SVX_U64, first, batch.blocks, keys));
        SVX_TRY(read_rows(reader, saved.masks, SVX_U64, first, batch.blocks, masks));
        SVX_TRY(check_blocks(reader, batch.blocks, keys, masks, &previous, starts + batch.block));
        key_sum += svx_row_batch_checksum(run, sizeof *keys, batch, keys);
        mask_sum += svx_row_batch_checksum(run, MASK_BYTES, batch, masks);
        if (!kept_keys) continue;
        SVX_TRY(svx_copy(ctx, kept_keys + batch.block, keys, batch.blocks * sizeof *keys));
        SVX_TRY(svx_copy(ctx, kept_masks + batch.block * SVX_BLOCK_WORDS, masks,
                         batch.blocks * MASK_BYTES));
    }
    SVX_TRY(svx_checkpoint_check_sum(reader, saved.keys, key_sum));
    return svx_checkpoint_check_sum(reader, saved.masks, mask_sum);
}

svx_status svx_checkpoint_read_blocks(svx_arena *arena, const svx_checkpoint_reader *reader,
                                      svx_saved_blocks saved, svx_block_rows *voxels,
                                      svx_block_set *kept)
{
    svx_context *ctx = reader->ctx;
    int64_t total = saved.blocks, first = svx_share_begins(ctx, total, ctx->rank);
    size_t count = (size_t)(svx_share_begins(ctx, total, ctx->rank + 1) - first);
    size_t *starts = SVX_NEW_HOST(arena, size_t, count + 1);
    uint64_t *keys = kept ? SVX_NEW(arena, uint64_t, count) : NULL;
    uint64_t *masks = kept ? SVX_NEW(arena, uint64_t, count * SVX_BLOCK_WORDS) : NULL;
    SVX_TRY(arena->status);
    SVX_TRY(stream_blocks(reader, saved, (svx_block_rows){first, first, count, NULL}, starts, keys,
                          masks));

    int64_t *firsts = NULL;
    SVX_TRY(svx_number_globally(arena, starts[count], &firsts));
    if (firsts[ctx->ranks] != saved.voxels)
        return svx_checkpoint_damaged(reader, "its masks hold %" PRId64 " voxels, not %" PRId64,
                                      firsts[ctx->ranks], saved.voxels);
    *voxels = (svx_block_rows){first, firsts[ctx->rank], count, starts};
    if (kept) *kept = (svx_block_set){count, 1, keys, masks};
    return SVX_OK;
}

/* A field's values lie in the file as they do in memory. They are read without HDF5, which serves
 * one thread only, so that copying and hashing can use several cores. */
typedef struct field_source {
    int descriptor;
    uint64_t offset; /* of the run's first value */
    size_t value_bytes;
    svx_block_rows voxels;
} field_source;

/* Reads consecutive batches, a thread for each, and adds to the checksum. Gives -1, or the errno of
 * a failure. */
static int read_pieces(const field_source *source, int count, const svx_row_batch *batches,
                       char *to, uint64_t *checksum)
{
    uint64_t sum = 0;
    int error = -1;
#pragma omp parallel for num_threads(count) reduction(+ : sum) reduction(max : error)
    for (int i = 0; i < count; i++) {
        size_t bytes = source->value_bytes;
        char *place = to + (batches[i].row - batches[0].row) * bytes;
        if (!svx_read_fully(source->descriptor, source->offset + batches[i].row * bytes,
                            batches[i].rows * bytes, place))
            error = errno;
        sum += svx_row_batch_checksum(source->voxels, bytes, batches[i], place);
    }
    *checksum += sum;
    return error;
}

static svx_status find_source(const svx_checkpoint_reader *reader, const char *name, svx_type type,
                              svx_block_rows voxels, field_source *out)
{
    void *descriptor = NULL;
    SVX_HDF5_ID(dataset, H5Dopen2(reader->file, name, H5P_DEFAULT));
    if (dataset < 0 || H5Fget_vfd_handle(reader->file, H5P_DEFAULT, &descriptor) < 0)
        return svx_checkpoint_damaged(reader, "its dataset %s cannot be read", name);
    size_t bytes = svx_type_bytes(type);
    haddr_t offset = H5Dget_offset(dataset) + (haddr_t)voxels.first_row * bytes;
    *out = (field_source){*(int *)descriptor, offset, bytes, voxels};
    return SVX_OK;
}

svx_status svx_checkpoint_read_field(const svx_checkpoint_reader *reader,
                                     const svx_checkpoint_field *field, svx_block_rows voxels,
                                     void *values)
{
    svx_context *ctx = reader->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_member_path path = svx_member_of("fields", field->name);
    field_source source;
    SVX_TRY(find_source(reader, path.text, field->type, voxels, &source));
    int threads = ctx->threads < MOST_THREADS ? ctx->threads : MOST_THREADS;
    size_t bytes = source.value_bytes,
           capacity = (size_t)threads * svx_row_batch_capacity(voxels, bytes);
    bool direct = values && ctx->backend == SVX_BACKEND_CPU;
    char *buffer = svx_arena_take(&scratch, values && !direct ? SVX_MEMORY_PINNED : SVX_MEMORY_HOST,
                                  direct ? 0 : capacity, bytes);
    SVX_TRY(scratch.status);

    uint64_t checksum = 0;
    svx_row_batch next = {0}, batches[MOST_THREADS];
    for (svx_row_batch_advance(voxels, bytes, &next); next.blocks > 0;) {
        int count = 0;
        do batches[count++] = next;
        while (svx_row_batch_advance(voxels, bytes, &next) && count < threads);
        size_t first = batches[0].row;
        char *place = values ? (char *)values + first * bytes : NULL;
        int error = read_pieces(&source, count, batches, direct ? place : buffer, &checksum);
        if (error >= 0)
            return svx_fail(ctx, SVX_ERR_INPUT, "cannot read %s: %s", reader->path,
                            svx_read_failure(error));
        if (values && !direct) SVX_TRY(svx_copy(ctx, place, buffer, (next.row - first) * bytes));
    }
    return svx_checkpoint_check_sum(reader, path.text, checksum);
}
