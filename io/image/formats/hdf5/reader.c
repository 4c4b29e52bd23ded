/* Reads a volume from an HDF5 file in slabs. HDF5 is not thread-safe, so one thread decodes. */
#include <inttypes.h>

#include <sparvox/detail/portable.h>

#include "io/image/formats/hdf5/hdf5_image.h"
#include "io/image/reader.h"

/* A compressed chunk is decoded whole for each slab that it meets, so slabs are as deep as chunks,
 * up to MOST_SLAB_BYTES. */
enum { LEAST_SLAB_BYTES = 1 << 22, MOST_SLAB_BYTES = 1 << 29 };

typedef struct slab {
    hid_t file, dataset, wide_type;
    size_t row_bytes, slice_bytes;
    int64_t depth, begin, end;
    uint8_t *samples;
    uint32_t *colours; /* a row for each thread; NULL unless it is read as colours */
} slab;

/* The type of widened samples. */
static hid_t wide_type(hid_t dataset, svx_sample_type type)
{
    if (type.kind == SVX_FLOATING)
        return H5Tcopy(type.bits == 64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT);
    SVX_HDF5_ID(stored, H5Dget_type(dataset));
    hid_t native = H5Tget_native_type(stored, H5T_DIR_ASCEND);
    if (type.kind == SVX_COLOUR || H5Tget_size(native) == svx_sample_bytes(type) ||
        H5Tset_size(native, svx_sample_bytes(type)) >= 0)
        return native;
    H5Tclose(native);
    return H5I_INVALID_HID;
}

static svx_status open_dataset(svx_reading *reading)
{
    svx_arena *arena = reading->arena;
    const svx_image_layout *layout = reading->layout;
    slab *s = reading->state = SVX_NEW_HOST(arena, slab, 1);
    SVX_TRY(arena->status);
    SVX_HDF5_QUIET();
    s->dataset = s->wide_type = s->file = svx_hdf5_open(reading->path);
    if (s->file < 0)
        return svx_fail(arena->ctx, SVX_ERR_INPUT, "%s cannot be opened on rank %d: %s",
                        reading->path, arena->ctx->rank, svx_hdf5_why().text);
    s->dataset = H5Dopen2(s->file, layout->dataset.name, H5P_DEFAULT);
    s->wide_type = wide_type(s->dataset, layout->type);

    size_t width = svx_box_edge(reading->box, SVX_X);
    bool is_colour = layout->type.kind == SVX_COLOUR;
    if (is_colour) s->colours = SVX_NEW_HOST(arena, uint32_t, (size_t)arena->ctx->threads * width);
    s->row_bytes = width * (is_colour ? 3 : svx_sample_bytes(layout->type));
    s->slice_bytes = svx_box_edge(reading->box, SVX_Y) * s->row_bytes;
    SVX_HDF5_ID(properties, H5Dget_create_plist(s->dataset));
    hsize_t chunk[H5S_MAX_RANK];
    int z_axis = layout->dataset.axes.space[SVX_Z];
    size_t unit =
        H5Pget_chunk(properties, H5S_MAX_RANK, chunk) > z_axis && z_axis >= 0 ? chunk[z_axis] : 1;
    size_t depth = svx_divide_up(svx_divide_up(LEAST_SLAB_BYTES, s->slice_bytes), unit) * unit;
    s->depth = (int64_t)svx_min_size(depth, svx_divide_up(MOST_SLAB_BYTES, s->slice_bytes));
    size_t slices = svx_min_size((size_t)s->depth, svx_box_edge(reading->box, SVX_Z));
    s->samples = SVX_NEW_HOST(arena, uint8_t, slices * s->slice_bytes);
    return arena->status;
}

static void close_dataset(const svx_reading *reading)
{
    const slab *s = reading->state;
    SVX_HDF5_QUIET();
    svx_hdf5_release(&s->wide_type);
    svx_hdf5_release(&s->dataset);
    svx_hdf5_release(&s->file);
}

bool svx_hdf5_read_box(const svx_image_layout *layout, hid_t dataset, svx_box box, size_t channels,
                       hid_t type, void *values)
{
    svx_array_axes axes = layout->dataset.axes;
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK];
    for (int axis = 0; axis < H5S_MAX_RANK; axis++) count[axis] = 1;
    if (axes.channel >= 0) {
        start[axes.channel] = (hsize_t)layout->channel;
        count[axes.channel] = channels;
    }
    for (int axis = 0; axis < 3; axis++) {
        if (axes.space[axis] < 0) continue;
        start[axes.space[axis]] = (hsize_t)box.begin[axis];
        count[axes.space[axis]] = svx_box_edge(box, axis);
    }
    SVX_HDF5_ID(in_file, H5Dget_space(dataset));
    SVX_HDF5_ID(in_memory, H5Screate_simple(H5Sget_simple_extent_ndims(in_file), count, NULL));
    return H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) >= 0 &&
           H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, values) >= 0;
}

static svx_status prepare_slab(const svx_reading *reading, int64_t z, int64_t last, int64_t *end)
{
    slab *s = reading->state;
    if (z >= s->end) {
        svx_box box = reading->box;
        int64_t boundary = (z / s->depth + 1) * s->depth;
        s->begin = box.begin[SVX_Z] = z;
        s->end = box.end[SVX_Z] = boundary < last ? boundary : last;
        SVX_HDF5_QUIET();
        if (!svx_hdf5_read_box(reading->layout, s->dataset, box, s->colours ? 3 : 1, s->wide_type,
                               s->samples))
            return svx_fail(reading->arena->ctx, SVX_ERR_INPUT,
                            "%s is damaged in slices %" PRId64 " to %" PRId64
                            " (%s); copy or save it again",
                            reading->path, s->begin, s->end - 1, svx_hdf5_why().text);
    }
    if (*end > s->end) *end = s->end;
    return SVX_OK;
}

static bool read_from_slab(const svx_reading *reading, int thread, int64_t z, svx_words *message)
{
    (void)message;
    const slab *s = reading->state;
    const uint8_t *row = s->samples + (size_t)(z - s->begin) * s->slice_bytes;
    size_t width = svx_box_edge(reading->box, SVX_X);
    uint32_t *colours = s->colours ? s->colours + (size_t)thread * width : NULL;
    for (int64_t y = reading->box.begin[SVX_Y]; y < reading->box.end[SVX_Y]; y++) {
        if (colours) svx_samples_join_colours(row, row + 1, row + 2, 3, width, colours);
        svx_yield_row(reading, thread, z, y, colours ? (const void *)colours : row);
        row += s->row_bytes;
    }
    return true;
}

const svx_reader svx_hdf5_reader = {open_dataset, prepare_slab, read_from_slab, close_dataset};
