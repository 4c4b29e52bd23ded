/* What ilastik, NetCDF or Imaris says in a sound HDF5 file. Each line is an attribute. */
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"

#define CHANNEL "/DataSet/ResolutionLevel 0/TimePoint 0/Channel 0"

/* The first letter of the line chooses the attribute, and the second how its text is stored. */
static void add_attribute(hid_t file, const char *line)
{
    static const char *const names[][2] = {{CHANNEL "/Data", "axistags"},
                                           {CHANNEL "/Data", "axes"},
                                           {CHANNEL "/Data", "DIMENSION_LABELS"},
                                           {CHANNEL "/Data", "_Unsigned"},
                                           {CHANNEL "/Data", "DIMENSION_LIST"},
                                           {CHANNEL, "ImageSizeX"},
                                           {CHANNEL, "ImageSizeY"},
                                           {CHANNEL, "ImageSizeZ"}};
    const char *const *name = names[(uint8_t)line[0] % 8], *text = line + 2;
    int form = (uint8_t)line[1] % 3;
    hsize_t count = form == 2 ? strlen(text) : 1;
    if (H5Aexists_by_name(file, name[0], name[1], H5P_DEFAULT)) return;
    hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate_simple(1, &count, NULL);
    H5Tset_size(type, form == 0 ? H5T_VARIABLE : strlen(text) / count);
    hid_t attribute = H5Acreate_by_name(file, name[0], name[1], type, space, H5P_DEFAULT,
                                        H5P_DEFAULT, H5P_DEFAULT);
    if (H5Awrite(attribute, type, form == 0 ? (const void *)&text : text) < 0) abort();
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
}

void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size)
{
    static const int8_t samples[2][3][4];
    hid_t file = H5Fcreate(FUZZ_PATH, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t links = H5Pcreate(H5P_LINK_CREATE),
          space = H5Screate_simple(3, (hsize_t[]){2, 3, 4}, NULL);
    H5Pset_create_intermediate_group(links, 1);
    hid_t dataset =
        H5Dcreate2(file, CHANNEL "/Data", H5T_NATIVE_INT8, space, links, H5P_DEFAULT, H5P_DEFAULT);
    char *text = strndup((const char *)data, size < 16384 ? size : 16384), *rest = NULL;
    if (!text || H5Dwrite(dataset, H5T_NATIVE_INT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, samples) < 0)
        abort();
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        if (strlen(line) > 2) add_attribute(file, line);
    free(text);
    H5Dclose(dataset);
    H5Sclose(space);
    H5Pclose(links);
    H5Fclose(file);
    fuzz_read_image(ctx, -1);
}
