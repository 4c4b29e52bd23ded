/* Grids from a label for each voxel of a box, which an array holds or a function gives. */
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "kernels/grid/grid_kernels.h"
#include "kernels/grid/point_shared.h"
#include "mpi/sums.h"
#include "src/grid/grid.h"
#include "src/grid/voxels.h"

enum { BATCH_BLOCKS = 4096 };

typedef struct label_source {
    svx_box box;
    size_t phases;
    const uint8_t *array; /* this rank's own box; else all ranks share the box of the function */
    svx_label_fn *function;
    void *user;
} label_source;

/* Coordinates along one axis that fall into the same block, where they begin at `inside`. */
typedef struct stretch {
    int32_t begin, length, inside;
} stretch;

/* Overlapping boxes are merged by OR. To detect a voxel that was given two phases, each bit of the
 * phase also has a plane for its complement: such a voxel is set in both. */
static size_t planes_with_complements(size_t phases)
{
    return 2 * svx_planes_for(phases) - 1;
}

static svx_status cut_axis(svx_arena *arena, const svx_domain *domain, svx_box box, int axis,
                           size_t *count, stretch **stretches)
{
    int64_t begin = box.begin[axis], end = box.end[axis], edge = domain->shape[axis];
    bool is_closed = edge > 0 && !domain->periodic[axis];
    int64_t low = is_closed ? 0 : -SVX_MAX_EDGE, high = is_closed ? edge : SVX_MAX_EDGE;
    SVX_REQUIRE(arena->ctx, low <= begin && begin <= end && end <= high,
                "the box of rank %d runs from %" PRId64 " up to %" PRId64
                " along %c, which is not a range within %" PRId64 " up to %" PRId64,
                arena->ctx->rank, begin, end, "zyx"[axis], low, high);
    *stretches = SVX_NEW_HOST(arena, stretch, (size_t)(end - begin));
    SVX_TRY(arena->status);
    *count = 0;
    for (int64_t at = begin; at < end; at++) {
        int64_t inside = at;
        svx_bring_inside(edge, domain->periodic[axis], &inside);
        if (at == begin || inside % SVX_BLOCK_EDGE == 0)
            (*stretches)[(*count)++] = (stretch){(int32_t)at, 0, (int32_t)inside};
        (*stretches)[*count - 1].length++;
    }
    return SVX_OK;
}

static void read_row(const label_source *source, svx_point at, int length, int *labels)
{
    if (source->function) {
        for (int k = 0; k < length; k++, at.x++) labels[k] = source->function(source->user, at);
        return;
    }
    const int64_t *begin = source->box.begin, *end = source->box.end;
    int64_t row = (at.z - begin[0]) * (end[1] - begin[1]) + at.y - begin[1];
    const uint8_t *first = source->array + row * (end[2] - begin[2]) + (at.x - begin[2]);
    for (int k = 0; k < length; k++) labels[k] = first[k];
}

/* `word` is the row's in the first plane of a record, and `bit` that of its first voxel. */
static svx_status mark_row(svx_context *ctx, const label_source *source, svx_point at, int length,
                           uint64_t *word, int bit)
{
    int labels[SVX_BLOCK_EDGE];
    read_row(source, at, length, labels);
    for (int k = 0; k < length; k++) *word |= (uint64_t)(labels[k] != 0) << (bit + k);

    size_t bits = svx_planes_for(source->phases) - 1;
    for (int k = 0; bits > 0 && k < length; k++) {
        SVX_REQUIRE(ctx, labels[k] >= 0 && (size_t)labels[k] <= source->phases,
                    "the voxel (%" PRId32 ", %" PRId32 ", %" PRId32
                    ") has the label %d, but with %zu phases labels run from 0 to %zu",
                    at.z, at.y, at.x + k, labels[k], source->phases, source->phases);
        for (size_t b = 0; labels[k] && b < bits; b++) {
            size_t plane = 1 + b + ((labels[k] - 1) >> b & 1 ? 0 : bits);
            word[plane * SVX_BLOCK_WORDS] |= UINT64_C(1) << (bit + k);
        }
    }
    return SVX_OK;
}

/* Blocks in host memory on their way to an accumulator. */
typedef struct batch {
    svx_accumulator **accumulator;
    size_t count, planes;
    uint64_t *keys, *records;
} batch;

static svx_status flush_batch(svx_context *ctx, batch *b)
{
    SVX_SCRATCH(scratch, ctx);
    svx_block_set blocks = {b->count, b->planes, b->keys, b->records};
    SVX_TRY(svx_block_set_copy(&scratch, blocks, &blocks));
    b->count = 0;
    return svx_accumulator_add(ctx, b->accumulator, blocks);
}

/* A tile is the part of the box that three stretches span. */
static svx_status add_tile(svx_context *ctx, const label_source *source, stretch z, stretch y,
                           stretch x, batch *b)
{
    SVX_REQUIRE(ctx, source->array || source->function, "the labels are NULL");
    size_t words = b->planes * SVX_BLOCK_WORDS;
    uint64_t *record = memset(b->records + b->count * words, 0, words * sizeof *record);
    for (int dz = 0; dz < z.length; dz++) {
        for (int dy = 0; dy < y.length; dy++) {
            svx_point at = {z.begin + dz, y.begin + dy, x.begin};
            svx_point inside = {z.inside + dz, y.inside + dy, x.inside};
            SVX_TRY(mark_row(ctx, source, at, x.length, record + svx_point_word(0, inside),
                             svx_point_bit(inside)));
        }
    }
    if (svx_mask_voxels(record) > 0)
        b->keys[b->count++] = svx_key_holding(z.inside, y.inside, x.inside);
    return b->count == BATCH_BLOCKS ? flush_batch(ctx, b) : SVX_OK;
}

static svx_status accumulate_tiles(svx_context *ctx, const svx_domain *domain,
                                   const label_source *source, svx_accumulator **accumulator)
{
    SVX_SCRATCH(scratch, ctx);
    size_t count[3], planes = planes_with_complements(source->phases);
    stretch *along[3];
    for (int axis = 0; axis < 3; axis++)
        SVX_TRY(cut_axis(&scratch, domain, source->box, axis, &count[axis], &along[axis]));
    batch b = {accumulator, 0, planes, SVX_NEW_HOST(&scratch, uint64_t, BATCH_BLOCKS),
               SVX_NEW_HOST(&scratch, uint64_t, (BATCH_BLOCKS * planes * SVX_BLOCK_WORDS))};
    SVX_TRY(scratch.status);

    /* A function's tiles go to the ranks round-robin, continuing from one row to the next. */
    size_t x = source->function ? (size_t)ctx->rank : 0;
    size_t step = source->function ? (size_t)ctx->ranks : 1;
    for (size_t z = 0; z < count[0] && count[2] > 0; z++)
        for (size_t y = 0; y < count[1]; y++, x -= count[2])
            for (; x < count[2]; x += step)
                SVX_TRY(add_tile(ctx, source, along[0][z], along[1][y], along[2][x], &b));
    return flush_batch(ctx, &b);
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
    SVX_TRY(accumulate_tiles(ctx, domain, source, &accumulator));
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
