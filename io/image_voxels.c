/* From stored values to voxels: rows become phase codes, then bit planes, then blocks. */
#include <string.h>

#include "io/bit_planes.h"
#include "io/selection.h"
#include "mpi/collective.h"
#include "src/grid/voxels.h"
#include <sparvox/detail/block.h>

typedef struct selector {
    svx_arena *memory;
    const svx_image *image;
    size_t phases;
    svx_value_range ranges[SVX_MAX_PHASES]; /* rounded */
    svx_bit_planes bits;
    int64_t first_slice;   /* of the batch in `bits` */
    uint8_t *codes, *seen; /* these two have a part for each thread */
    double active;         /* voxels so far, with all their copies */
    svx_block_list *blocks;
} selector;

static void sort_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    const selector *s = user;
    size_t width = (size_t)s->bits.tiling.shape[SVX_X];
    uint8_t *codes = memset(s->codes + (size_t)thread * 64 * s->bits.row_words, 0, width);
    uint8_t *seen = s->seen + (size_t)thread * SVX_MAX_PHASES;
    for (size_t phase = 0; phase < s->phases; phase++) {
        bool any = svx_samples_mark(s->image->stack.type, samples, width, s->ranges[phase],
                                    (uint8_t)(phase << 1 | 1), codes);
        if (any && !seen[phase]) seen[phase] = 1;
    }
    svx_bit_planes_set(&s->bits, z - s->first_slice, y, codes);
}

static svx_status cut_batch(void *user, int64_t begin, int64_t end)
{
    selector *s = user;
    svx_context *ctx = s->memory->ctx;
    int64_t count = svx_bit_planes_count(&s->bits, end - begin);
    s->first_slice = end;
    if (count == 0) return SVX_OK;
    /* The grid has the last word. This only keeps a hopeless job from filling the host first. */
    double copies = s->bits.tiling.mirror * s->bits.tiling.refine;
    s->active += (double)count * copies * copies;
    if (s->active > (double)UINT32_MAX * ctx->ranks)
        return svx_fail(ctx, SVX_ERR_LIMIT,
                        "%s gives at least %.3g active voxels, which need more than %.0f ranks; "
                        "use more ranks, a crop, or less mirroring and refining",
                        s->image->path, s->active, (double)(int64_t)(s->active / UINT32_MAX));
    return svx_bit_planes_cut(s->memory, &s->bits, begin, end, &s->blocks);
}

static svx_status move_to_backend(const selector *s, const svx_selection *selection,
                                  svx_voxels **out)
{
    svx_context *ctx = s->memory->ctx;
    size_t at = 0, record_words = s->bits.planes * SVX_BLOCK_WORDS;
    for (const svx_block_list *list = s->blocks; list; list = list->next) at += list->blocks;
    svx_domain domain = svx_selection_domain(s->image, selection);
    SVX_TRY(svx_voxels_reserve(ctx, &domain, s->phases, at, out));
    for (const svx_block_list *list = s->blocks; list; list = list->next) {
        at -= list->blocks;
        svx_copy_async(ctx, (*out)->keys + at, list->keys, list->blocks * sizeof(uint64_t));
        svx_copy_async(ctx, (*out)->records + at * record_words, list->records,
                       list->blocks * record_words * sizeof(uint64_t));
        svx_arena_drop(s->memory, list->keys);
    }
    return svx_synchronize(ctx);
}

static svx_status select_voxels(const svx_image *image, const svx_selection *selection,
                                svx_voxels **out)
{
    svx_context *ctx = image->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    selector s = {.memory = &scratch, .image = image, .phases = selection->phases};
    for (size_t phase = 0; phase < s.phases; phase++)
        s.ranges[phase] = svx_samples_round(image->stack.type, selection->values[phase]);

    svx_tiling tiling = svx_selection_tiling(image, selection);
    size_t threads = (size_t)ctx->threads;
    size_t slices = svx_min_size((size_t)svx_batch_slices(ctx),
                                 svx_divide_up((size_t)tiling.shape[SVX_Z], (size_t)ctx->ranks));
    s.bits = svx_bit_planes_on(&scratch, tiling, svx_planes_for(s.phases), (int64_t)slices);
    s.first_slice = tiling.shape[SVX_Z] * ctx->rank / ctx->ranks;
    s.codes = SVX_NEW_HOST(&scratch, uint8_t, threads * 64 * s.bits.row_words);
    s.seen = SVX_NEW_HOST(&scratch, uint8_t, threads * SVX_MAX_PHASES);
    SVX_TRY(scratch.status);
    SVX_TRY(
        svx_image_visit(image, tiling.crop, &(svx_visitor){"reading", sort_row, cut_batch, &s}));

    for (size_t i = 0; i < threads * SVX_MAX_PHASES; i++) s.seen[i % SVX_MAX_PHASES] |= s.seen[i];
    SVX_TRY(svx_selection_confirm(image, selection, s.seen));
    return move_to_backend(&s, selection, out);
}

svx_status svx_image_select(const svx_image *image, const svx_selection *selection,
                            svx_voxels **out)
{
    *out = NULL;
    SVX_TRY(svx_image_check(image, selection));
    svx_voxels *voxels = NULL;
    svx_status status = svx_agree(image->memory.ctx, select_voxels(image, selection, &voxels));
    if (status != SVX_OK) svx_voxels_destroy(voxels);
    *out = status == SVX_OK ? voxels : NULL;
    return status;
}
