#include "io/image/formats/raw_array.h"

#include <inttypes.h>
#include <unistd.h>

#include "io/image/formats/header.h"

double svx_raw_bytes(const svx_raw_array *raw)
{
    double bytes = raw->type.bits / 8.0;
    for (int axis = 0; axis < raw->array.rank; axis++) bytes *= (double)raw->array.extents[axis];
    return bytes;
}

/* `found` bytes follow the header, or at least so many if they are encoded. */
static svx_status check_length(const svx_indexer *file, const svx_raw_array *raw, double bytes,
                               double found)
{
    if (found >= bytes && found - bytes <= (double)raw->slack) return SVX_OK;
    svx_words has = {""};
    if (found > bytes && raw->source.encoding != SVX_PLAIN)
        svx_words_add(&has, "more than %.0f", bytes);
    else
        svx_words_add(&has, "%.0f", found > 0 ? found : 0);
    svx_array array = {0};
    for (int axis = 0; axis < raw->array.rank; axis++)
        if (raw->array.names[axis] != 'c' || raw->array.extents[axis] != 1)
            array.extents[array.rank++] = raw->array.extents[axis];
    return svx_refuse(file,
                      "is cut short or is not as described: %sit holds %s bytes of samples, but "
                      "should have %.0f for an array of %s of %s; check that, or copy it again",
                      raw->source.encoding >= SVX_DECIMAL ? "read as numbers in text, " : "",
                      has.text, bytes, svx_extents_in_words(array.rank, array.extents).text,
                      svx_sample_type_name(raw->type).text);
}

static svx_status check_encoded(const svx_indexer *file, const svx_raw_array *raw, double bytes)
{
    if (raw->skip < 0)
        return svx_refuse(file, "has encoded samples after a header of unknown size; give that");
    SVX_TRY(svx_check_deflation(file, bytes + (double)raw->skip));
    SVX_SCRATCH(scratch, file->arena->ctx);
    SVX_ON_RETURN(svx_stream_close) svx_stream *stream = svx_stream_on(&scratch);
    SVX_TRY(scratch.status);
    svx_stream_turn_to(stream, file->path, raw->source);
    /* Asking for a sample too many shows whether there is one, and makes zlib check its sum. */
    uint64_t more = raw->slack == UINT64_MAX ? 0 : raw->slack + sizeof(double);
    uint64_t found = svx_stream_read(stream, (uint64_t)raw->skip, (uint64_t)bytes + more, NULL);
    if (!svx_stream_fault(stream)) return check_length(file, raw, bytes, (double)found);
    return svx_refuse(file, "is cut short or damaged (%s); copy or save it again",
                      svx_stream_fault(stream));
}

static svx_status skip_lines(const svx_indexer *file, svx_raw_array *raw)
{
    if (raw->lines == 0) return SVX_OK;
    SVX_HEADER(header, file);
    svx_header_seek(&header, raw->source.begin);
    for (; raw->lines > 0; raw->lines--)
        if (!svx_header_next(&header)) return svx_header_refuse(&header, "the lines to skip");
    raw->source.begin = svx_header_place(&header);
    return SVX_OK;
}

/* Settles where the `bytes` of one file begin. */
static svx_status locate(const svx_indexer *file, svx_raw_array *raw, double bytes)
{
    SVX_TRY(skip_lines(file, raw));
    if (raw->source.encoding != SVX_PLAIN) return check_encoded(file, raw, bytes);
    double room = (double)file->file_bytes - (double)raw->source.begin;
    if (raw->skip < 0) raw->skip = room > bytes ? (int64_t)(room - bytes) : 0;
    return check_length(file, raw, bytes, room - (double)raw->skip);
}

static svx_status locate_in_data_file(const svx_indexer *in, const char *path, svx_raw_array *raw,
                                      double bytes)
{
    svx_indexer file = {in->arena, path, in->options, .layout = in->layout};
    SVX_TRY(svx_indexer_open(&file));
    bool is_as_stated = raw->source.encoding != SVX_PLAIN || raw->skip != 0 || raw->lines > 0 ||
                        (double)file.file_bytes == bytes;
    svx_status status = is_as_stated ? SVX_OK : in->check_data_file(&file, &raw->source.encoding);
    if (status == SVX_OK) status = locate(&file, raw, bytes);
    close(file.descriptor);
    return status;
}

static svx_status locate_in_data_files(const svx_indexer *in, svx_raw_array *raw)
{
    if (in->layout->files > 1) SVX_TRY(svx_check_data_files_suffice(in, svx_raw_bytes(raw)));
    const svx_image_layout *layout = in->layout;
    const svx_raw_array stated = *raw;
    double bytes = svx_raw_bytes(raw) / (double)layout->files;
    for (size_t i = 0; i < layout->files; i++) {
        const char *path = layout->names + i * layout->name_bytes;
        svx_raw_array own = stated;
        svx_status status = locate_in_data_file(in, path, &own, bytes);
        if (status == SVX_ERR_INPUT)
            return svx_refuse(in, "keeps its samples in another file: %s", in->arena->ctx->message);
        SVX_TRY(status);
        if (i == 0) *raw = own;
        if (own.skip != raw->skip || own.source.begin != raw->source.begin ||
            own.source.encoding != raw->source.encoding)
            return svx_refuse(in, "names %s, whose header is unlike that of the first file", path);
    }
    return SVX_OK;
}

static svx_status check_division(const svx_indexer *in, const svx_array *array, svx_array_axes axes)
{
    const svx_image_layout *layout = in->layout;
    bool has_outer_channels =
        axes.channel >= 0 && array->extents[axes.channel] > 1 && axes.channel < axes.space[SVX_Z];
    if (layout->files <= 1 ||
        (layout->shape[SVX_Z] % (int64_t)layout->files == 0 && !has_outer_channels))
        return SVX_OK;
    return svx_refuse(in,
                      "names %zu data files, which are not equal parts of its %" PRId64
                      " slices; list one for each",
                      layout->files, layout->shape[SVX_Z]);
}

svx_status svx_index_raw_array(const svx_indexer *in, const svx_raw_array *raw)
{
    svx_image_layout *layout = in->layout;
    const svx_array *array = &raw->array;
    svx_raw_array found = *raw;
    svx_array_axes axes;
    layout->type = found.source.type = raw->type;
    SVX_TRY(svx_interpret_array(in, array, &axes));
    SVX_TRY(check_division(in, array, axes));
    SVX_TRY(layout->names ? locate_in_data_files(in, &found)
                          : locate(in, &found, svx_raw_bytes(raw)));

    uint64_t strides[SVX_MOST_AXES] = {0}, sample = (uint64_t)raw->type.bits / 8, stride = sample;
    for (int i = 0; i < array->rank; i++) {
        int axis = array->is_first_fastest ? i : array->rank - 1 - i;
        strides[axis] = stride;
        stride *= (uint64_t)array->extents[axis];
    }
    svx_encoding encoding = found.source.encoding;
    layout->storage = SVX_RAW;
    layout->raw.source = found.source;
    layout->raw.is_big_endian = raw->is_big_endian && encoding < SVX_DECIMAL;
    layout->raw.origin = (uint64_t)found.skip + (encoding == SVX_PLAIN ? found.source.begin : 0);
    if (axes.channel >= 0) layout->raw.origin += (uint64_t)layout->channel * strides[axes.channel];
    for (int stored = 0; stored < 3; stored++)
        layout->raw.strides[stored] = axes.space[stored] < 0 ? sample : strides[axes.space[stored]];
    return SVX_OK;
}
