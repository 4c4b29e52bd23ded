/* Finding the layout of a file or a folder, whatever its format. */
#include <sys/stat.h>
#include <unistd.h>

#include "io/image/formats/formats.h"

static svx_status check_found(const svx_indexer *in)
{
    SVX_TRY(svx_check_shape(in, in->layout->shape));
    if (in->options->dataset && !in->layout->dataset.name[0])
        return svx_refuse(in, "has no named volumes, as an HDF5 file has, so `dataset` does not "
                              "apply");
    /* Raw samples have been counted, perhaps in other files. */
    return in->layout->storage == SVX_RAW ? SVX_OK : svx_check_claimed_bytes(in);
}

static svx_status index_path(svx_indexer *in)
{
    struct stat file;
    if (stat(in->path, &file) == 0 && S_ISDIR(file.st_mode)) {
        if (!svx_asks_for_raw(in->options)) return svx_index_folder(in);
        return svx_refuse(in, "is a folder; `shape` and `dtype` are for one raw file");
    }
    SVX_TRY(svx_indexer_open(in));
    svx_status status = svx_index_file(in);
    close(in->descriptor);
    return status;
}

svx_status svx_layout_find(svx_arena *arena, const char *path, const svx_image_options *options,
                           svx_image_layout *layout)
{
    *layout = svx_layout_blank();
    svx_indexer in = {arena, path, options, .layout = layout, svx_check_data_file};
    /* Under the program's own locale, a spacing of 1.5 might be read as 1. */
    locale_t usual = uselocale(svx_plain_locale());
    svx_status status = index_path(&in);
    uselocale(usual);
    return status == SVX_OK ? check_found(&in) : status;
}
