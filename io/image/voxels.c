/* From stored values to voxels: rows become phase codes, then bit planes, then blocks. */
#include "io/image/selection.h"

#include <math.h>
#include <xxhash.h>

#include "core/timers.h"
#include "io/image/bit_planes.h"
#include "io/image/phases.h"
#include "mpi/collective.h"
#include "src/grid/voxels.h"
#include <sparvox/detail/block.h>

/* The most that a rank reads ahead. Their masks take tens of megabytes. */
enum { MOST_VOXELS_AHEAD = 1 << 28 };

typedef struct selector {
    svx_arena *memory;
    svx_phase_sorter sorter;
    svx_bit_planes bits, outside; /* the latter has no planes unless one is named */
    int64_t first_slice;          /* of the batch in `bits` */
    uint8_t *codes;               /* two rows for each thread */
    svx_read_budget budget;
    svx_read_blocks blocks;
    uint8_t low[SVX_MAX_PHASES], span[SVX_MAX_PHASES]; /* for match_row */
} selector;

static void sort_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    const selector *s = user;
    uint8_t *codes = s->codes + (size_t)thread * 2 * 64 * s->bits.row_words;
    svx_phase_sorter_code(&s->sorter, thread, z, y, samples, codes);
    if (s->outside.planes) {
        uint8_t *is_outside = codes + 64 * s->bits.row_words;
        for (int64_t x = 0; x < s->bits.tiling.shape[SVX_X]; x++)
            is_outside[x] = codes[x] == SVX_CODE_OF_OUTSIDE;
        svx_bit_planes_set(&s->outside, z - s->first_slice, y, is_outside);
    }
    svx_bit_planes_set(&s->bits, z - s->first_slice, y, codes);
}

static void match_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    const selector *s = user;
    for (size_t phase = 0; phase < s->sorter.selection->phases; phase++)
        if (svx_bit_planes_match(&s->bits, z - s->first_slice, y, samples, s->low[phase],
                                 s->span[phase], svx_code_of_phase(phase)))
            svx_phase_sorter_note(&s->sorter, thread, phase);
}

static svx_row_fn *choose_row_function(selector *s)
{
    svx_sample_type type = s->sorter.image->layout.type;
    const svx_tiling *tiling = &s->bits.tiling;
    if (svx_sample_bytes(type) > 1 || svx_tiling_copies(tiling) > 1 || tiling->shape[SVX_X] < 64 ||
        s->outside.planes)
        return sort_row;
    double least = type.kind == SVX_SIGNED ? INT8_MIN : 0;
    for (size_t phase = 0; phase < s->sorter.selection->phases; phase++) {
        double low = fmax(s->sorter.ranges[phase].low, least);
        double high = fmin(s->sorter.ranges[phase].high, least + UINT8_MAX);
        if (low > high) return sort_row;
        s->low[phase] = (uint8_t)(int)low;
        s->span[phase] = (uint8_t)(high - low);
    }
    return match_row;
}

static svx_status charge_batch(selector *s, int64_t slices)
{
    if (!s->budget.charge) return SVX_OK;
    double along_axis = s->bits.tiling.mirror * s->bits.tiling.refine;
    double voxels = (double)svx_bit_planes_count(&s->bits, slices) * along_axis * along_axis;
    double blocks =
        s->blocks.active ? (double)s->blocks.active->blocks : 0; /* of the batch before */
    return s->budget.charge(s->budget.account, slices, voxels, blocks);
}

static svx_status cut_batch(void *user, int64_t begin, int64_t end)
{
    selector *s = user;
    SVX_TRY(svx_phase_sorter_check(&s->sorter));
    SVX_TRY(charge_batch(s, end - begin));
    s->first_slice = end;
    if (s->outside.planes)
        SVX_TRY(svx_bit_planes_cut(s->memory, &s->outside, begin, end, &s->blocks.outside));
    return svx_bit_planes_cut(s->memory, &s->bits, begin, end, &s->blocks.active);
}

static svx_status move_list(svx_arena *arena, const svx_domain *domain, size_t phases,
                            const svx_block_list *blocks, svx_voxels **out)
{
    svx_context *ctx = arena->ctx;
    size_t at = 0, record_words = svx_planes_for(phases) * SVX_BLOCK_WORDS;
    for (const svx_block_list *list = blocks; list; list = list->next) at += list->blocks;
    SVX_TRY(svx_voxels_reserve(ctx, domain, phases, at, out));
    for (const svx_block_list *list = blocks; list; list = list->next) {
        at -= list->blocks;
        svx_copy_async(ctx, (*out)->keys + at, list->keys, list->blocks * sizeof(uint64_t));
        svx_copy_async(ctx, (*out)->records + at * record_words, list->records,
                       list->blocks * record_words * sizeof(uint64_t));
        svx_arena_drop(arena, list->keys);
    }
    return svx_synchronize(ctx);
}

static svx_status move_to_backend(svx_arena *arena, const svx_image *image,
                                  const svx_selection *selection, svx_read_blocks blocks,
                                  svx_voxels **out)
{
    svx_domain domain = svx_image_domain(image, selection);
    SVX_TRY(move_list(arena, &domain, selection->phases, blocks.active, out));
    (*out)->scan = svx_selection_scan(image, selection);
    if (!svx_names_outside(selection)) return SVX_OK;
    return move_list(arena, &domain, 1, blocks.outside, &(*out)->outside);
}

/* Where ranks outnumber slices, several read the same one and each keeps a part of it. */
static void share_slice(const svx_context *ctx, selector *s)
{
    int64_t slices = s->bits.tiling.shape[SVX_Z];
    if (slices >= ctx->ranks) return;
    int64_t first_reader = (s->first_slice * ctx->ranks + slices - 1) / slices;
    s->bits.part = ctx->rank - first_reader;
    s->bits.parts = ((s->first_slice + 1) * ctx->ranks + slices - 1) / slices - first_reader;
}

static svx_status read_blocks(svx_arena *arena, const svx_image *image,
                              const svx_selection *selection, svx_read_budget budget,
                              svx_read_blocks *out)
{
    svx_context *ctx = image->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    selector s = {.memory = arena, .budget = budget};
    SVX_TRY(svx_phase_sorter_on(&scratch, image, selection, &s.sorter));
    svx_tiling tiling = svx_selection_tiling(image, selection);
    size_t threads = (size_t)ctx->threads;
    size_t slices = svx_min_size((size_t)svx_batch_slices(ctx),
                                 svx_divide_up((size_t)tiling.shape[SVX_Z], (size_t)ctx->ranks));
    s.bits =
        svx_bit_planes_on(&scratch, tiling, svx_planes_for(selection->phases), (int64_t)slices);
    s.bits.axis_at = image->layout.axis_at;
    s.first_slice = svx_share_begins(ctx, tiling.shape[SVX_Z], ctx->rank);
    share_slice(ctx, &s);
    if (svx_names_outside(selection)) {
        s.outside = svx_bit_planes_on(&scratch, tiling, 1, (int64_t)slices);
        s.outside.axis_at = s.bits.axis_at;
        s.outside.part = s.bits.part;
        s.outside.parts = s.bits.parts;
    }
    s.codes = SVX_NEW_HOST(&scratch, uint8_t, threads * 2 * 64 * s.bits.row_words);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_image_visit(image, tiling.crop,
                            &(svx_visitor){"reading", choose_row_function(&s), cut_batch,
                                           .user = &s, .leaves_none_out = true}));
    *out = s.blocks;
    return svx_phase_sorter_confirm(&s.sorter);
}

/* A hash of everything in the selection that affects the blocks. */
static uint64_t hash_of(const svx_image *image, const svx_selection *selection)
{
    svx_tiling tiling = svx_selection_tiling(image, selection);
    svx_placed_cylinder cylinder = svx_cylinder_place(image, selection);
    uint64_t hash = XXH3_64bits_withSeed(&tiling, sizeof tiling, selection->phases);
    for (size_t nth = 0; nth < svx_selection_ranges(selection); nth++) {
        svx_value_range range = svx_selection_range(selection, nth);
        hash = XXH3_64bits_withSeed(&range, sizeof range, hash);
    }
    return XXH3_64bits_withSeed(&cylinder, sizeof cylinder, hash);
}

svx_status svx_image_read_ahead(svx_image *image, const svx_selection *selection)
{
    svx_context *ctx = image->memory.ctx;
    SVX_TIMED(ctx, SVX_READING);
    SVX_TRY(svx_image_check(image, selection));
    svx_tiling tiling = svx_selection_tiling(image, selection);
    int64_t voxels = tiling.shape[0] * tiling.shape[1] * tiling.shape[2];
    if (svx_tiling_copies(&tiling) > 1 || voxels / ctx->ranks > MOST_VOXELS_AHEAD) return SVX_OK;

    SVX_SCRATCH(memory, ctx);
    svx_read_blocks blocks;
    svx_read_budget unlimited = {0}; /* the image is small, and the back end is not known yet */
    SVX_TRY(svx_agree(ctx, read_blocks(&memory, image, selection, unlimited, &blocks)));
    svx_image_cache *cache = image->cache;
    svx_arena_release(&cache->ahead);
    cache->ahead = svx_arena_keep(&memory);
    cache->blocks = blocks;
    cache->selection = hash_of(image, selection);
    return SVX_OK;
}

bool svx_image_is_read_ahead(const svx_image *image, const svx_selection *selection)
{
    return image->cache->selection == hash_of(image, selection);
}

static svx_status read_voxels(const svx_image *image, const svx_selection *selection,
                              svx_read_budget budget, svx_voxels **out)
{
    SVX_SCRATCH(memory, image->memory.ctx);
    svx_read_blocks blocks = image->cache->blocks;
    if (svx_image_is_read_ahead(image, selection)) {
        svx_arena_absorb(&memory, &image->cache->ahead);
        image->cache->selection = 0;
    } else {
        SVX_TRY(read_blocks(&memory, image, selection, budget, &blocks));
    }
    return move_to_backend(&memory, image, selection, blocks, out);
}

svx_status svx_image_read_voxels(const svx_image *image, const svx_selection *selection,
                                 svx_read_budget budget, svx_voxels **out)
{
    *out = NULL;
    svx_status status = svx_agree(image->memory.ctx, read_voxels(image, selection, budget, out));
    if (status == SVX_OK) return SVX_OK;
    svx_voxels_destroy(*out);
    *out = NULL;
    return status;
}
