/* Fields as a dense stack for Fiji, with NaN where no voxel is active. The box is cut into bands, a
 * block thick and some rows high. The ranks send theirs to rank 0, which holds one at a time. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "io/fields/imagej_layout.h"
#include "io/fields/snapshot.h"
#include "kernels/backend/value_shared.h"
#include "mpi/ids.h"

enum { BAND_VOXELS = 1 << 22 };

typedef struct channel {
    svx_type type;
    const void *values;
} channel;

typedef struct writer {
    const svx_snapshot *snapshot;
    svx_imagej_stack stack;
    channel *channels;
    int64_t first[3];    /* the stack's origin, rounded down to a block */
    int64_t rows, bands; /* in a band, and in a layer of blocks */
    int64_t *order;      /* of the blocks by band: the band in the high half, the block below */
    svx_output_file file;
    int64_t pixels_at;
} writer;

/* The part of the box that one band covers. */
typedef struct band {
    int64_t begin[3], shape[3];
} band;

typedef struct pixel {
    uint32_t place; /* in its band, in C order */
    float value;
} pixel;

static int64_t coordinate(const svx_snapshot *snapshot, size_t word, int bit, int axis)
{
    return svx_coordinate_of((svx_blocks_view){.keys = snapshot->keys}, word, bit, axis);
}

/* Along an open axis the stack reaches as far as the active voxels. */
static svx_status measure_box(const svx_snapshot *snapshot, svx_imagej_stack *stack)
{
    const int64_t *shape = snapshot->domain->shape;
    int64_t least[3][2]; /* of each coordinate, and of its negative */
    for (int axis = 0; axis < 3; axis++) {
        least[axis][0] = shape[axis] > 0 ? 0 : INT32_MAX;
        least[axis][1] = shape[axis] > 0 ? 1 - shape[axis] : INT32_MAX;
        for (size_t word = 0; word < snapshot->blocks * SVX_BLOCK_WORDS && !shape[axis]; word++)
            for (uint64_t rest = snapshot->numbering.masks[word]; rest; rest &= rest - 1) {
                int64_t at = coordinate(snapshot, word, svx_lowest_bit(rest), axis);
                if (at < least[axis][0]) least[axis][0] = at;
                if (-at < least[axis][1]) least[axis][1] = -at;
            }
    }
    SVX_TRY(svx_all_reduce(snapshot->ctx, SVX_MIN, SVX_I64, 6, least));
    for (int axis = 0; axis < 3; axis++) {
        bool empty = least[axis][0] == INT32_MAX;
        stack->origin[axis] = empty ? 0 : least[axis][0];
        stack->shape[axis] = empty ? 1 : 1 - least[axis][0] - least[axis][1];
    }
    return SVX_OK;
}

static svx_status measure_range(const svx_snapshot *snapshot, channel c, double range[2])
{
    double least[2] = {INFINITY, INFINITY}; /* of the values, and of their negatives */
    for (size_t voxel = 0; voxel < snapshot->voxels; voxel++) {
        double value = svx_value_load(c.type, c.values, voxel);
        if (isfinite(value) && value < least[0]) least[0] = value;
        if (isfinite(value) && -value < least[1]) least[1] = -value;
    }
    SVX_TRY(svx_all_reduce(snapshot->ctx, SVX_MIN, SVX_F64, 2, least));
    range[0] = isfinite(least[0]) ? least[0] : 0;
    range[1] = isfinite(least[1]) ? -least[1] : 1;
    return SVX_OK;
}

static svx_status list_channels(svx_arena *arena, writer *w)
{
    static const char *const suffixes[] = {" z", " y", " x"};
    const svx_snapshot *snapshot = w->snapshot;
    size_t count = 0;
    for (size_t i = 0; i < snapshot->count; i++) count += snapshot->arrays[i].components;
    w->channels = SVX_NEW_HOST(arena, channel, count);
    w->stack.channels = SVX_NEW_HOST(arena, svx_imagej_channel, count);
    SVX_TRY(arena->status);
    for (size_t i = 0; i < snapshot->count; i++) {
        const svx_snapshot_array *array = &snapshot->arrays[i];
        for (size_t part = 0; part < array->components; part++, w->stack.count++) {
            svx_imagej_channel *shown = &w->stack.channels[w->stack.count];
            const char *suffix = array->is_vector ? suffixes[part % 3] : "";
            if (array->whole)
                suffix = svx_field_name(svx_field_part(array->whole, part)) +
                         strlen(svx_field_name(array->whole));
            snprintf(shown->label, sizeof shown->label, "%s%s", array->name, suffix);
            w->channels[w->stack.count] = (channel){array->type, array->values[part]};
            SVX_TRY(measure_range(snapshot, w->channels[w->stack.count], shown->range));
        }
    }
    return SVX_OK;
}

static int64_t count_steps(const writer *w, int axis, int64_t step)
{
    return (w->stack.origin[axis] + w->stack.shape[axis] - w->first[axis] + step - 1) / step;
}

static svx_status sort_into_bands(svx_arena *arena, writer *w)
{
    const svx_snapshot *snapshot = w->snapshot;
    for (int axis = 0; axis < 3; axis++) w->first[axis] = w->stack.origin[axis] & -SVX_BLOCK_EDGE;
    int64_t row_of_blocks = SVX_BLOCK_EDGE * SVX_BLOCK_EDGE * w->stack.shape[SVX_X];
    w->rows = SVX_BLOCK_EDGE * ((BAND_VOXELS + row_of_blocks - 1) / row_of_blocks);
    w->bands = count_steps(w, SVX_Y, w->rows);
    w->order = SVX_NEW_HOST(arena, int64_t, snapshot->blocks);
    SVX_TRY(arena->status);
    for (size_t block = 0; block < snapshot->blocks; block++) {
        int64_t z = svx_block_origin(snapshot->keys[block], SVX_Z) - w->first[SVX_Z];
        int64_t y = svx_block_origin(snapshot->keys[block], SVX_Y) - w->first[SVX_Y];
        w->order[block] = (z / SVX_BLOCK_EDGE * w->bands + y / w->rows) << 32 | (int64_t)block;
    }
    svx_ids_sort(snapshot->blocks, w->order);
    return SVX_OK;
}

static band find_band(const writer *w, int64_t number)
{
    const svx_imagej_stack *stack = &w->stack;
    const int64_t index[] = {number / w->bands, number % w->bands};
    const int64_t step[] = {SVX_BLOCK_EDGE, w->rows};
    band b = {.begin[SVX_X] = stack->origin[SVX_X], .shape[SVX_X] = stack->shape[SVX_X]};
    for (int axis = SVX_Z; axis <= SVX_Y; axis++) {
        int64_t begin = w->first[axis] + index[axis] * step[axis], end = begin + step[axis];
        int64_t limit = stack->origin[axis] + stack->shape[axis];
        b.begin[axis] = begin > stack->origin[axis] ? begin : stack->origin[axis];
        b.shape[axis] = (end < limit ? end : limit) - b.begin[axis];
    }
    return b;
}

/* Returns the end of the block's pixels. */
static pixel *list_pixels(const svx_snapshot *snapshot, size_t block, band b, channel c, pixel *out)
{
    int64_t corner[3];
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = svx_block_origin(snapshot->keys[block], axis) - b.begin[axis];
    size_t word = block * SVX_BLOCK_WORDS, voxel = snapshot->numbering.offsets[word];
    for (int z = 0; z < SVX_BLOCK_EDGE; z++)
        for (uint64_t rest = snapshot->numbering.masks[word + (size_t)z]; rest; rest &= rest - 1) {
            int bit = svx_lowest_bit(rest);
            int64_t row = (corner[SVX_Z] + z) * b.shape[SVX_Y] + corner[SVX_Y] + bit / 8;
            *out++ = (pixel){(uint32_t)(row * b.shape[SVX_X] + corner[SVX_X] + bit % 8),
                             (float)svx_value_load(c.type, c.values, voxel++)};
        }
    return out;
}

static svx_status store_band(const writer *w, band b, size_t in_channel, svx_parcels pixels)
{
    svx_context *ctx = w->snapshot->ctx;
    SVX_SCRATCH(scratch, ctx);
    const int64_t *origin = w->stack.origin, *shape = w->stack.shape;
    size_t area = (size_t)(b.shape[SVX_Y] * b.shape[SVX_X]), volume = area * (size_t)b.shape[SVX_Z];
    float *dense = SVX_NEW_HOST(&scratch, float, volume);
    SVX_TRY(scratch.status);
    for (size_t place = 0; place < volume; place++) dense[place] = NAN;
    const pixel *arrived = pixels.items;
    for (int64_t i = 0; i < pixels.firsts[ctx->ranks]; i++)
        dense[arrived[i].place] = arrived[i].value;

    for (int64_t z = 0; z < b.shape[SVX_Z]; z++) {
        int64_t slice = b.begin[SVX_Z] + z - origin[SVX_Z];
        int64_t page = slice * (int64_t)w->stack.count + (int64_t)in_channel;
        int64_t row = page * shape[SVX_Y] + b.begin[SVX_Y] - origin[SVX_Y];
        SVX_TRY(svx_output_file_put(&w->file,
                                    w->pixels_at + row * shape[SVX_X] * (int64_t)sizeof(float),
                                    dense + (size_t)z * area, area * sizeof(float)));
    }
    return SVX_OK;
}

static svx_status write_band(const writer *w, int64_t number, size_t in_channel)
{
    const svx_snapshot *snapshot = w->snapshot;
    svx_context *ctx = snapshot->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t begin = svx_ids_below(snapshot->blocks, w->order, number << 32), voxels = 0;
    size_t end = svx_ids_below(snapshot->blocks, w->order, (number + 1) << 32);
    for (size_t i = begin; i < end; i++) {
        const uint32_t *offsets =
            snapshot->numbering.offsets + (size_t)(uint32_t)w->order[i] * SVX_BLOCK_WORDS;
        voxels += offsets[SVX_BLOCK_WORDS] - offsets[0];
    }
    pixel *pixels = SVX_NEW_HOST(&scratch, pixel, voxels), *next = pixels;
    SVX_TRY(scratch.status);

    band b = find_band(w, number);
    for (size_t i = begin; i < end; i++)
        next = list_pixels(snapshot, (uint32_t)w->order[i], b, w->channels[in_channel], next);
    svx_parcels arrived;
    SVX_TRY(svx_deliver_to(&scratch, 0, voxels, sizeof *pixels, pixels, &arrived));
    return ctx->rank == 0 ? store_band(w, b, in_channel, arrived) : SVX_OK;
}

static svx_status prepare_file(writer *w)
{
    const int64_t *shape = w->stack.shape;
    SVX_TRY(svx_imagej_lay_out(&w->file, &w->stack, &w->pixels_at));
    int64_t values = shape[SVX_Z] * shape[SVX_Y] * shape[SVX_X] * (int64_t)w->stack.count;
    return svx_output_file_reserve(&w->file, w->pixels_at + values * (int64_t)sizeof(float));
}

static svx_status write_stack(svx_arena *arena, writer *w)
{
    svx_context *ctx = w->snapshot->ctx;
    SVX_TRY(svx_agree(ctx, ctx->rank == 0 ? prepare_file(w) : SVX_OK));
    SVX_TRY(sort_into_bands(arena, w));
    int64_t bands = count_steps(w, SVX_Z, SVX_BLOCK_EDGE) * w->bands;
    for (int64_t number = 0; number < bands; number++) {
        for (size_t c = 0; c < w->stack.count; c++) SVX_TRY(write_band(w, number, c));
        svx_progress(ctx, "writing", (double)(number + 1) / (double)bands);
    }
    return SVX_OK;
}

svx_status svx_imagej_write(const svx_snapshot *snapshot, const char *path)
{
    svx_context *ctx = snapshot->ctx;
    SVX_SCRATCH(scratch, ctx);
    writer w = {.snapshot = snapshot,
                .stack = {.spacing = snapshot->domain->spacing,
                          .is_unitless = snapshot->domain->is_unitless}};
    SVX_TRY(measure_box(snapshot, &w.stack));
    SVX_TRY(list_channels(&scratch, &w));
    if (ctx->rank != 0) return write_stack(&scratch, &w);
    SVX_TRY(svx_output_file_begin(ctx, path, &w.file));
    return svx_output_file_end(&w.file, write_stack(&scratch, &w));
}
