#include "io/image.h"

#include <string.h>

#include "mpi/collective.h"

/* The other ranks pass zeros. */
static svx_status take_from_first_rank(svx_context *ctx, size_t bytes, void *data)
{
    return svx_all_reduce(ctx, SVX_OR, SVX_U8, bytes, data);
}

/* One rank walks the pages, so that a thousand do not all seek through the same file. */
static svx_status index_once(svx_arena *memory, const char *path, svx_tiff_stack *stack)
{
    svx_context *ctx = memory->ctx;
    if (ctx->rank == 0) SVX_TRY(svx_tiff_index(memory, path, stack));
    SVX_TRY(take_from_first_rank(ctx, sizeof *stack, stack));
    size_t slices = (size_t)stack->shape[SVX_Z];
    if (ctx->rank > 0) stack->offsets = SVX_NEW_HOST(memory, uint64_t, slices);
    SVX_TRY(memory->status);
    return take_from_first_rank(ctx, slices * sizeof *stack->offsets, stack->offsets);
}

svx_status svx_image_open(svx_context *ctx, const char *path, const svx_image_options *options,
                          svx_image **out)
{
    (void)options;
    *out = NULL;
    SVX_SCRATCH(memory, ctx);
    size_t path_bytes = strlen(path) + 1;
    svx_image *image = SVX_NEW_HOST(&memory, svx_image, 1);
    char *own_path = SVX_NEW_HOST(&memory, char, path_bytes);
    SVX_TRY(svx_agree(ctx, memory.status));
    SVX_TRY(svx_agree(ctx, index_once(&memory, path, &image->stack)));

    image->path = memcpy(own_path, path, path_bytes);
    image->header = (svx_image_header){.format = "tiff", "", 1, "", .calibration = "", ""};
    memcpy(image->header.shape, image->stack.shape, sizeof image->header.shape);
    image->memory = svx_arena_keep(&memory);
    *out = image;
    return SVX_OK;
}

void svx_image_close(svx_image *image)
{
    if (image) svx_arena_release(&image->memory);
}

void svx_image_shape(const svx_image *image, int64_t shape[3])
{
    memcpy(shape, image->stack.shape, sizeof image->stack.shape);
}

const svx_image_header *svx_image_describe(const svx_image *image)
{
    return &image->header;
}

svx_status svx_image_spacing(const svx_image *image, double spacing[3])
{
    svx_context *ctx = image->memory.ctx;
    const double *own = image->header.spacing;
    svx_status status = SVX_OK;
    if (own[SVX_Z] > 0 && own[SVX_Y] > 0 && own[SVX_X] > 0)
        memcpy(spacing, own, sizeof image->header.spacing);
    else
        status =
            svx_fail(ctx, SVX_ERR_INPUT,
                     "%s does not give %s; give it with --voxel 2um or --voxel Z,Y,X", image->path,
                     own[SVX_Y] > 0 && own[SVX_X] > 0 ? "the distance between its slices"
                                                      : "the size of its voxels");
    return svx_agree(ctx, status);
}

int64_t svx_batch_slices(const svx_context *ctx)
{
    return 8 * (int64_t)(ctx->threads > 8 ? ctx->threads : 8);
}

svx_status svx_image_visit(const svx_image *image, svx_box box, const svx_visitor *visitor)
{
    svx_context *ctx = image->memory.ctx;
    int64_t top = box.begin[SVX_Z], slices = box.end[SVX_Z] - top, step = svx_batch_slices(ctx);
    int64_t first = slices * ctx->rank / ctx->ranks, last = slices * (ctx->rank + 1) / ctx->ranks;
    if (first == last) return SVX_OK;

    svx_tiff_reader *reader = NULL;
    svx_status status = svx_tiff_reader_open(ctx, image->path, &image->stack, &reader);
    svx_progress(ctx, visitor->stage, 0);
    for (int64_t begin = first, end = 0; begin < last && status == SVX_OK; begin = end) {
        end = (begin + step) / 8 * 8; /* so that batches do not split blocks */
        if (end > last) end = last;
        box.begin[SVX_Z] = top + begin;
        box.end[SVX_Z] = top + end;
        status = svx_tiff_reader_visit(reader, box, top, visitor->row, visitor->user);
        if (status == SVX_OK && visitor->batch) status = visitor->batch(visitor->user, begin, end);
        svx_progress(ctx, visitor->stage, (double)(end - first) / (double)(last - first));
    }
    svx_tiff_reader_close(reader);
    return status;
}
