/* Grids from a label for each voxel of a box, which an array holds or a function gives. */
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "kernels/grid/grid_kernels.h"
#include "kernels/grid/tile_kernels.h"
#include "mpi/sums.h"
#include "src/containers/offsets.h"
#include "src/grid/grid.h"
#include "src/grid/voxels.h"

enum { BATCH_TILES = 1 << 15 };

typedef struct label_source {
    svx_box box;
    size_t phases;
    const uint8_t *array; /* this rank's own box; else all ranks share the box of the function */
    svx_label_fn *function;
    void *user;

    size_t bits, count[3]; /* of a phase; the stretches along each axis */
    svx_stretch *along[3];
} label_source;

static svx_status cut_axis(svx_arena *arena, const svx_domain *domain, svx_box box, int axis,
                           size_t *count, svx_stretch **stretches)
{
    int64_t begin = box.begin[axis], end = box.end[axis], edge = domain->shape[axis];
    bool is_closed = edge > 0 && !domain->periodic[axis];
    int64_t low = is_closed ? 0 : -SVX_MAX_EDGE, high = is_closed ? edge : SVX_MAX_EDGE;
    SVX_REQUIRE(arena->ctx, low <= begin && begin <= end && end <= high,
                "the box of rank %d runs from %" PRId64 " up to %" PRId64
                " along %c, which is not a range within %" PRId64 " up to %" PRId64,
                arena->ctx->rank, begin, end, "zyx"[axis], low, high);
    *stretches = SVX_NEW_HOST(arena, svx_stretch, (size_t)(end - begin));
    SVX_TRY(arena->status);
    *count = 0;
    for (int64_t at = begin; at < end; at++) {
        int64_t inside = at;
        svx_bring_inside(edge, domain->periodic[axis], &inside);
        if (at == begin || inside % SVX_BLOCK_EDGE == 0)
            (*stretches)[(*count)++] = (svx_stretch){(int32_t)at, 0, (int32_t)inside};
        (*stretches)[*count - 1].length++;
    }
    return SVX_OK;
}

static svx_status refuse_label(svx_context *ctx, const label_source *source, svx_point at,
                               int label)
{
    return svx_fail(ctx, SVX_ERR_ARGUMENT,
                    "the voxel (%" PRId32 ", %" PRId32 ", %" PRId32
                    ") has the label %d, but with %zu phases labels run from 0 to %zu",
                    at.z, at.y, at.x, label, source->phases, source->phases);
}

/* Copies the labels of so many stretches from `z` and `y` on to the back end. */
static svx_status load_tiles(svx_arena *arena, const label_source *source, size_t z, size_t layers,
                             size_t y, svx_label_tiles *tiles)
{
    const int64_t *begin = source->box.begin, *end = source->box.end;
    const svx_stretch *top = &source->along[0][z], *front = &source->along[1][y];
    size_t depth = (size_t)(top[layers - 1].begin + top[layers - 1].length - top->begin);
    tiles->height =
        (size_t)(front[tiles->rows - 1].begin + front[tiles->rows - 1].length - front->begin);
    tiles->width = (size_t)(end[2] - begin[2]);
    size_t slice = tiles->height * tiles->width,
           stride = (size_t)(end[1] - begin[1]) * tiles->width;
    const uint8_t *from = source->array + (size_t)(top->begin - begin[0]) * stride +
                          (size_t)(front->begin - begin[1]) * tiles->width;
    tiles->labels = from;
    if (slice == stride && arena->ctx->backend == SVX_BACKEND_CPU) return SVX_OK;

    uint8_t *labels = SVX_NEW(arena, uint8_t, (depth * slice));
    SVX_TRY(arena->status);
    size_t at_once = slice == stride ? depth : 1;
    for (size_t k = 0; k < depth; k += at_once)
        svx_copy_async(arena->ctx, labels + k * slice, from + k * stride, at_once * slice);
    tiles->labels = labels;
    return SVX_OK;
}

/* `corner` is the first voxel of the `count` tiles. */
static svx_status add_tiles(svx_context *ctx, const label_source *source, svx_label_tiles tiles,
                            size_t count, svx_point corner, svx_accumulator **accumulator)
{
    SVX_SCRATCH(scratch, ctx);
    size_t planes = 1 + 2 * source->bits, words = planes * SVX_BLOCK_WORDS, kept = 0;
    uint64_t *keys = SVX_NEW(&scratch, uint64_t, count), misfit = 0;
    uint64_t *records = SVX_NEW_ZEROS(&scratch, uint64_t, count * words + 1);
    uint32_t *places = SVX_NEW(&scratch, uint32_t, count + 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, pack_tiles, count, tiles, source->phases, source->bits, keys, records,
               records + count * words, places);
    SVX_TRY(svx_copy(ctx, &misfit, records + count * words, sizeof misfit));
    if (misfit--) {
        uint8_t label = 0;
        SVX_TRY(svx_copy(ctx, &label, tiles.labels + misfit, sizeof label));
        svx_point at = {corner.z + (int32_t)(misfit / tiles.width / tiles.height),
                        corner.y + (int32_t)(misfit / tiles.width % tiles.height),
                        corner.x + (int32_t)(misfit % tiles.width)};
        return refuse_label(ctx, source, at, label);
    }
    SVX_TRY(svx_counts_to_offsets(ctx, count, places, &kept));
    uint64_t *kept_keys = SVX_NEW(&scratch, uint64_t, kept);
    uint64_t *kept_records = SVX_NEW(&scratch, uint64_t, (kept * words));
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, keep_occupied, count * words, places, words, keys, records, kept_keys,
               kept_records);
    return svx_accumulator_add(ctx, accumulator,
                               (svx_block_set){kept, planes, kept_keys, kept_records});
}

/* A batch is some whole layers of tiles, or else some rows of one layer. */
static svx_status accumulate_array(svx_context *ctx, const label_source *source,
                                   svx_accumulator **accumulator)
{
    SVX_SCRATCH(scratch, ctx);
    const size_t *count = source->count;
    if (count[0] == 0 || count[1] == 0 || count[2] == 0) return SVX_OK;
    SVX_REQUIRE(ctx, source->array, "the labels are NULL");
    svx_stretch *along[3];
    for (int axis = 0; axis < 3; axis++)
        SVX_TRY(SVX_UPLOAD(&scratch, source->along[axis], count[axis], &along[axis]));
    size_t rows = svx_divide_up(BATCH_TILES, count[2]),
           layers = rows > count[1] ? rows / count[1] : 1;
    for (size_t z = 0; z < count[0]; z += layers)
        for (size_t y = 0; y < count[1]; y += rows) {
            SVX_SCRATCH(labels, ctx);
            size_t deep = svx_min_size(layers, count[0] - z);
            svx_label_tiles tiles = {along[0] + z, along[1] + y, along[2],
                                     svx_min_size(rows, count[1] - y), .columns = count[2]};
            svx_point corner = {source->along[0][z].begin, source->along[1][y].begin,
                                source->along[2]->begin};
            SVX_TRY(load_tiles(&labels, source, z, deep, y, &tiles));
            SVX_TRY(add_tiles(ctx, source, tiles, deep * tiles.rows * tiles.columns, corner,
                              accumulator));
        }
    return SVX_OK;
}

static svx_status ask_for_tile(svx_context *ctx, const label_source *source, svx_stretch z,
                               svx_stretch y, svx_stretch x, uint64_t *record)
{
    memset(record, 0, (1 + 2 * source->bits) * SVX_BLOCK_WORDS * sizeof *record);
    for (int dz = 0; dz < z.length; dz++)
        for (int dy = 0; dy < y.length; dy++) {
            uint64_t labels = 0;
            for (int dx = 0; dx < x.length; dx++) {
                svx_point at = {z.begin + dz, y.begin + dy, x.begin + dx};
                int label = source->function(source->user, at);
                if (source->bits == 0) label = label != 0;
                if (label < 0 || (size_t)label > source->phases)
                    return refuse_label(ctx, source, at, label);
                labels |= (uint64_t)label << 8 * dx;
            }
            svx_mark_row(labels, (svx_point){z.inside + dz, y.inside + dy, x.inside}, source->bits,
                         record);
        }
    return SVX_OK;
}

/* Empties a `batch` in host memory. */
static svx_status flush_batch(svx_context *ctx, svx_block_set *batch, svx_accumulator **accumulator)
{
    SVX_SCRATCH(scratch, ctx);
    svx_block_set blocks;
    SVX_TRY(svx_block_set_copy(&scratch, *batch, &blocks));
    batch->count = 0;
    return svx_accumulator_add(ctx, accumulator, blocks);
}

/* The tiles go to the ranks round-robin, continuing from one row to the next. */
static svx_status accumulate_function(svx_context *ctx, const label_source *source,
                                      svx_accumulator **accumulator)
{
    SVX_SCRATCH(scratch, ctx);
    const size_t *count = source->count;
    svx_stretch *const *along = source->along;
    size_t planes = 1 + 2 * source->bits, words = planes * SVX_BLOCK_WORDS;
    uint64_t *keys = SVX_NEW_HOST(&scratch, uint64_t, BATCH_TILES);
    uint64_t *records = SVX_NEW_HOST(&scratch, uint64_t, (BATCH_TILES * words));
    SVX_TRY(scratch.status);
    svx_block_set batch = {0, planes, keys, records};
    size_t x = (size_t)ctx->rank;
    for (size_t z = 0; z < count[0] && count[2] > 0; z++)
        for (size_t y = 0; y < count[1]; y++, x -= count[2])
            for (; x < count[2]; x += (size_t)ctx->ranks) {
                uint64_t *record = records + batch.count * words;
                SVX_TRY(ask_for_tile(ctx, source, along[0][z], along[1][y], along[2][x], record));
                if (svx_mask_voxels(record) > 0)
                    keys[batch.count++] =
                        svx_key_holding(along[0][z].inside, along[1][y].inside, along[2][x].inside);
                if (batch.count == BATCH_TILES) SVX_TRY(flush_batch(ctx, &batch, accumulator));
            }
    return flush_batch(ctx, &batch, accumulator);
}

static svx_status accumulate(svx_context *ctx, const svx_domain *domain, label_source source,
                             svx_accumulator **accumulator)
{
    SVX_SCRATCH(scratch, ctx);
    source.bits = svx_planes_for(source.phases) - 1;
    for (int axis = 0; axis < 3; axis++)
        SVX_TRY(
            cut_axis(&scratch, domain, source.box, axis, &source.count[axis], &source.along[axis]));
    /* A rank without blocks must still know the length of the others' records. */
    SVX_TRY(svx_accumulator_add(ctx, accumulator, (svx_block_set){.planes = 1 + 2 * source.bits}));
    return (source.function ? accumulate_function : accumulate_array)(ctx, &source, accumulator);
}

static svx_status check_one_phase_each(const svx_grid *grid)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1), clashes;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, count_phase_clashes, svx_grid_owned_words(grid), sums,
               svx_sparse_vector_field(grid->store, 0), svx_planes_for(grid->phases) - 1);
    SVX_TRY(svx_sums_over_ranks(ctx, sums, &clashes));
    SVX_REQUIRE(ctx, clashes.of[0] == 0,
                "%.0f voxels were given different phases where boxes overlap or wrap around",
                clashes.of[0]);
    return SVX_OK;
}

static svx_status build(svx_context *ctx, const svx_domain *domain, const label_source *source,
                        svx_grid **out)
{
    SVX_TRY(svx_domain_agree(ctx, domain));
    SVX_REQUIRE(ctx, source->phases >= 1 && source->phases <= SVX_MAX_PHASES,
                "a grid has from 1 to %d phases, not %zu", SVX_MAX_PHASES, source->phases);
    SVX_TRY(svx_require_same(ctx, (int64_t)source->phases, "the ranks differ in their phases"));

    SVX_ON_RETURN(svx_accumulator_release) svx_accumulator *accumulator = NULL;
    svx_block_set blocks;
    SVX_TRY(accumulate(ctx, domain, *source, &accumulator));
    SVX_TRY(svx_accumulator_sort(accumulator, &blocks));
    SVX_TRY(svx_grid_build(ctx, domain, source->phases, blocks, out));
    return source->phases > 1 ? check_one_phase_each(*out) : SVX_OK;
}

svx_status svx_grid_from_array(svx_context *ctx, const svx_domain *domain, svx_box box,
                               size_t phases, const uint8_t *labels, svx_grid **out)
{
    label_source source = {box, phases, .array = labels};
    *out = NULL;
    return svx_grid_hand_over(ctx, build(ctx, domain, &source, out), out);
}

svx_status svx_grid_from_function(svx_context *ctx, const svx_domain *domain, svx_box box,
                                  size_t phases, svx_label_fn *label, void *user, svx_grid **out)
{
    label_source source = {box, phases, .function = label, .user = user};
    *out = NULL;
    SVX_TRY(svx_require_same(ctx, (int64_t)XXH3_64bits(&box, sizeof box),
                             "the ranks differ in the box of the function"));
    return svx_grid_hand_over(ctx, build(ctx, domain, &source, out), out);
}
