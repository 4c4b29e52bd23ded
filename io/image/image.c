#include "io/image/image.h"

#include <string.h>

#include "core/timers.h"
#include "io/file/input_file.h"
#include "io/image/formats/formats.h"
#include "mpi/collective.h"

/* The other ranks pass zeros. */
static svx_status take_from_first_rank(svx_context *ctx, size_t bytes, void *data)
{
    return bytes > 0 ? svx_all_reduce(ctx, SVX_OR, SVX_U8, bytes, data) : SVX_OK;
}

/* One rank walks the file, so that a thousand do not all seek through it. */
static svx_status index_once(svx_arena *memory, const char *path, const svx_image_options *options,
                             svx_image_layout *layout)
{
    svx_context *ctx = memory->ctx;
    if (ctx->rank == 0) SVX_TRY(svx_layout_find(memory, path, options, layout));
    SVX_TRY(take_from_first_rank(ctx, sizeof *layout, layout));
    size_t slices = (size_t)layout->shape[SVX_Z], places = layout->places ? slices : 0;
    size_t name_bytes = layout->files * layout->name_bytes;
    if (ctx->rank > 0 && places) layout->places = SVX_NEW_HOST(memory, svx_tiff_place, places);
    if (ctx->rank > 0 && name_bytes) layout->names = SVX_NEW_HOST(memory, char, name_bytes);
    SVX_TRY(memory->status);
    SVX_TRY(take_from_first_rank(ctx, places * sizeof *layout->places, layout->places));
    return take_from_first_rank(ctx, name_bytes, layout->names);
}

static svx_status index_array(svx_arena *memory, const char *name, const svx_image_array *array,
                              svx_image_layout *layout)
{
    *layout = svx_layout_blank();
    strcpy(layout->format, "array");
    layout->storage = SVX_OWN_ARRAY;
    layout->array = *array;
    memcpy(layout->shape, array->shape, sizeof layout->shape);
    SVX_REQUIRE(memory->ctx,
                array->read && array->dtype && svx_sample_type_parse(array->dtype, &layout->type),
                "%s needs a function that reads it, and a dtype such as u8 or f32", name);
    return svx_check_shape(&(svx_indexer){memory, name, .layout = layout}, layout->shape);
}

static void describe(svx_image *image, const char **files)
{
    static const char loss[] =
        "the image was saved with lossy compression, such as JPEG, which changes values, so a "
        "phase of one exact value misses voxels; choose a range, or use a copy without loss";
    const svx_image_layout *layout = &image->layout;
    for (size_t i = 0; i < layout->files; i++) files[i] = layout->names + i * layout->name_bytes;
    const double *spacing = layout->calibration.spacing;
    bool is_calibrated = spacing[0] > 0 || spacing[1] > 0 || spacing[2] > 0;
    image->dtype = svx_sample_type_name(layout->type);
    image->header = (svx_image_header){
        .format = layout->format,
        .dtype = image->dtype.text,
        .channels = layout->channels,
        .dataset = layout->dataset.name,
        .calibration = is_calibrated ? layout->calibration.source : "",
        .remark = layout->remark.text,
        .axes = layout->axes.text,
        .loss = layout->is_lossy ? loss : "",
        .palette = layout->meaning.kind == SVX_PALETTE_INDEX ? layout->meaning.palette : NULL,
        .data_files = layout->files,
        .data_file = files};
    double *edges =
        layout->calibration.is_unitless ? image->header.unitless_spacing : image->header.spacing;
    for (int axis = 0; axis < 3; axis++) {
        image->header.shape[axis] = layout->shape[svx_stored_axis(image, axis)];
        edges[axis] = spacing[axis];
    }
}

/* `array` is NULL for a file. */
static svx_status fill_image(svx_arena *memory, const char *path, const svx_image_options *options,
                             const svx_image_array *array, svx_image **out)
{
    size_t path_bytes = strlen(path) + 1;
    svx_image *image = *out = SVX_NEW_HOST(memory, svx_image, 1);
    svx_image_cache *cache = SVX_NEW_HOST(memory, svx_image_cache, 1);
    char *own_path = SVX_NEW_HOST(memory, char, path_bytes);
    SVX_TRY(memory->status);
    image->path = memcpy(own_path, path, path_bytes);
    image->cache = cache;
    SVX_TRY(array ? index_array(memory, path, array, &image->layout)
                  : index_once(memory, path, options, &image->layout));
    if (!array) SVX_TRY(svx_require_same_input(memory->ctx, path, &image->layout));
    const char **files = SVX_NEW_HOST(memory, const char *, image->layout.files);
    if (image->layout.raw.source.encoding != SVX_PLAIN) cache->stream = svx_stream_on(memory);
    SVX_TRY(memory->status);
    describe(image, files);

    const int64_t *shape = image->layout.shape;
    size_t bytes = (size_t)(shape[0] * shape[1] * shape[2]) * svx_sample_bytes(image->layout.type);
    if (bytes > options->cache_bytes) return SVX_OK;
    cache->samples = SVX_NEW_HOST(memory, uint8_t, bytes);
    cache->has_slice = SVX_NEW_HOST(memory, uint8_t, (size_t)shape[SVX_Z]);
    return memory->status;
}

static svx_status open_image(svx_context *ctx, const char *path, const svx_image_options *options,
                             const svx_image_array *array, svx_image **out)
{
    SVX_TIMED(ctx, SVX_READING);
    static const svx_image_options defaults;
    *out = NULL;
    SVX_SCRATCH(memory, ctx);
    svx_image *image = NULL;
    SVX_TRY(
        svx_agree(ctx, fill_image(&memory, path, options ? options : &defaults, array, &image)));
    image->memory = svx_arena_keep(&memory);
    *out = image;
    return SVX_OK;
}

svx_status svx_image_open(svx_context *ctx, const char *path, const svx_image_options *options,
                          svx_image **out)
{
    return open_image(ctx, path, options, NULL, out);
}

svx_status svx_image_from_array(svx_context *ctx, const char *name, const svx_image_array *array,
                                svx_image **out)
{
    return open_image(ctx, name, NULL, array, out);
}

void svx_image_close(svx_image *image)
{
    if (!image) return;
    svx_stream_close(&image->cache->stream);
    svx_arena_release(&image->cache->ahead);
    svx_arena_release(&image->memory);
}

void svx_image_shape(const svx_image *image, int64_t shape[3])
{
    memcpy(shape, image->header.shape, sizeof image->header.shape);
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
            svx_fail(ctx, SVX_ERR_INPUT, "%s does not give %s; give it with `spacing`", image->path,
                     image->header.unitless_spacing[SVX_X] > 0 ? "a unit for the size of its voxels"
                     : own[SVX_Y] > 0 && own[SVX_X] > 0        ? "the distance between its slices"
                                                               : "the size of its voxels");
    return svx_agree(ctx, status);
}
