#include <sparvox/output.h>

#include "core/timers.h"
#include "core/types.h"
#include "io/checkpoint/attributes.h"
#include "io/checkpoint/format.h"
#include "io/file/hdf5_writer.h"
#include "src/grid/field/field.h"
#include "src/grid/outside.h"

enum { BYTES_PER_DATASET = 1024 /* more than its header, its name and its attributes */ };

typedef struct saving {
    const svx_grid *grid;
    const char *path;
    size_t attribute_count;
    const svx_attribute *attributes;
} saving;

/* Each rank brings its own part of the checksum. */
static svx_status add_checksum(svx_context *ctx, svx_hdf5_writer *writer, const char *dataset,
                               uint64_t checksum)
{
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_U64, 1, &checksum));
    return svx_hdf5_add_attribute(writer, dataset, "checksum", SVX_U64, 0, &checksum);
}

/* Writes rank 0's `values`. */
static svx_status add_whole(svx_context *ctx, svx_hdf5_writer *writer, const char *name,
                            svx_type type, size_t count, const void *values)
{
    svx_hdf5_dataset dataset;
    SVX_TRY(svx_hdf5_add_dataset(writer, name, type, (int64_t)count, 1, &dataset));
    if (ctx->rank > 0) return add_checksum(ctx, writer, name, 0);
    SVX_TRY(svx_hdf5_write_rows(&dataset, 0, count, values));
    return add_checksum(ctx, writer, name, svx_whole_checksum(values, count * dataset.row_bytes));
}

/* Writes every rank's `values`, from back-end memory. */
static svx_status add_spread(svx_context *ctx, svx_hdf5_writer *writer, const char *name,
                             svx_type type, size_t columns, int64_t total, svx_block_rows run,
                             const void *values)
{
    svx_hdf5_dataset dataset;
    SVX_TRY(svx_hdf5_add_dataset(writer, name, type, total, columns, &dataset));
    SVX_SCRATCH(scratch, ctx);
    size_t row_bytes = dataset.row_bytes, capacity = svx_row_batch_capacity(run, row_bytes);
    bool on_gpu = ctx->backend == SVX_BACKEND_CUDA;
    char *buffer = on_gpu ? SVX_NEW_PINNED(&scratch, char, (capacity * row_bytes)) : NULL;
    SVX_TRY(scratch.status);

    uint64_t checksum = 0;
    for (svx_row_batch batch = {0}; svx_row_batch_advance(run, row_bytes, &batch);) {
        const char *source = (const char *)values + batch.row * row_bytes;
        if (on_gpu) SVX_TRY(svx_copy(ctx, buffer, source, batch.rows * row_bytes));
        if (on_gpu) source = buffer;
        checksum += svx_row_batch_checksum(run, row_bytes, batch, source);
        SVX_TRY(
            svx_hdf5_write_rows(&dataset, run.first_row + (int64_t)batch.row, batch.rows, source));
    }
    return add_checksum(ctx, writer, name, checksum);
}

static svx_status add_header(svx_hdf5_writer *writer, const svx_grid *grid)
{
    const svx_domain *domain = &grid->domain;
    int64_t version = SVX_CHECKPOINT_VERSION, voxels = svx_grid_size(grid);
    int64_t phases = (int64_t)grid->phases;
    uint8_t periodic[] = {domain->periodic[0], domain->periodic[1], domain->periodic[2]};
    uint8_t unitless = domain->is_unitless;
    int64_t scan[] = {svx_scan_mirror(grid->scan), svx_scan_refine(grid->scan), grid->scan.edges};
    SVX_TRY(svx_hdf5_add_text(writer, "/", "format", SVX_CHECKPOINT_FORMAT));
    SVX_TRY(svx_hdf5_add_attribute(writer, "/", "version", SVX_I64, 0, &version));
    SVX_TRY(svx_hdf5_add_text(writer, "/", "writer", svx_version()));
    SVX_TRY(svx_hdf5_add_attribute(writer, "/", "shape", SVX_I64, 3, domain->shape));
    SVX_TRY(svx_hdf5_add_attribute(writer, "/", "periodic", SVX_U8, 3, periodic));
    SVX_TRY(svx_hdf5_add_attribute(writer, "/", "spacing", SVX_F64, 3, domain->spacing));
    SVX_TRY(svx_hdf5_add_attribute(writer, "/", "unitless", SVX_U8, 0, &unitless));
    SVX_TRY(svx_hdf5_add_attribute(writer, "/", "scan", SVX_I64, 3, scan));
    SVX_TRY(svx_hdf5_add_attribute(writer, "/", "phases", SVX_I64, 0, &phases));
    return svx_hdf5_add_attribute(writer, "/", "voxels", SVX_I64, 0, &voxels);
}

static svx_status add_attributes(svx_hdf5_writer *writer, const saving *job)
{
    SVX_TRY(svx_hdf5_add_group(writer, "attributes"));
    uint64_t names = 0;
    for (size_t i = 0; i < job->attribute_count; i++) {
        svx_attribute a = svx_attribute_as_stored(job->attributes[i]);
        svx_member_path path = svx_member_of("attributes", a.name);
        SVX_TRY(add_whole(job->grid->ctx, writer, path.text, a.type, a.count, a.values));
        SVX_TRY(svx_hdf5_add_text(writer, path.text, "kind", svx_attribute_kind_name(a.kind)));
        names += svx_member_checksum(a.name, i);
    }
    return svx_hdf5_add_attribute(writer, "attributes", "checksum", SVX_U64, 0, &names);
}

static svx_status add_grid(svx_hdf5_writer *writer, const svx_grid *grid)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_block_rows blocks, voxels;
    SVX_TRY(svx_block_rows_of_grid(&scratch, grid, &blocks, &voxels));
    SVX_TRY(add_whole(ctx, writer, "cuts", SVX_I64, (size_t)ctx->ranks + 1, grid->splitters));
    SVX_TRY(
        add_spread(ctx, writer, "keys", SVX_U64, 1, grid->halo.total, blocks, grid->blocks.keys));
    SVX_TRY(add_spread(ctx, writer, "masks", SVX_U64, SVX_BLOCK_WORDS, grid->halo.total, blocks,
                       grid->voxels.view.masks));
    SVX_TRY(svx_hdf5_add_group(writer, "fields"));
    uint64_t names = 0;
    size_t index = 0;
    for (const svx_field *field = grid->fields; field; field = field->next) {
        if (field->is_scratch) continue;
        svx_member_path path = svx_member_of("fields", field->name);
        SVX_TRY(add_spread(ctx, writer, path.text, field->type, 1, svx_grid_size(grid), voxels,
                           field->values));
        SVX_TRY(svx_hdf5_add_attribute(writer, path.text, "background", SVX_F64, 0,
                                       &field->background));
        const svx_field *array = field->whole;
        if (array && !array->is_of_faces && array->parts[0] == field)
            SVX_TRY(svx_hdf5_add_attribute(writer, path.text, "parts", SVX_I64, 0,
                                           &(int64_t){(int64_t)array->part_count}));
        names += svx_member_checksum(field->name, index++);
    }
    return svx_hdf5_add_attribute(writer, "fields", "checksum", SVX_U64, 0, &names);
}

static svx_status add_outside(svx_hdf5_writer *writer, const svx_grid *grid)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_block_set own = grid->outside->blocks.own;
    int64_t *firsts = NULL;
    SVX_TRY(svx_number_globally(&scratch, own.count, &firsts));
    svx_block_rows run = {firsts[ctx->rank], firsts[ctx->rank], own.count, NULL};
    SVX_TRY(svx_hdf5_add_attribute(writer, "/", "outside", SVX_I64, 0, &grid->outside->voxels));
    SVX_TRY(add_spread(ctx, writer, "outside_keys", SVX_U64, 1, firsts[ctx->ranks], run, own.keys));
    return add_spread(ctx, writer, "outside_masks", SVX_U64, SVX_BLOCK_WORDS, firsts[ctx->ranks],
                      run, own.records);
}

static svx_status add_everything(svx_hdf5_writer *writer, void *user)
{
    const saving *job = user;
    SVX_TRY(add_header(writer, job->grid));
    SVX_TRY(add_attributes(writer, job));
    SVX_TRY(add_grid(writer, job->grid));
    return job->grid->outside ? add_outside(writer, job->grid) : SVX_OK;
}

static svx_status read_back(const char *draft, void *user)
{
    const saving *job = user;
    svx_context *ctx = job->grid->ctx;
    svx_checkpoint_contents *contents = NULL;
    svx_status status = svx_checkpoint_inspect(ctx, draft, &contents);
    svx_checkpoint_contents_destroy(contents);
    if (status != SVX_ERR_INPUT) return status;
    svx_set_message(ctx, "cannot write %s, for it did not read back: %s", job->path, ctx->message);
    ctx->failure_is_agreed = true; /* as the one that it quotes was */
    return SVX_ERR_OUTPUT;
}

static svx_status measure(const saving *job, int64_t *bytes)
{
    const svx_grid *grid = job->grid;
    size_t fields = 0, per_voxel = 0,
           whole = ((size_t)grid->ctx->ranks + 1) * sizeof *grid->splitters;
    for (const svx_field *field = grid->fields; field; field = field->next) {
        if (field->is_scratch) continue;
        per_voxel += svx_type_bytes(field->type);
        fields++;
    }
    if (fields > SVX_MAX_CHECKPOINT_ITEMS)
        return svx_fail(grid->ctx, SVX_ERR_LIMIT, "a checkpoint holds at most %d fields",
                        SVX_MAX_CHECKPOINT_ITEMS);
    for (size_t i = 0; i < job->attribute_count; i++)
        whole += svx_attribute_bytes(job->attributes[i]);
    int64_t outside_blocks = grid->outside ? (int64_t)grid->outside->blocks.own.count : 0;
    if (grid->outside) SVX_TRY(svx_all_reduce(grid->ctx, SVX_SUM, SVX_I64, 1, &outside_blocks));
    size_t datasets = fields + job->attribute_count + (grid->outside ? 2 : 0);
    *bytes = (int64_t)(whole + datasets * BYTES_PER_DATASET) +
             (grid->halo.total + outside_blocks) * (int64_t)sizeof(uint64_t[1 + SVX_BLOCK_WORDS]) +
             svx_grid_size(grid) * (int64_t)per_voxel;
    return SVX_OK;
}

static svx_status save(saving *job)
{
    svx_context *ctx = job->grid->ctx;
    svx_hdf5_contents contents = {.write = add_everything, .verify = read_back, .user = job};
    SVX_TRY(svx_attributes_check(ctx, job->attribute_count, job->attributes));
    SVX_TRY(measure(job, &contents.bytes));
    return svx_hdf5_write_file(ctx, job->path, contents);
}

svx_status svx_checkpoint_write(const svx_grid *grid, const char *path, size_t count,
                                const svx_attribute *attributes)
{
    SVX_TIMED(grid->ctx, SVX_WRITING);
    return svx_agree(grid->ctx, save(&(saving){grid, path, count, attributes}));
}

svx_status svx_checkpoint_save(const svx_grid *grid, const char *path, size_t count,
                               const svx_attribute *attributes)
{
    svx_context *ctx = grid->ctx;
    if (!path)
        return svx_agree(ctx, svx_fail(ctx, SVX_ERR_ARGUMENT, "the checkpoint's path is NULL"));
    svx_lock *lock = NULL;
    SVX_TRY(svx_lock_take(ctx, path, 0, &lock));
    svx_status status = svx_checkpoint_write(grid, path, count, attributes);
    svx_lock_release(lock);
    return status;
}
