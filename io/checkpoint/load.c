/* Loading a checkpoint into a grid, or only looking it over. */
#include "core/timers.h"
#include "io/checkpoint/attributes.h"
#include "io/checkpoint/reader.h"
#include "src/grid/field/field.h"
#include "src/grid/outside.h"

typedef struct inspection {
    svx_checkpoint_contents contents; /* first, so that the user's pointer is ours too */
    svx_arena memory;
} inspection;

static svx_status verify(svx_arena *arena, svx_checkpoint_reader *reader)
{
    SVX_SCRATCH(scratch, reader->ctx);
    svx_block_rows voxels;
    SVX_TRY(svx_checkpoint_open(arena, reader));
    if (reader->outside.keys)
        SVX_TRY(svx_checkpoint_read_blocks(&scratch, reader, reader->outside, &voxels, NULL));
    SVX_TRY(svx_checkpoint_read_blocks(&scratch, reader, reader->active, &voxels, NULL));
    for (size_t i = 0; i < reader->contents.field_count; i++)
        SVX_TRY(svx_checkpoint_read_field(reader, &reader->contents.fields[i], voxels, NULL));
    return SVX_OK;
}

svx_status svx_checkpoint_inspect(svx_context *ctx, const char *path, svx_checkpoint_contents **out)
{
    *out = NULL;
    SVX_SCRATCH(memory, ctx);
    inspection *result = SVX_NEW_HOST(&memory, inspection, 1);
    SVX_TRY(svx_agree(ctx, memory.status));
    SVX_CHECKPOINT_READER(reader, ctx, path);
    SVX_TRY(svx_agree(ctx, verify(&memory, &reader)));
    *result = (inspection){reader.contents, svx_arena_keep(&memory)};
    *out = &result->contents;
    return SVX_OK;
}

void svx_checkpoint_contents_destroy(svx_checkpoint_contents *contents)
{
    if (contents) svx_arena_release(&((inspection *)contents)->memory);
}

/* On the rank count that saved it, the partition is restored, since a solver's bits depend on
 * that. */
static svx_status load_blocks(const svx_checkpoint_reader *reader, svx_grid **grid)
{
    svx_context *ctx = reader->ctx;
    const svx_checkpoint_contents *contents = &reader->contents;
    SVX_SCRATCH(scratch, ctx);
    svx_block_rows voxels;
    svx_block_set blocks;
    SVX_TRY(svx_checkpoint_read_blocks(&scratch, reader, reader->active, &voxels, &blocks));
    const int64_t *splitters = contents->ranks == ctx->ranks ? reader->splitters : NULL;
    SVX_TRY(svx_grid_build_split(ctx, &contents->domain, blocks, splitters, grid));
    (*grid)->scan = reader->scan;
    if (!reader->outside.keys) return SVX_OK;
    SVX_TRY(svx_checkpoint_read_blocks(&scratch, reader, reader->outside, &voxels, &blocks));
    return svx_outside_attach(*grid, blocks);
}

static svx_status load_fields(const svx_checkpoint_reader *reader, svx_grid *grid)
{
    SVX_SCRATCH(scratch, reader->ctx);
    svx_block_rows blocks, voxels;
    SVX_TRY(svx_block_rows_of_grid(&scratch, grid, &blocks, &voxels));
    grid->phases = (size_t)reader->contents.phases; /* so that their field is known as such */
    for (size_t i = 0; i < reader->contents.field_count; i++) {
        const svx_checkpoint_field *saved = &reader->contents.fields[i];
        svx_field *field = NULL;
        svx_status status = svx_field_add(grid, saved->name, saved->type, saved->background,
                                          svx_grid_owned(grid), &field);
        if (status == SVX_ERR_ARGUMENT)
            return svx_checkpoint_damaged(reader, "%s", reader->ctx->message);
        SVX_TRY(status);
        SVX_TRY(svx_checkpoint_read_field(reader, saved, voxels, svx_field_overwrite(field)));
    }
    return SVX_OK;
}

static svx_status join_arrays(const svx_checkpoint_reader *reader, svx_grid *grid)
{
    const int64_t *parts = reader->parts;
    for (svx_field *field = grid->fields; field; field = field->next) {
        svx_status status = svx_array_restore(field, (size_t)*parts++);
        if (status == SVX_ERR_ARGUMENT)
            return svx_checkpoint_damaged(reader, "%s", reader->ctx->message);
        SVX_TRY(status);
    }
    return SVX_OK;
}

static svx_status load(svx_arena *arena, svx_checkpoint_reader *reader, size_t count,
                       const svx_attribute *attributes, svx_grid **grid)
{
    SVX_TRY(svx_attributes_check(reader->ctx, count, attributes));
    SVX_TRY(svx_checkpoint_open(arena, reader));
    SVX_TRY(
        svx_attributes_compare(reader->ctx, reader->path, &reader->contents, count, attributes));
    SVX_TRY(load_blocks(reader, grid));
    SVX_TRY(load_fields(reader, *grid));
    return join_arrays(reader, *grid);
}

svx_status svx_checkpoint_load(svx_context *ctx, const char *path, size_t count,
                               const svx_attribute *attributes, svx_grid **out)
{
    SVX_TIMED(ctx, SVX_READING);
    *out = NULL;
    SVX_SCRATCH(scratch, ctx);
    SVX_CHECKPOINT_READER(reader, ctx, path);
    SVX_TRY(svx_grid_hand_over(ctx, load(&scratch, &reader, count, attributes, out), out));
    svx_attributes_restore(&reader.contents, count, attributes);
    return SVX_OK;
}
